// What is saved, what runs and what is on the sheet, through edits, restarts and reloads.

import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { test } from 'node:test';
import { enter, holds, press, until, visit } from './harness.js';
import { MISSION, counts, editing, head, openScripts, says, start } from './sheet.js';

/** @import { Page } from 'playwright-core' */

/** @type {(page: Page, outcome: string) => Promise<void>} */
function ends(page, outcome) {
  return page.locator('.outcome', { hasText: outcome }).waitFor();
}

test('deleting a unit keeps the comments around it', (t) =>
  editing(t, async (page, file) => {
    await head(page, 'send').click();
    await page.keyboard.press('Delete');
    await start(page, 'Save');
    assert.match(
      file.read(),
      /\[0, 0\]}, \/\* begins \*\/\n {4}\/\/ The first wave.\n {4}{"id": "pause"/,
    );
  }));

test('an edit that was run outlasts a restart and a reload, and can then be saved', (t) =>
  editing(t, async (page, file) => {
    await page.getByLabel('win.outcome').fill('tried');
    await start(page, 'Run');
    await ends(page, 'tried');
    await press(page, 'Restart');
    await ends(page, 'tried');

    await page.reload();
    await openScripts(page);
    await says(page, 'Not saved');
    await ends(page, 'tried');
    assert.equal(await page.getByLabel('File').inputValue(), file.path);
    assert.equal(file.read(), MISSION);

    await page.getByRole('button', { name: 'Save' }).dblclick();
    await says(page, 'Not saved', false);
    assert.equal(file.read(), MISSION.replace('"won"', '"tried"'));
    assert.equal(await page.locator('.notice.bad').count(), 0);
  }));

test('a wrong name is an error on its unit, and is not saved', (t) =>
  editing(t, async (page, file) => {
    assert.deepEqual(
      await page
        .locator('[data-unit=send] datalist')
        .first()
        .locator('option')
        .evaluateAll((all) => all.map((each) => each.getAttribute('value'))),
      ['hauler'],
    );

    for (const [name, cause] of [
      ['haulr', 'hauler'],
      ['pass', 'has no ash_wave'],
    ]) {
      await enter(page.getByLabel('send.wave'), name);
      await page.locator('[data-unit=send] .fault', { hasText: cause }).waitFor();
      await press(page, 'Save');
      await page.locator('.notice.bad', { hasText: cause }).waitFor();
      assert.equal(file.read(), MISSION);
    }
  }));

test('the sheet follows its file, and asks if it has edits of its own', (t) =>
  editing(t, async (page, file) => {
    const ticks = page.getByLabel('pause.ticks');
    await enter(ticks, '11');
    await start(page, 'Save');
    writeFileSync(file.path, MISSION);
    await holds(ticks, '10');
    await says(page, 'Not running yet');
    await press(page, 'Restart');
    await says(page, 'Not running yet', false);

    await enter(ticks, '12');
    writeFileSync(file.path, '{"units": [');
    await says(page, 'has changed on disk');
    await press(page, 'Save');
    await page.getByText('is not as the editor opened it').waitFor();
    await press(page, 'Keep mine');
    await start(page, 'Save');
    assert.equal(file.read(), MISSION.replace('10', '12'));
  }));

test("the graph of a wave's machines is listed by file, and is saved", (t) =>
  editing(t, async (page) => {
    await page.getByLabel('File').selectOption({ label: 'script.json' });
    await counts(page, '.unit', 1);
    await head(page, 'start').click();
    await enter(page.getByLabel('Note'), 'for each machine');
    await start(page, 'Save');
    await says(page, 'Not saved', false);
    await head(page, 'start').locator('output').waitFor();
    assert.match(await page.getByLabel('File').inputValue(), /script.json$/);
  }));

test('an edit that another tab has run is followed, or asked about', (t) =>
  editing(t, async (page) => {
    await visit(page.url(), async (other) => {
      await openScripts(other);
      await enter(other.getByLabel('pause.ticks'), '11');
      await start(other, 'Run');
      await holds(page.getByLabel('pause.ticks'), '11');

      await enter(page.getByLabel('pause.ticks'), '12');
      await enter(other.getByLabel('pause.ticks'), '13');
      await start(other, 'Run');
    });
    await press(page, 'Take it');
    await holds(page.getByLabel('pause.ticks'), '13');
  }));

test('Escape cancels typing, and a reload warns of it', (t) =>
  editing(t, async (page) => {
    const ticks = page.getByLabel('pause.ticks');
    await ticks.fill('99');
    await ticks.press('Escape');
    await holds(ticks, '10');
    assert.ok(await page.getByRole('button', { name: 'Undo' }).isDisabled());

    await ticks.click();
    await ticks.pressSequentially('5');
    const warned = page.waitForEvent('dialog');
    await page.reload();
    assert.equal((await warned).type(), 'beforeunload');
  }));

test('a fault at run time is marked on its unit, and variables show their values', (t) =>
  editing(
    t,
    async (page) => {
      await page.locator('[data-unit=spin] .fault', { hasText: 'budget' }).waitFor();
      await page.getByLabel('score now').getByText('now 5').waitFor();
    },
    `{"variables": {"score": {"type": "number", "value": 5}}, "units": [
      {"id": "start", "unit": "on_start", "next": "spin"},
      {"id": "spin", "unit": "while", "in": {"condition": true}}]}`,
  ));

test('random edits, undos, runs, saves and reloads agree with a model of the file', (t) =>
  editing(t, async (page, file) => {
    let seed = 7;
    const below = (/** @type {number} */ bound) => (seed = (seed * 48271) % 2147483647) % bound;

    // Each version of the file is known by its one number.
    const textOf = (/** @type {number} */ ticks) => MISSION.replace('10', String(ticks));
    let [saved, running, at] = [10, 10, 0];
    let history = [10];

    /** @param {number} ticks */
    const show = (ticks) => (history = [...history.slice(0, ++at), ticks]);
    const field = page.getByLabel('pause.ticks');

    /** @type {((fresh: number) => Promise<unknown>)[]} */
    const moves = [
      (fresh) => (show(fresh), enter(field, String(fresh))),
      (fresh) => (show(fresh), enter(field, String(fresh))),
      () => ((at = Math.max(at - 1, 0)), page.keyboard.press('Control+z')),
      () => ((at = Math.max(at - 1, 0)), page.keyboard.press('Control+z')),
      () => ((at = Math.min(at + 1, history.length - 1)), page.keyboard.press('Control+y')),
      () => ((running = history[at]), start(page, 'Run')),
      () => ((saved = running = history[at]), start(page, 'Save')),
      () => press(page, 'Restart'),
      async () => {
        [history, at] = [[running], 0];
        await page.reload();
        await openScripts(page);
      },
    ];

    for (let turn = 0; turn < 50; turn++) {
      await moves[below(moves.length)](100 + turn);

      await holds(field, String(history[at]));
      await says(page, 'Not saved', history[at] !== saved);
      await says(page, 'Not running yet', history[at] !== running);
      await until(() => file.read() === textOf(saved));
    }
  }));
