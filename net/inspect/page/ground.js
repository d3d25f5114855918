// A world's terrain as a shape of blocks, and a team's fog over it.

import { expandRuns } from './maths.js';
import { Model } from './model.js';

/** @import { Terrain } from './types.js' */

const MOST_LEVELS = 8;
const SIGHT = [64, 135, 255]; // How bright a cell is, by ash_fog_state.
const ROCK_LAYERS = 2; // On a blocked cell.
const ROCK = MOST_LEVELS;
const PALETTE = [
  ...Array.from({ length: MOST_LEVELS }, (_, z) => [66 + z * 11, 88 + z * 12, 92 + z * 10, 0]),
  [104, 108, 120, 0],
];

export class Ground {
  /** @param {Terrain} terrain */
  constructor(terrain) {
    const { width, height, cell, origin } = terrain;
    const cells = expandRuns(terrain.cells, width * height);

    // Only the order of heights matters to the game, so each is drawn as its rank.
    const heights = [...new Set(cells.map((value) => value >> 1))].sort((a, b) => a - b);
    const squeeze = Math.min(1, MOST_LEVELS / heights.length);
    const ranks = new Map(heights.map((level, rank) => [level, Math.floor(rank * squeeze)]));

    this.terrain = terrain;
    this.tops = cells.map((value) => (ranks.get(value >> 1) ?? 0) + (value & 1 ? 0 : ROCK_LAYERS));
    this.rise = cell * 0.6;
    this.field = [origin[0], origin[1], origin[0] + width * cell, origin[1] + height * cell];

    const layers = Math.min(heights.length, MOST_LEVELS) - 1 + ROCK_LAYERS;
    const model = Model.fromRule(
      [width, height, layers],
      (x, y, z) => {
        const top = this.tops[y * width + x];
        const blocked = !(cells[y * width + x] & 1);
        return z >= top ? -1 : blocked && z >= top - ROCK_LAYERS ? ROCK : z;
      },
      PALETTE,
    );

    this.mesh = model.mesh(model.living());
    this.half = [(width * cell) / 2, (height * cell) / 2, (layers * this.rise) / 2];
    this.centre = origin.map((value, axis) => value + this.half[axis]);
  }

  /** @param {Terrain} terrain Its view comes again and again, and seldom differs. */
  shows(terrain) {
    const same =
      terrain === this.terrain || JSON.stringify(terrain) === JSON.stringify(this.terrain);
    this.terrain = same ? terrain : this.terrain;
    return same;
  }

  /** @type {(x: number, y: number) => number} How far the ground there is drawn above its origin. */
  liftAt(x, y) {
    const { width, cell, origin } = this.terrain;
    const column = Math.floor((x - origin[0]) / cell);
    const row = Math.floor((y - origin[1]) / cell);
    return column >= 0 && column < width ? (this.tops[row * width + column] ?? 0) * this.rise : 0;
  }

  /** @param {string} runs One team's part of the fog view. */
  fog(runs) {
    const { width, height } = this.terrain;
    const sight = Uint8Array.from(expandRuns(runs, width * height), (state) => SIGHT[state]);
    return { width, height, sight };
  }
}
