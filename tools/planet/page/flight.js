// Flies an eye over the planet, and asks the command what to draw. ../flight.c gives the format.

import { Painter, VERTEX_FLOATS } from './painter.js';

/** @import { Patch } from './painter.js' */

const LOWEST = 3; // Metres above the ground.
const DESCENT_SECONDS = 30;

const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector('canvas'));
const status = /** @type {HTMLOutputElement} */ (document.querySelector('output'));
const [slider, descends, levels] = document.querySelectorAll('input');

/** The eye's bearings: to its right, away from the planet, and ahead. */
let [right, up, ahead] = [
  [0, 1, 0],
  [1, 0, 0],
  [0, 0, 1],
];
let height = 0;
let travel = 0; // Metres that the pointer has asked for.

/** @type {(a: number[], b: number[], angle: number) => number[][]} Turns the first towards the second. */
function turned(a, b, angle) {
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  return [a.map((v, i) => v * cos + b[i] * sin), b.map((v, i) => v * cos - a[i] * sin)];
}

/** @type {(path: string, numbers?: number[]) => Promise<ArrayBuffer>} */
async function ask(path, numbers = []) {
  const headers = {
    Authorization: `Bearer ${new URLSearchParams(location.hash.slice(1)).get('token')}`,
  };
  const response = await fetch(`api/${path}`, {
    method: 'POST',
    headers,
    body: new Float64Array(numbers),
  }).catch(() => null);
  if (!response?.ok) {
    throw new Error(
      '`ashlar view planet` does not answer. Open the whole address that it printed last.',
    );
  }
  return response.arrayBuffer();
}

/** @type {(painter: Painter, held: Map<number, Patch>, answer: ArrayBuffer) => Map<number, Patch>} */
function patchesIn(painter, held, answer) {
  const patches = new Map();

  for (let at = 32; at < answer.byteLength;) {
    const [id, level, stitch, x, y, z, bound] = new Float64Array(answer, at, 7);
    const kept = held.get(id)?.buffer;
    const buffer = kept ?? painter.upload(new Float32Array(answer, at + 56, 2 * VERTEX_FLOATS));
    patches.set(id, { level, stitch, origin: [x, y, z], bound, buffer });
    at += 56 + (kept ? 0 : 8 * VERTEX_FLOATS);
  }

  held.forEach(({ buffer }, id) => patches.has(id) || painter.gl.deleteBuffer(buffer));
  return patches;
}

async function fly() {
  const gl = canvas.getContext('webgl2', { alpha: false });
  if (!gl) {
    throw new Error('This browser has no WebGL 2.');
  }

  const painter = new Painter(gl, await ask('setup'));
  const { radius, relief } = painter;
  let patches = new Map();
  let [ground, share, then, painted] = [radius + relief, 1, performance.now(), ''];
  slider.oninput = () => ([share, descends.checked] = [slider.valueAsNumber / 1000, false]);
  canvas.onwheel = ({ deltaY }) =>
    ([share, descends.checked] = [share + Math.sign(deltaY) / 60, false]);

  for (;;) {
    const now = await new Promise(requestAnimationFrame);
    share = Math.min(
      Math.max(
        share - (descends.checked ? Math.min(now - then, 500) / 1000 / DESCENT_SECONDS : 0),
        0,
      ),
      1,
    );
    slider.valueAsNumber = share * 1000;
    height = LOWEST * ((2 * radius) / LOWEST) ** share;
    [up, ahead] = turned(up, ahead, travel / radius);
    [then, travel] = [now, 0];

    const state = JSON.stringify([
      up,
      ahead,
      height,
      ground,
      levels.checked,
      innerWidth,
      innerHeight,
    ]);
    if (state === painted) {
      continue;
    }

    const ids = [...patches.keys()].sort((a, b) => a - b);
    const answer = await ask('frame', [...up.map((v) => v * (ground + height)), ...ids]);
    const [, under, isSettled] = new Float64Array(answer, 0, 3);
    patches = patchesIn(painter, patches, answer);
    [ground, painted] = [under, isSettled ? state : ''];

    // It looks straight down from orbit, and at the horizon from the ground.
    const dip = Math.min(Math.acos(radius / (radius + height)) * 1.15 + 0.25, Math.PI / 2);
    const [forward, overhead] = turned(ahead, up, -dip);
    const eye = up.map((v) => v * (ground + height));
    Object.assign(canvas, {
      width: innerWidth * devicePixelRatio,
      height: innerHeight * devicePixelRatio,
    });
    painter.draw(
      patches.values(),
      { eye, axes: [right, overhead, forward], height },
      levels.checked,
    );

    const finest = Math.max(...[...patches.values()].map(({ level }) => level));
    const above = Math.round(height).toLocaleString('en');
    status.value = `${above} m up · ${patches.size} patches, to level ${finest}${isSettled ? '' : ' · refining'}`;
  }
}

/** @param {PointerEvent} event */
canvas.onpointermove = ({ buttons, movementX, movementY }) => {
  if (buttons) {
    [ahead, right] = turned(ahead, right, -movementX / 300);
    travel += (movementY * Math.max(height, 10)) / 200;
  }
};
addEventListener('hashchange', () => location.reload());

fly().catch((error) => (status.value = error.message));
