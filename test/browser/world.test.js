// `ashlar view` on scenes, the sample games, a recording, a server and an exported page.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import {
  ASHLAR,
  choose,
  holds,
  launch,
  picture,
  press,
  reach,
  scratch,
  scrub,
  serve,
  until,
  visit,
} from './harness.js';
import { HOSTILE, writeBrokenScene, writeRingedScene, writeScene } from './scene.js';

/** @import { Page } from 'playwright-core' */

/** @param {Page} page The share of the 3D view that is plainly red. */
async function redness(page) {
  const pixels = await picture(page);
  return (
    pixels.filter(([red, green, blue]) => red > 100 && green + blue < 40).length / pixels.length
  );
}

/** @param {Page} page */
async function brightness(page) {
  return (await picture(page)).flat().reduce((sum, value) => sum + value);
}

/** @param {Page} page Clicks the machine of scene.js, and finds its name as text. */
async function selectTheCube(page) {
  await until(async () => (await redness(page)) > 0.05);
  await page.getByLabel('The world').click();
  await page.getByRole('heading', { name: HOSTILE }).waitFor();
  assert.equal(await page.locator('img').count(), 0);
}

test('a machine is drawn in its colours, and a click shows its fields and its tree', async (t) => {
  const { address } = await serve(t, ASHLAR, 'view', writeScene(scratch(t)), '--ticks', '30');

  await visit(address, async (page) => {
    await reach(page, 30);
    await selectTheCube(page);
    await holds(page.getByLabel('ash_health.current[0]'), '512');
    await page.locator('.node.running', { hasText: 'doze' }).waitFor();
    await page.locator('.field', { hasText: 'mood' }).getByText('calm').waitFor();

    const near = await redness(page);
    await page.mouse.wheel(0, 600);
    await until(async () => (await redness(page)) < near / 2);

    await page.getByLabel('The world').click({ position: { x: 20, y: 200 } });
    await page.getByText('Nothing selected').waitFor();

    await press(page, 'Restart');
    await reach(page, 0);
  });
});

test('a fragment is drawn in its colours, and a click shows its fields', async (t) => {
  const { address } = await serve(t, ASHLAR, 'view', writeBrokenScene(scratch(t)), '--ticks', '90');

  await visit(address, async (page) => {
    await reach(page, 90);
    await until(async () => (await redness(page)) > 0.05);
    await page.getByLabel('The world').click();
    await holds(page.getByLabel('ash_fragment.block_count[0]'), '480');
  });
});

test('an exported page plays, scrubs and inspects with no server', async (t) => {
  const folder = scratch(t);
  const [recording, html] = ['match.rec', 'match.html'].map((name) => join(folder, name));
  execFileSync(ASHLAR, ['run', writeScene(folder), '--ticks', '90', '--record', recording]);
  execFileSync(ASHLAR, ['view', recording, '--html', html, '--frames', '4'], { stdio: 'ignore' });

  await visit(pathToFileURL(html).href, async (page) => {
    await page.getByText('Exported').waitFor();
    await press(page, 'Step');
    await reach(page, 30);
    await selectTheCube(page);
    await page.locator('.node.running', { hasText: 'doze' }).waitFor();

    await press(page, 'Play');
    await reach(page, 90);
    await scrub(page, 0);
    await until(async () => (await page.locator('.node.running').count()) === 0);

    await choose(page, 'director');
    await page.getByRole('tab', { name: 'Scripts' }).click();
    await page.locator('[data-unit=start]').waitFor();
    await page.getByText('Read-only').waitFor();
  });
});

test('a recorded siege loses blocks, and has them again when scrubbed back', async (t) => {
  const recording = join(scratch(t), 'siege.rec');
  execFileSync(ASHLAR, ['run', 'siege', '--ticks', '900', '--record', recording]);
  const { address } = await serve(t, ASHLAR, 'view', recording, '--paused');

  await visit(address, async (page) => {
    const lost = page.locator('.figures div', { hasText: 'Blocks lost' }).locator('dd');
    await page.getByRole('tab', { name: 'pool' }).click();
    assert.equal(await lost.innerText(), '0');

    await scrub(page, 900);
    await until(async () => (await lost.innerText()) !== '0');
    await page.locator('.objective.active').first().click();
    await holds(page.getByLabel('ash_objective.state[0]'), '1');

    await scrub(page, 0);
    await until(async () => (await lost.innerText()) === '0');
  });
});

for (const [name, layer, height, tall] of /** @type {const} */ ([
  ['wall', 'navigation', 'wall_height', 10],
  ['hill', 'heights', 'level_height', 14],
])) {
  test(`a ${name} hides as much of a machine as its height says`, async (t) => {
    /** @type {number[]} */
    const seen = [];

    for (const units of [1, tall]) {
      const scene = writeRingedScene(scratch(t), { [layer]: 'ring', [height]: units });
      const { address } = await serve(t, ASHLAR, 'view', scene, '--ticks', '1');

      await visit(address, async (page) => {
        await reach(page, 1);
        await page.getByLabel('Fog of war').waitFor();
        await page.getByLabel('The world').hover();
        await until(async () => (await redness(page)) > 0);
        seen.push(await redness(page));
      });
    }
    assert.ok(seen[1] < seen[0] * 0.7, `${seen}`);
  });
}

test("a team's fog darkens the map", async (t) => {
  const { address } = await serve(t, ASHLAR, 'view', 'skirmish', '--ticks', '5');

  await visit(address, async (page) => {
    await reach(page, 5);
    await page.getByLabel('Fog of war').waitFor();
    const clear = await brightness(page);

    await page.getByLabel('Fog of war').selectOption('1');
    await until(async () => (await brightness(page)) < clear * 0.8);
  });
});

test('the scoreboard sorts either way, and greys those who left', async (t) => {
  const { address } = await serve(t, ASHLAR, 'view', 'arena', '--ticks', '600');

  await visit(address, async (page) => {
    await page.getByLabel('Speed').selectOption('1600');
    await reach(page, 600);
    await page.getByRole('tab', { name: 'scoreboard' }).click();

    for (const order of [-1, 1]) {
      await press(page, 'damage');
      await until(async () => {
        const cells = await page.locator('tbody td:last-child').allInnerTexts();
        const scores = cells.map((text) => order * Number(text.replaceAll(',', '')));
        return new Set(scores).size > 1 && scores.every((n, at) => !at || scores[at - 1] <= n);
      });
    }

    await choose(page, 'ash_score_row');
    await page.getByLabel('ash_score_row.left[0]').click();
    await press(page, 'Step now');
    await page.locator('tr.faded', { hasText: 'left' }).waitFor();
  });
});

test('a server can be watched, and not stopped', async (t) => {
  const { address, output } = await serve(
    t,
    ASHLAR,
    'serve',
    'arena',
    '--players',
    '2',
    '--view',
    '--port',
    '0',
  );

  await visit(address, async (page) => {
    await page.getByText('Watching').waitFor();
    await choose(page, 'arena_rules');
    await page.getByLabel('arena_rules.half_size[0]').waitFor();
    assert.ok(await page.getByRole('button', { name: 'Pause' }).isDisabled());

    const server = await until(() => output().match(/127\.0\.0\.1:\d+(?![\d/])/)?.[0]);
    await launch(t, /\w/, ASHLAR, ['join', server, '--name', 'Ada'], { ASHLAR_HOME: scratch(t) });
    await page.getByRole('tab', { name: 'clients' }).click();
    await page.getByRole('row', { name: /Ada.*\d [µm]s.*\d k?B/ }).waitFor();
  });
});
