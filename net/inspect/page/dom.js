// Describes elements as plain values, and brings the document in line with them. Text only ever
// becomes a text node, so a name from a scene or a player cannot become markup.

/**
 * @typedef {{tag: string, props: Record<string, any>, children: Child[]}} Tag
 * @typedef {Tag | string | number | false | null | undefined} Child
 */

const SVG_TAGS = new Set(['svg', 'path']);

/** @type {WeakMap<Node, Tag>} */
const described = new WeakMap();

/** @type {EventTarget | null} The field that holds typing which has not been committed. */
let dirty = null;

/**
 * @param {string} selector A tag name, then any classes: "button.primary".
 * @param {Record<string, any> | null} [props] Attributes, `on...` handlers, `classes` by truth,
 *   `value`, and a `key` whose change makes a new element.
 * @param {...(Child | Child[])} children
 * @returns {Tag}
 */
export function h(selector, props, ...children) {
  const [tag, ...names] = selector.split('.');
  const { classes = {}, ...rest } = props ?? {};
  names.push(...Object.keys(classes).filter((name) => classes[name]));

  return { tag, props: { ...rest, class: names.join(' ') || null }, children: children.flat() };
}

/**
 * @param {any} element
 * @param {string} name
 * @param {any} value
 */
function setProperty(element, name, value) {
  if (name.startsWith('on') || name === 'checked') {
    element[name] = value;
  } else if (name === 'style') {
    element.style.cssText = value ?? '';
  } else if (value === undefined || value === null || value === false) {
    element.removeAttribute(name);
  } else {
    element.setAttribute(name, value === true ? '' : value);
  }
}

/**
 * @param {Element} element
 * @param {Tag} tag
 */
function update(element, tag) {
  const before = described.get(element)?.props ?? {};
  described.set(element, tag);

  for (const name of Object.keys({ ...before, ...tag.props })) {
    const changed = before[name] !== tag.props[name] || name === 'checked';
    if (changed && name !== 'key' && name !== 'value') {
      setProperty(element, name, tag.props[name]);
    }
  }
  render(element, tag.children);

  // What someone has typed is theirs until they leave the field.
  if ('value' in tag.props && element !== dirty) {
    setValue(/** @type {HTMLInputElement} */ (element), String(tag.props.value));
  }
}

/** @type {(input: HTMLInputElement, value: string) => void} Text that was all selected stays so. */
function setValue(input, value) {
  if (input.value !== value) {
    const isSelected =
      input === document.activeElement &&
      input.selectionStart === 0 &&
      input.selectionEnd === input.value.length;
    input.value = value;
    if (isSelected) {
      input.select();
    }
  }
}

/**
 * @param {Node | undefined} node
 * @param {Child} child
 * @returns {Node} The same node if it could be reused.
 */
function nodeFor(node, child) {
  if (child && typeof child === 'object') {
    const before = node && described.get(node);
    const element =
      before?.tag === child.tag && before.props.key === child.props.key
        ? /** @type {Element} */ (node)
        : SVG_TAGS.has(child.tag)
          ? document.createElementNS('http://www.w3.org/2000/svg', child.tag)
          : document.createElement(child.tag);
    update(element, child);
    return element;
  }

  // A child that is left out keeps its place, so that its siblings keep their elements.
  const text = child || child === 0 ? String(child) : '';
  if (!(node instanceof Text)) {
    return document.createTextNode(text);
  }
  if (node.data !== text) {
    node.data = text;
  }
  return node;
}

/**
 * @param {Element} parent
 * @param {Child[]} children
 */
export function render(parent, children) {
  const nodes = [...parent.childNodes];

  children.forEach((child, index) => {
    const node = nodeFor(nodes[index], child);
    if (!nodes[index]) {
      parent.append(node);
    } else if (node !== nodes[index]) {
      nodes[index].replaceWith(node);
    }
  });
  nodes.slice(children.length).forEach((node) => node.remove());
}

/** @param {Event} event */
export function valueOf(event) {
  return /** @type {HTMLInputElement} */ (event.target).value;
}

/** @param {Event} event */
export function isTyping(event) {
  const target = /** @type {Element} */ (event.target);
  return target.matches('input:not([type=range], [type=checkbox], [readonly]), select, textarea');
}

/** @param {Element | null} element */
export function isDirty(element) {
  return element !== null && element === dirty && element.matches('[type=text]');
}

/**
 * Makes Enter commit a text field and Escape cancel it. Both then leave it.
 * @param {KeyboardEvent} event
 */
export function leaveField(event) {
  const input = /** @type {HTMLInputElement} */ (event.target);
  const leaves =
    event.key === 'Escape' ? isTyping(event) : event.key === 'Enter' && input.type === 'text';

  if (leaves && event.key === 'Escape' && isDirty(input)) {
    input.value = described.get(input)?.props.value ?? '';
    input.onchange = null;
    input.blur();
    input.onchange = described.get(input)?.props.onchange;
  } else if (leaves) {
    input.blur();
  }
  return leaves;
}

globalThis.document?.addEventListener(
  'input',
  (event) =>
    (dirty = isTyping(event) && event.target instanceof HTMLInputElement ? event.target : dirty),
  { capture: true },
);
globalThis.document?.addEventListener('focusout', () => (dirty = null));
