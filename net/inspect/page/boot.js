// Starts an exported page, whose style sheets and modules are strings in its own data.

/** @type {Record<string, string>} */
const files = JSON.parse(document.getElementById('exported')?.textContent ?? '').files;

/** @type {Map<string, string>} */
const addresses = new Map();

/**
 * Gives a module an address, after those that it imports. So modules may not import in a circle.
 * @param {string} name
 * @returns {string}
 */
function addressOf(name) {
  let address = addresses.get(name);
  if (!address) {
    const text = files[name].replace(/ from '\.\/(\w+\.js)';/g, (_, imported) => {
      return ` from '${addressOf(imported)}';`;
    });
    address = URL.createObjectURL(new Blob([text], { type: 'text/javascript' }));
    addresses.set(name, address);
  }
  return address;
}

for (const [, name] of files['index.html'].matchAll(/href="(\w+\.css)"/g)) {
  document.head.appendChild(document.createElement('style')).textContent = files[name];
}
await import(addressOf('main.js'));

export {};
