// Starts the programs under test and a real browser, and fails a test on any error in its console.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { after } from 'node:test';
import { chromium } from 'playwright-core';

/** @import { TestContext } from 'node:test' */
/** @import { Browser, BrowserContextOptions, Locator, Page } from 'playwright-core' */

export const BUILD = resolve(process.env.BUILD ?? 'build');
export const ASHLAR = join(BUILD, 'ashlar');

// For one condition. Only a test that fails ever waits this long.
const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 120_000);

// With no GPU most of the time goes on pixels, so the window has a quarter of them.
const WINDOW = { viewport: { width: 1280, height: 720 }, deviceScaleFactor: 0.5 };

const BROWSERS = ['chromium', 'chromium-browser', 'google-chrome'];
const FLAGS = [
  '--disable-gpu',
  '--enable-unsafe-swiftshader',
  '--disable-quic',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

function findBrowser() {
  const folders = (process.env.PATH ?? '').split(delimiter);
  const paths = BROWSERS.flatMap((name) => folders.map((folder) => join(folder, name)));
  const found = process.env.CHROMIUM ?? paths.find((path) => existsSync(path));
  assert.ok(found, 'Install Chromium, or give its path in CHROMIUM.');
  return found;
}

/** @type {Promise<Browser> | undefined} The tests of a file share it, each in a fresh profile. */
let browser;

after(async () => (await browser)?.close());

/** @param {TestContext} t */
export function scratch(t) {
  const folder = mkdtempSync(join(tmpdir(), 'ashlar-'));
  t.after(() => rmSync(folder, { recursive: true }));
  return folder;
}

/**
 * Starts a program, and gives the address that it prints.
 * @param {TestContext} t
 * @param {string} program
 * @param {string[]} args
 */
export function serve(t, program, ...args) {
  return launch(t, /http:\S+#token=\w{32}/, program, args);
}

/**
 * Starts a program, and gives the first text that it prints which matches.
 * @param {TestContext} t
 * @param {RegExp} pattern
 * @param {string} program
 * @param {string[]} args
 * @param {Record<string, string>} [env]
 */
export async function launch(t, pattern, program, args, env) {
  const child = spawn(program, args, { env: { ...process.env, ...env } });
  const closed = once(child, 'close');
  t.after(() => child.kill() && closed);

  let output = '';
  child.stdout.on('data', (text) => (output += text));
  child.stderr.on('data', (text) => (output += text));

  const address = await until(() => {
    assert.equal(child.exitCode, null, output);
    return output.match(pattern)?.[0];
  });
  const signal = (/** @type {NodeJS.Signals} */ name) => child.kill(name);
  return { address, signal, output: () => output, stop: () => child.kill() && closed };
}

/**
 * Opens the address, runs the steps, and then requires a clean console and no other requests.
 * @param {string} address
 * @param {(page: Page, errors: string[]) => Promise<void>} steps
 * @param {BrowserContextOptions & {script?: () => void}} [options] The script runs first.
 */
export async function visit(address, steps, options) {
  browser ??= chromium.launch({ executablePath: findBrowser(), args: FLAGS });
  const page = await (await browser).newPage({ ...WINDOW, ...options });

  try {
    page.setDefaultTimeout(PATIENCE_MS);

    /** @type {string[]} */
    const errors = [];
    const home = address.split('#')[0];
    page.on('pageerror', (error) => errors.push(String(error.stack)));
    page.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
    page.on('request', (request) => {
      if (![home, 'blob:', 'data:'].some((start) => request.url().startsWith(start))) {
        errors.push(`It asked for ${request.url()}`);
      }
    });

    await page.addInitScript(options?.script ?? (() => {}));
    await page.goto(address);
    await steps(page, errors).catch((error) => {
      throw errors.length > 0 ? new Error(errors.join('\n'), { cause: error }) : error;
    });
    assert.deepEqual(errors, []);
  } finally {
    await page.close();
  }
}

/**
 * @template T
 * @param {() => T | Promise<T>} probe
 * @returns {Promise<NonNullable<T>>} Its first truthy result.
 */
export async function until(probe) {
  const deadline = Date.now() + PATIENCE_MS;

  for (;;) {
    const result = await probe();
    if (result) {
      return result;
    }
    assert.ok(Date.now() < deadline, `This never came true: ${probe}`);
    await new Promise((resume) => setTimeout(resume, 50));
  }
}

/** @param {Page} page */
export async function tickOf(page) {
  return Number((await page.getByLabel('Tick', { exact: true }).innerText()).replaceAll(',', ''));
}

/** @type {(page: Page, tick: number) => Promise<unknown>} */
export function reach(page, tick) {
  return until(async () => (await tickOf(page)) === tick);
}

/** @type {(page: Page, tick: number) => Promise<unknown>} */
export async function scrub(page, tick) {
  await page.getByLabel('Timeline').fill(String(tick));
  return reach(page, tick);
}

/** @type {(page: Page, name: string) => Promise<void>} */
export function press(page, name) {
  return page.getByRole('button', { name, exact: true }).click();
}

/** @type {(field: Locator, text: string) => Promise<void>} */
export async function enter(field, text) {
  await field.click();
  await field.fill(text);
  await field.press('Enter');
}

/** @type {(field: Locator, value: string) => Promise<unknown>} */
export function holds(field, value) {
  return until(async () => (await field.inputValue()) === value);
}

/** @type {(page: Page, query: string) => Promise<void>} Selects the first entity found. */
export async function choose(page, query) {
  await page.getByLabel('Search entities').fill(query);
  await page.locator(`[role=listbox][data-query='${query}']`).getByRole('option').first().click();
}

/**
 * Gives the colours of the 3D view, as a screenshot has them: red, green and blue.
 * @param {Page} page
 * @returns {Promise<number[][]>}
 */
export async function picture(page) {
  const style = '.float, .keys, .overlay { display: none }';
  const clip = (await page.locator('.viewport').boundingBox()) ?? undefined;
  await page.evaluate((text) => {
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(text);
    document.adoptedStyleSheets = [sheet];
  }, style);
  const png = await page.screenshot({ clip });

  return page.evaluate(async (base64) => {
    document.adoptedStyleSheets = [];
    const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
    const image = await createImageBitmap(new Blob([bytes]), { resizeWidth: 160 });
    const pen = new OffscreenCanvas(image.width, image.height).getContext('2d');
    pen?.drawImage(image, 0, 0);
    const data = pen?.getImageData(0, 0, image.width, image.height).data ?? [];
    return Array.from({ length: data.length / 4 }, (_, at) => [...data.slice(at * 4, at * 4 + 3)]);
  }, png.toString('base64'));
}
