// The page on a game that uses nothing but ecs/ and the inspector.

import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import {
  BUILD,
  choose,
  enter,
  holds,
  press,
  reach,
  scrub,
  serve,
  tickOf,
  until,
  visit,
} from './harness.js';
import { HOSTILE } from './scene.js';

const WATCHED = join(BUILD, 'net/inspect/examples/watched');

test('any world can be searched, stepped, edited and scrubbed', async (t) => {
  const { address, stop } = await serve(t, WATCHED, '600');

  await visit(address, async (page, errors) => {
    await until(async () => (await tickOf(page)) > 20);
    await choose(page, 'ball b2');
    const count = page.getByLabel('Bounce.count[0]');
    assert.equal(await count.isEditable(), false);

    await press(page, 'Pause');
    await page.getByText('Edits are recorded as inputs').waitFor();
    const paused = await tickOf(page);
    await press(page, 'Step');
    await reach(page, paused + 1);

    await enter(count, '70000');
    await page.getByText('"70000" is not a whole number from 0 to 65535').waitFor();
    await enter(page.getByLabel('Position.x[0]'), '-4.5');
    await enter(page.getByLabel('Name.text[0]'), HOSTILE);
    await page.getByText('2 edits wait').waitFor();
    await press(page, 'Step now');
    await page.getByRole('heading', { name: HOSTILE }).waitFor();
    assert.equal(await page.locator('img').count(), 0);

    await scrub(page, 5);
    await holds(page.getByLabel('Position.x[0]'), '2');
    await page.getByText('History').waitFor();
    await press(page, 'Latest');
    await holds(page.getByLabel('Position.x[0]'), '-4.5');

    // A handle that is dragged back to where it was goes on following the world.
    const timeline = page.getByLabel('Timeline');
    const { width = 0, height = 0 } = (await timeline.boundingBox()) ?? {};
    const end = { position: { x: width - 2, y: height / 2 } };
    await timeline.hover(end);
    await page.mouse.down();
    await timeline.hover();
    await page.getByText('History').waitFor();
    await timeline.hover(end);
    await page.mouse.up();
    await reach(page, paused + 2);
    await press(page, 'Step');
    await holds(timeline, String(paused + 3));

    await page.locator('.inspector .link').click();
    await page.getByRole('heading', { name: 'ball b1' }).waitFor();
    await page.getByRole('cell', { name: 'bounce' }).waitFor();
    await page.getByRole('tab', { name: 'bounce' }).click();
    await page.getByRole('tabpanel').getByText('neighbour').waitFor();
    await page.getByRole('tab', { name: 'tables' }).click();
    await page.getByRole('row', { name: /Bounce ?Name ?Position 1 36 36/ }).waitFor();

    // The browser itself logs each request that fails from here on.
    assert.equal(errors.length, 0, errors.join());
    await stop();
    await page.getByText('The game is not answering').waitFor();
    await page.close();
    errors.splice(0, Infinity, ...errors.filter((error) => !error.includes('net::ERR_')));
  });
});

test('an address with no token says so, and shows nothing', async (t) => {
  const { address } = await serve(t, WATCHED, '600');

  await visit(address.split('#')[0], async (page) => {
    await page.getByText('This address has no token').waitFor();
    assert.equal(await page.getByRole('listbox').getByRole('option').count(), 0);
  });
});
