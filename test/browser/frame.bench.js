// Times the game's frames in a clash of 16 machines, as WebAssembly. The draw calls do nothing, so
// that a computer with no GPU still makes 60 frames a second. bench/README.md has the result.

import { test } from 'node:test';
import { joinAs, play, server, site } from './game.js';
import { press } from './harness.js';

const FRAMES = 1500;

function script() {
  const nothing = () => {};
  Object.assign(WebGL2RenderingContext.prototype, {
    drawArrays: nothing,
    drawElementsInstanced: nothing,
    clear: nothing,
  });
}

/** @type {(count: number) => Promise<number[]>} */
function collect(count) {
  /** @type {number[]} */
  const times = [];

  return new Promise((resolve) => {
    new PerformanceObserver((list) => {
      times.push(...list.getEntries().map(({ duration }) => duration));
      return times.length >= count && resolve(times);
    }).observe({ type: 'measure' });
  });
}

test('a frame of the client and the page', async (t) => {
  const match = await server(t, 'clash', '--bots', '15');

  /** @param {import('playwright-core').Page} page */
  const steps = async (page) => {
    await joinAs(page, 'Ada', match.socket);
    await press(page, 'Ready');
    await page.getByLabel('Health').waitFor();
    await page.keyboard.down('w');
    await page.mouse.move(700, 300);
    await page.mouse.down();

    const times = (await page.evaluate(collect, FRAMES)).sort((a, b) => a - b);
    const mean = times.reduce((sum, time) => sum + time) / times.length;
    const [median, slow] = [0.5, 0.99].map((share) => times[Math.floor(share * times.length)]);
    t.diagnostic(
      `mean ${mean.toFixed(2)} ms, median ${median.toFixed(1)}, 99th percentile ${slow.toFixed(1)}`,
    );
  };
  await play((await site(t)).address, steps, { script });
});
