// `ashlar view planet`, from orbit to the ground.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { ASHLAR, serve, until, visit } from './harness.js';

test('a planet is flown down to, and its levels can be shown', async (t) => {
  const { address } = await serve(t, ASHLAR, 'view', 'planet', '--radius', '2000');

  await visit(address, async (page) => {
    const status = page.getByRole('status');
    await status.getByText('m up').waitFor();
    await page.getByLabel('Height').fill('0');
    await status.getByText(/^3 m up.*to level 7$/).waitFor();

    const clip = { x: 600, y: 600, width: 8, height: 8 };
    const plain = await page.screenshot({ clip });
    assert.notDeepEqual(plain, await page.screenshot({ clip: { ...clip, y: 0 } }));
    await page.getByLabel('Show the levels').check();
    await until(async () => !plain.equals(await page.screenshot({ clip })));
  });
});
