// The two ways to run the game, and what a player does in both.

import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { extname, join } from 'node:path';
import { ASHLAR, BUILD, launch, press, scratch, until, visit } from './harness.js';

/** @import { TestContext } from 'node:test' */
/** @import { AddressInfo } from 'node:net' */
/** @import { Page } from 'playwright-core' */

/** @type {Record<string, string>} */
const TYPES = { '.html': 'text/html', '.js': 'text/javascript', '.css': 'text/css' };

/** @type {(t: TestContext, ...args: string[]) => ReturnType<typeof launch>} */
export function native(t, ...args) {
  return launch(t, /http:\S+#token=\w{32}/, ASHLAR, ['play', ...args], { ASHLAR_HOME: scratch(t) });
}

/** @param {TestContext} t Any web server would do. This one puts the site in a folder. */
export async function site(t) {
  const server = createServer(async ({ url = '' }, response) => {
    const name = url.replace('/games/', '') || 'index.html';
    response.setHeader('Content-Type', TYPES[extname(name)] ?? 'application/octet-stream');
    response.end(await readFile(join(BUILD, 'web', name)));
  });

  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  return {
    address: `http://127.0.0.1:${/** @type {AddressInfo} */ (server.address()).port}/games/`,
  };
}

/** @type {(t: TestContext, ...args: string[]) => Promise<Awaited<ReturnType<typeof launch>> & {socket: string}>} */
export async function server(t, ...args) {
  const flags = ['serve', ...args, '--port', '0', '--ws-port', '0', '--timeout', '120000'];
  const started = await launch(t, /127\.0\.0\.1:\d+/, ASHLAR, flags);
  return { ...started, socket: `127.0.0.1:${started.output().match(/WebSocket port (\d+)/)?.[1]}` };
}

/** @type {typeof visit} With no GPU, a game needs fewer pixels still. */
export function play(address, steps, options) {
  return visit(address, steps, { deviceScaleFactor: 0.25, ...options });
}

/** @type {(page: Page, label: string) => Promise<number>} The first number there, or NaN. */
export async function figure(page, label) {
  return parseFloat((await page.getByLabel(label, { exact: true }).allInnerTexts())[0]);
}

/** @type {(page: Page, name: string, address: string) => Promise<void>} */
export async function joinAs(page, name, address) {
  await page.getByLabel('Name').fill(name);
  await page.getByLabel('Address').fill(address);
  await press(page, 'Join');
}

/** @param {Page} page Steers at an enemy and fires, until the crosshair has marked a hit. */
export async function hunt(page) {
  await page.keyboard.down('w');
  await page.mouse.move(640, 300);
  await page.mouse.down();

  await until(async () => {
    const { hits, tag } = await page.evaluate(() => ({
      hits: Number(document.querySelector('.crosshair')?.getAttribute('data-hits')),
      tag: document.querySelector('.tag.hostile:not(.far)')?.getBoundingClientRect().toJSON(),
    }));

    await page.keyboard[tag ? 'up' : 'down']('a');
    await page.keyboard[tag ? 'up' : 'down']('w');
    await page.mouse.move(tag ? tag.x + tag.width / 2 : 640, tag ? tag.bottom + 22 : 300);
    return hits > 0;
  });

  await page.mouse.up();
  await page.keyboard.up('a');
  await page.keyboard.up('w');
}
