// The game with a server, with other controls, and when things go wrong.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { figure, joinAs, native, play, server, site } from './game.js';
import { press, until } from './harness.js';

const MARKUP = '<img src=x onerror=alert(1)>';

test('a page on UDP and one on a WebSocket play one match, and names stay text', async (t) => {
  const match = await server(t, 'clash', '--players', '2', '--bots', '0');
  const [first, second] = [await native(t, '--join', match.address), await site(t)];

  await play(first.address, (guest) => {
    return play(second.address, async (page) => {
      await joinAs(page, MARKUP, match.socket);
      await guest.getByText(MARKUP).waitFor();
      await press(guest, 'Ready');
      await press(page, 'Ready');
      await page.locator('.radar i.hostile').waitFor();

      await page.reload();
      await page.getByLabel('Health').waitFor();

      // A kill is shown for a few seconds, which a page that is starved of frames can miss.
      await until(async () => {
        await page.keyboard.press('k');
        return guest.getByLabel('Kills').getByText(MARKUP).first().isVisible();
      });

      await page.keyboard.press('Escape');
      await press(page, 'Leave');
      await guest.keyboard.press('Tab');
      await guest.locator('tr.left').getByText(MARKUP).waitFor();
      assert.equal(await guest.locator('tbody tr').count(), 2);

      await match.stop();
      await guest.getByLabel('Outcome').getByText('Stopped').waitFor();
    });
  });
});

test('a refused join, a bad model and a lost game each say why, and lose nothing', async (t) => {
  const [match, game] = [await server(t, 'clash', '--max-blocks', '100'), await native(t)];

  await play(game.address, async (page) => {
    await press(page, 'Garage');
    await page.getByLabel('Figures').waitFor();
    const file = { name: 'broken.vox', mimeType: 'model/vox', buffer: Buffer.from('VOX 1') };
    await page.getByLabel('Open a .vox file').setInputFiles(file);
    await page
      .getByRole('alert')
      .getByText(/^broken/)
      .waitFor();
    assert.equal(await figure(page, 'Figures'), 342);

    await press(page, 'Take into battle');
    await joinAs(page, 'Ada', match.address);
    await page.getByRole('alert').getByText('the limit is 100').waitFor();

    await game.stop();
    await page.getByRole('alert').getByText('does not answer').waitFor();
  });
});

test('a browser with no WebGL is told so', async (t) => {
  const script = () => void (HTMLCanvasElement.prototype.getContext = () => null);
  await play((await site(t)).address, (page) => page.getByText('needs WebGL 2').waitFor(), {
    script,
  });
});

test('the other games are played by sticks, by orders and by strikes', async (t) => {
  await play((await site(t)).address, async (page) => {
    /** @param {string} name */
    const start = async (name) => (await press(page, name), press(page, 'Play'));
    const leave = async () => (await page.keyboard.press('Escape'), press(page, 'Leave'));

    await start('Arena');
    await page.keyboard.down('d');
    await until(async () => (await figure(page, 'Speed')) > 5);
    await page.keyboard.up('d');
    await leave();

    await start('Skirmish');
    await page.getByText('select squads').waitFor();
    await page.mouse.move(20, 20);
    await page.mouse.down();
    await page.mouse.move(1260, 700);
    await page.locator('.selection').waitFor();
    await page.mouse.up();
    await page
      .getByLabel('Squads')
      .getByText(/^[1-9]/)
      .waitFor();
    await leave();

    await start('Siege');
    await page.getByText('A strike is ready').waitFor();
    await page.mouse.click(900, 300);
    await page.getByText('Recharging').waitFor();
  });
});

test('a gamepad and a finger each drive, and a hidden tab pauses', async (t) => {
  const script = () => {
    const axes = () => [0, Number(sessionStorage.tilt ?? 0), 0, 0];
    Object.assign(navigator, { getGamepads: () => [{ axes: axes(), buttons: [] }] });
  };

  /** @param {import('playwright-core').Page} page */
  const steps = async (page) => {
    await press(page, 'Play');
    await page.evaluate(() => (sessionStorage.tilt = -1));
    await until(async () => (await figure(page, 'Speed')) > 15);
    await page.evaluate(() => (sessionStorage.tilt = 0));
    await until(async () => (await figure(page, 'Speed')) < 3);

    const screen = await page.context().newCDPSession(page);
    await screen.send('Input.dispatchTouchEvent', {
      type: 'touchStart',
      touchPoints: [{ x: 400, y: 300 }],
    });
    await screen.send('Input.dispatchTouchEvent', {
      type: 'touchMove',
      touchPoints: [{ x: 400, y: 400 }],
    });
    await page.locator('.stick').waitFor();
    await until(async () => (await figure(page, 'Speed')) > 8);

    await page.evaluate(() => {
      Object.defineProperty(document, 'hidden', { value: true });
      document.dispatchEvent(new Event('visibilitychange'));
    });
    await page.getByText('Paused').waitFor();
  };
  await play((await site(t)).address, steps, { script, hasTouch: true });
});
