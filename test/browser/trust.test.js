// The viewer says what is true, and does what was meant: edits, keys, lists and a silent game.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import {
  ASHLAR,
  choose,
  enter,
  holds,
  picture,
  press,
  reach,
  scratch,
  scrub,
  serve,
  tickOf,
  until,
  visit,
} from './harness.js';
import { writeScene } from './scene.js';
import { counts, editing } from './sheet.js';

/** @import { TestContext } from 'node:test' */
/** @import { Page } from 'playwright-core' */

/** @type {(t: TestContext, args: string[], steps: (page: Page, game: Awaited<ReturnType<serve>>) => Promise<void>) => Promise<void>} */
async function viewing(t, args, steps) {
  const game = await serve(t, ASHLAR, 'view', ...args);
  await visit(game.address, (page) => steps(page, game));
}

/** @param {Page} page */
function rowsOf(page) {
  return page.getByRole('listbox').getByRole('option');
}

test('an outcome names its winner, and an edit after it is applied', (t) =>
  editing(t, async (page) => {
    await page.locator('.outcome', { hasText: 'team 1 wins' }).waitFor();
    await page.getByRole('tab', { name: 'World' }).click();
    await press(page, 'Step');
    await page.getByText('The match is over').waitFor();

    await choose(page, 'cube health');
    const health = page.getByLabel('ash_health.maximum[0]');
    await enter(page.getByLabel('ash_transform.position[2]'), '3');
    await press(page, 'Step now');
    await page.getByText('One edit waits').waitFor({ state: 'detached' });
    await holds(page.getByLabel('ash_transform.position[2]'), '3');
    await holds(health, '512');
    assert.match(await page.locator('.card-head').first().innerText(), /^ash_health/);
  }));

test('an edit that waits shows after a reload, and not in the past', (t) =>
  viewing(t, [writeScene(scratch(t)), '--ticks', '30'], async (page) => {
    const height = page.getByLabel('ash_transform.position[2]');
    await reach(page, 30);
    await choose(page, 'ash_tree_agent');
    await enter(height, '4.5');
    await page.getByText('One edit waits').waitFor();

    await page.reload();
    await choose(page, 'ash_tree_agent');
    await page.getByText('One edit waits').waitFor();
    await holds(height, '4.5');
    await scrub(page, 10);
    await holds(height, '0');
  }));

test('machines are found by their model, and units by their kind', async (t) => {
  await viewing(t, ['siege', '--ticks', '5'], async (page) => {
    await reach(page, 5);
    const named = rowsOf(page).filter({ hasText: 'guardian' });
    await until(async () => (await named.count()) > 0);
    const count = await named.count();

    await choose(page, 'guardian');
    assert.ok((await rowsOf(page).count()) >= count);
    assert.equal(await named.count(), count);
  });

  await viewing(t, ['skirmish', '--paused'], async (page) => {
    await choose(page, 'miner');
    await page.getByRole('heading', { name: 'miner' }).waitFor();
  });
});

test('Space pauses after a click on a button or a row', (t) =>
  viewing(t, [writeScene(scratch(t)), '--ticks', '30'], async (page) => {
    await reach(page, 30);
    await press(page, 'Restart');
    await reach(page, 0);
    await page.keyboard.press('Space');
    await reach(page, 30);
    await page.getByText('Paused').waitFor();

    await rowsOf(page).nth(1).click();
    await page.keyboard.press('Space');
    await page.getByText('Live').waitFor();
  }));

test('a game that is suspended is said not to answer', (t) =>
  viewing(t, [writeScene(scratch(t))], async (page, { signal }) => {
    await rowsOf(page).nth(1).waitFor();
    signal('SIGSTOP');
    try {
      await rowsOf(page).nth(1).click();
      await page.getByText('Not answering', { exact: true }).waitFor();
      await page.getByText('Waiting for the game').waitFor();
    } finally {
      signal('SIGCONT');
    }
    await page.getByText('Live').waitFor();
    await page.locator('.subject').waitFor();
  }));

