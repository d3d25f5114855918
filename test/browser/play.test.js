// A player's whole round, both ways: fight, earn, forge, build, reload, and fight in what was built.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import { figure, hunt, native, play, site } from './game.js';
import { ASHLAR, press, until } from './harness.js';

/** @import { Page } from 'playwright-core' */

/** @param {Page} page */
async function fight(page) {
  await press(page, 'Play');
  await page.getByText('aim, and click to fire').waitFor();
  await page.keyboard.down('w');
  await until(async () => (await figure(page, 'Speed')) > 15);
  await hunt(page);

  await until(async () => {
    await page.keyboard.press('k');
    return page.getByText(/^Back in/).isVisible();
  });
  await page.keyboard.down('f');
  await page.getByLabel('Health').waitFor();
  await page.getByLabel('Hash').waitFor();
  await page.keyboard.up('f');
}

/** @param {Page} page */
async function checkEnding(page) {
  await press(page, 'Deaths');
  await page.locator('th[aria-sort=descending]', { hasText: 'Deaths' }).waitFor();
  const deaths = (await page.locator('tbody td:nth-child(4)').allInnerTexts()).map(Number);
  assert.equal(deaths.length, 8);
  assert.deepEqual(
    deaths,
    [...deaths].sort((a, b) => b - a),
  );

  const [file] = await Promise.all([
    page.waitForEvent('download'),
    press(page, 'Save the recording'),
  ]);
  const replayed = execFileSync(ASHLAR, ['replay', await file.path(), '--json']);
  assert.match(
    await page.getByLabel('Hash').innerText(),
    new RegExp(JSON.parse(String(replayed)).hash),
  );
  return Number((await page.locator('.reward').innerText()).match(/\d+/)?.[0]);
}

/** @type {(page: Page, reward: number) => Promise<void>} */
async function forgeAndBuild(page, reward) {
  await press(page, 'To the forge');
  await page.getByText(`${30 + reward} scrap`).waitFor();
  await press(page, 'More seat');
  await press(page, 'Make them');
  await page
    .getByLabel('Inventory')
    .getByText(`${25 + reward} scrap, 10 seat`)
    .waitFor();

  await press(page, 'Garage');
  await press(page, 'Seat 10');
  await page.mouse.click(660, 340);
  await page.getByRole('button', { name: 'Seat 8' }).waitFor();
  assert.equal(await figure(page, 'Figures'), 344);
}

for (const way of [native, site]) {
  test(`a player fights, forges, builds and fights again: ${way.name}`, async (t) => {
    await play((await way(t)).address, async (page) => {
      await fight(page);
      await forgeAndBuild(page, await checkEnding(page));

      await page.reload();
      await press(page, 'Kart');
      await press(page, 'Play');
      await page.getByLabel('Parts').getByText('344 blocks').waitFor();
      await page.keyboard.down('w');
      await until(async () => (await figure(page, 'Speed')) > 15);
    });
  });
}
