// What is done on the sheet: selecting, copying, linking, nesting and finding.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { parse } from '../../net/inspect/page/jsonc.js';
import { ASHLAR, enter, holds, press, scratch, serve, until, visit } from './harness.js';
import { writeRingedScene } from './scene.js';
import { counts, editing, head, openScripts, pinOf, start } from './sheet.js';

/** @import { Locator } from 'playwright-core' */

/** @param {Locator} element */
async function boxOf(element) {
  const box = await element.boundingBox();
  assert.ok(box);
  return box;
}

/** @param {string} mission Gives how a run of its scene ends. */
function resultOf(mission) {
  const scene = join(dirname(mission), 'scene.json');
  const { outcome, ticks } = JSON.parse(
    String(execFileSync(ASHLAR, ['run', scene, '--ticks', '99', '--json'])),
  );
  return { outcome, ticks };
}

test('units are selected by box and by Shift, and then moved, copied and duplicated', (t) =>
  editing(t, async (page, file) => {
    const [first, second] = await Promise.all(
      ['pause', 'count'].map((id) => boxOf(head(page, id))),
    );
    await page.mouse.move(first.x - 20, first.y + 5);
    await page.mouse.down();
    await page.mouse.move(second.x + 40, second.y + 5);
    await page.mouse.up();
    await counts(page, '.unit.chosen', 2);
    await head(page, 'win').click({ modifiers: ['Shift'] });
    await counts(page, '.unit.chosen', 3);

    await page.mouse.move(first.x + 50, first.y + 10);
    await page.mouse.down();
    await page.mouse.move(first.x + 50, first.y + 34);
    await page.mouse.up();

    await page.keyboard.press('Control+c');
    await page.keyboard.press('Control+v');
    await counts(page, '.unit', 8);
    await page.keyboard.press('Control+d');
    await counts(page, '.unit', 11);
    await start(page, 'Save');

    /** @type {{id: string, at: number[], next?: string}[]} */
    const units = parse(file.read()).value.units;
    assert.deepEqual(
      units.slice(1, 5).map(({ at }) => at[1]),
      [0, 144, 264, 288],
    );
    assert.deepEqual(
      units.slice(5).map(({ next }) => next),
      ['count_2', 'win_2', undefined, 'count_3', 'win_3', undefined],
    );
  }));

test('a wire that narrowly misses keeps its link, and one dropped well clear loses it', (t) =>
  editing(t, async (page) => {
    const entry = await boxOf(pinOf(page, ['count', 'entry', '']));
    const sheet = await boxOf(page.locator('.sheet'));

    for (const [x, y, wires] of [
      [entry.x - 18, entry.y, 4],
      [sheet.x + 5, sheet.y + sheet.height - 5, 3],
    ]) {
      await pinOf(page, ['start', 'exit', 'then']).hover();
      await page.mouse.down();
      await page.mouse.move(x, y);
      await counts(page, '.wires path', 5);
      await page.mouse.up();
      await counts(page, '.wires path', wires);
    }
  }));

test('a selection becomes a nested graph with ports, and the mission plays as before', (t) =>
  editing(t, async (page, file) => {
    const before = resultOf(file.path);
    await head(page, 'pause').click();
    await head(page, 'count').click({ modifiers: ['Shift'] });
    await press(page, 'Make a nested graph');
    await head(page, 'nested').dblclick();
    await head(page, 'enter').waitFor();

    await enter(page.getByLabel('New input'), 'delay');
    await enter(page.getByLabel('Value of delay'), '10');
    await press(page, 'Frame everything');
    await pinOf(page, ['enter', 'output', 'delay']).hover();
    await page.mouse.down();
    await pinOf(page, ['pause', 'input', 'ticks']).hover();
    await page.mouse.up();
    await enter(page.getByLabel('Name of delay'), 'ticks');

    await page.getByLabel('Graph', { exact: true }).selectOption('');
    await enter(page.getByLabel('Name of score'), 'points');
    await start(page, 'Save');
    assert.match(file.read(), /"from": "enter.ticks"[^]*"variable": "points"/);
    assert.deepEqual(resultOf(file.path), before);
  }));

test('units are found by common words, and assets are picked from a list', (t) =>
  editing(t, async (page) => {
    const words = {
      if: 'branch',
      delay: 'wait_ticks',
      win: 'end_match',
      loop: 'while',
      asset: 'scene_asset',
    };
    for (const [word, unit] of Object.entries(words)) {
      await page.getByLabel('Search units').fill(word);
      await until(
        async () => (await page.locator('.offer').first().getAttribute('data-type')) === unit,
      );
    }

    await page.getByLabel('Search units').press('Enter');
    await page.getByLabel('scene_asset.name').selectOption('cube');
    await start(page, 'Run');
    await holds(page.getByLabel('scene_asset.name'), 'cube');
  }));

test('a scene with no graph gets one', async (t) => {
  const scene = writeRingedScene(scratch(t), {});
  const { address } = await serve(t, ASHLAR, 'view', scene);

  await visit(address, async (page) => {
    await page.getByRole('tab', { name: 'Scripts' }).click();
    await press(page, 'Start a graph');
    await head(page, 'start').locator('output').waitFor();
    execFileSync(ASHLAR, ['check', scene]);
  });
});

test('the samples open at a size that can be read, with nothing on their notes', async (t) => {
  for (const game of ['siege', 'canyon', 'clash']) {
    const { address } = await serve(t, ASHLAR, 'view', game, '--paused');

    await visit(address, async (page) => {
      await openScripts(page);
      await until(
        async () =>
          (await page.locator('.paper').getAttribute('style'))?.includes(
            'translate(40px, 40px)',
          ) === false,
      );
      assert.ok((await boxOf(page.locator('.unit header strong').first())).height > 14);

      const covered = await page.locator('.note').evaluateAll((notes) => {
        const boxes = [...document.querySelectorAll('.unit')].map((unit) =>
          unit.getBoundingClientRect(),
        );
        return notes
          .filter((note) => {
            const { left, right, top, bottom } = note.getBoundingClientRect();
            return boxes.some(
              (b) => b.left < right && left < b.right && b.top < bottom - 1 && top < b.bottom,
            );
          })
          .map((note) => note.textContent);
      });
      assert.deepEqual(covered, []);

      const view = await page.locator('.paper').getAttribute('style');
      await page.locator('.minimap').click({ position: { x: 150, y: 100 } });
      await until(async () => (await page.locator('.paper').getAttribute('style')) !== view);
    });
  }
});