test('rows hold still under the pointer, sort naturally, and are one tab stop', (t) =>
  viewing(t, ['arena', '--players', '12'], async (page) => {
    await until(async () => (await tickOf(page)) > 60);
    await rowsOf(page).nth(3).hover();
    const rows = await rowsOf(page).allInnerTexts();
    const tick = await tickOf(page);
    await until(async () => (await tickOf(page)) > tick + 90);
    assert.deepEqual(await rowsOf(page).allInnerTexts(), rows);

    const bots = rows.filter((row) => row.startsWith('Bot')).map((row) => parseInt(row.slice(4)));
    assert.deepEqual([...new Set(bots)], [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]);

    await page.getByLabel('Search entities').focus();
    await page.keyboard.press('Tab');
    await page.keyboard.press('ArrowDown');
    await page.keyboard.press('ArrowDown');
    await until(async () => (await rowsOf(page).nth(1).getAttribute('aria-selected')) === 'true');
    await page.keyboard.press('Tab');
    await counts(page, '[role=listbox]:focus-within', 0);
  }));

test('twenty quick steps back and twenty on come to the same tick', (t) =>
  viewing(t, [writeScene(scratch(t)), '--ticks', '60'], async (page) => {
    await reach(page, 60);
    await scrub(page, 50);
    await page.keyboard.type(`${','.repeat(20)}${'.'.repeat(20)}`);
    await page.keyboard.type('.'.repeat(13));
    await reach(page, 63);
    await page.keyboard.type(',');
    await reach(page, 62);
  }));

test('a field goes on updating until it is typed in, and Escape and Enter leave it', (t) =>
  viewing(t, ['arena', '--ticks', '95'], async (page) => {
    await reach(page, 95);
    await choose(page, 'arena_fighter ash_transform');

    // Slowly, so that the fighter outlives the test.
    await page.getByLabel('Speed').selectOption('10');
    await press(page, 'Play');
    await page.getByText('Live').waitFor();
    const x = page.getByLabel('ash_transform.position[0]');
    await x.click();
    const before = await x.inputValue();
    await until(async () => (await x.inputValue()) !== before);

    await page.keyboard.press('Space');
    await page.getByText('Edits are recorded').waitFor();
    await x.fill('1');
    await x.press('Escape');
    await until(async () => (await x.inputValue()) !== '1');

    const y = page.getByLabel('ash_transform.position[1]');
    await y.fill('2');
    await y.press('Enter');
    await page.getByText('One edit waits').waitFor();
    const tick = await tickOf(page);
    await page.keyboard.press('.');
    await reach(page, tick + 1);
  }));

test("an export ends at --ticks, and its timeline's keys and its groups' links work", async (t) => {
  const [recording, html] = ['a.rec', 'a.html'].map((name) => join(scratch(t), name));
  execFileSync(ASHLAR, ['run', writeScene(scratch(t)), '--ticks', '90', '--record', recording]);
  execFileSync(ASHLAR, ['view', recording, '--html', html, '--frames', '4', '--ticks', '60'], {
    stdio: 'ignore',
  });

  await visit(pathToFileURL(html).href, async (page) => {
    await page.getByText('Exported').waitFor();
    await page.getByLabel('Timeline').press('ArrowRight');
    await reach(page, 20);
    await press(page, 'End');
    await reach(page, 60);

    await choose(page, 'ash_tree_agent');
    await page.locator('.inspector .link', { hasText: 'group' }).first().click();
    await page.locator("[data-query^='group:']").getByRole('option').first().waitFor();
  });
});

test('contacts and wheel rays can be shown', (t) =>
  viewing(t, ['clash', '--ticks', '90'], async (page) => {
    const rays = async () =>
      (await picture(page)).filter(
        ([red, green, blue]) => green > red + 90 && blue > red + 90 && green > blue,
      ).length;

    await reach(page, 90);
    await choose(page, 'ash_controls ash_body');
    await press(page, 'Follow');
    const before = await rays();
    await press(page, 'Show contacts and wheel rays');
    await until(async () => (await rays()) > before);
  }));
