// Building a script graph with the mouse, and saving it.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { ASHLAR, enter, press, scratch, serve, until, visit } from './harness.js';
import { GRAPH, writeScene } from './scene.js';

/** @import { Page } from 'playwright-core' */

/** @type {(page: Page, type: string) => Promise<void>} */
async function add(page, type) {
  await page.getByLabel('Search units').fill(type);
  await page.locator(`[data-type=${type}]`).click();
  await page.locator(`[data-unit=${type}]`).waitFor();
}

/** @type {(page: Page, from: string[], to: string[]) => Promise<void>} Each is unit, side, port. */
async function link(page, from, to) {
  await press(page, 'Frame everything');
  await page.locator(`[data-pin='${JSON.stringify(from)}']`).hover();
  await page.mouse.down();
  await page.locator(`[data-pin='${JSON.stringify(to)}']`).hover();
  await page.mouse.up();
}

/** @type {(page: Page, key: string) => Promise<void>} More often than the test makes edits. */
async function repeat(page, key) {
  for (let count = 0; count < 16; count++) {
    await page.keyboard.press(key);
  }
}

test('a graph is built, checked, saved, and then runs', async (t) => {
  const folder = scratch(t);
  const scene = writeScene(folder);
  const script = join(folder, 'script.json');
  const files = readdirSync(folder);
  const { address } = await serve(t, ASHLAR, 'view', scene);

  await visit(address, async (page) => {
    /** @param {number} count */
    const wires = (count) =>
      until(async () => (await page.locator('.wires path').count()) === count);
    const save = page.getByRole('button', { name: 'Save' });

    await page.getByRole('tab', { name: 'Scripts' }).click();
    await add(page, 'wait_ticks');
    await add(page, 'add');
    await add(page, 'end_match');
    await page.locator('[data-unit=end_match] .fault', { hasText: 'outcome' }).waitFor();

    await link(page, ['add', 'output', 'value'], ['end_match', 'input', 'outcome']);
    await page.getByText('The types differ').waitFor();
    await link(page, ['add', 'output', 'value'], ['wait_ticks', 'input', 'ticks']);
    await link(page, ['start', 'exit', 'then'], ['wait_ticks', 'entry', '']);
    await link(page, ['wait_ticks', 'exit', 'then'], ['end_match', 'entry', '']);
    await wires(3);

    await page.keyboard.press('Control+z');
    await wires(2);
    await press(page, 'Redo');
    await wires(3);

    await enter(page.getByLabel('add.a'), '20');
    await enter(page.getByLabel('add.b'), '22');
    await enter(page.getByLabel('end_match.outcome'), 'drawn by mouse');
    await press(page, 'Tidy');
    assert.equal(readFileSync(script, 'utf8'), GRAPH);

    // Trying it writes nothing, and undoing all of it afterwards loses nothing.
    await press(page, 'Run');
    await page.locator('.outcome', { hasText: 'drawn by mouse' }).waitFor();
    assert.equal(readFileSync(script, 'utf8'), GRAPH);
    await repeat(page, 'Control+z');
    await wires(0);
    await repeat(page, 'Control+y');
    await wires(3);

    await save.click();
    await page.getByText('Not saved').waitFor({ state: 'detached' });
    await page.locator('.outcome', { hasText: 'drawn by mouse' }).waitFor();
    await page.locator('.wires .lit').first().waitFor({ state: 'attached' });

    // Saving keeps the way back.
    await repeat(page, 'Control+z');
    await wires(0);
  });

  const saved = readFileSync(script, 'utf8');
  for (const kept of ['// Kept: a comment.', '12345678901234567890', '"teal"', '// and this']) {
    assert.ok(saved.includes(kept), `${kept} is not in ${saved}`);
  }
  assert.deepEqual(readdirSync(folder), files);

  const output = execFileSync(ASHLAR, ['run', scene, '--ticks', '100', '--json']);
  const { outcome, ticks } = JSON.parse(String(output));
  assert.deepEqual({ outcome, ticks }, { outcome: 'drawn by mouse', ticks: 43 });
});
