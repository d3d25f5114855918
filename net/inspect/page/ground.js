// The world's ground as a mesh, and a team's fog over it. The triangles and walls are those that
// sim/base/ground.h describes, so what is drawn is what bodies and rays meet.

import { add, clamp, cross, expandRuns, normalise, scale } from './maths.js';
import { VERTEX_BYTES } from './model.js';

/** @import { Vector } from './maths.js' */
/** @import { Terrain } from './types.js' */

/** @typedef {(corners: Vector[], colour: Vector) => void} Quad Anticlockwise, seen from outside. */

/**
 * @typedef {Record<'sky' | 'zenith' | 'plain' | 'valley' | 'summit' | 'rock', Vector> &
 *   {outside: number}} Look Colours, and how bright the ground is beyond the grid.
 */

/** @type {Look} */
export const NIGHT = {
  sky: [15, 18, 24],
  zenith: [15, 18, 24],
  outside: 0.45,
  plain: [42, 49, 60],
  valley: [56, 72, 80],
  summit: [116, 146, 140],
  rock: [104, 108, 120],
};

const SIGHT = [64, 135, 255]; // How bright a cell is, by ash_fog_state.
const HORIZON = 8; // How far it is drawn there, in the grid's longer sides.
const CORNERS = [
  [0, 0],
  [1, 0],
  [1, 1],
  [0, 1],
];

/**
 * The renderer cuts a quad from its first corner to its third, and each triangle takes the normal
 * of its last corner.
 * @param {(quad: Quad) => void} draw It is called twice: to count the quads, and to write them.
 */
export function meshOf(draw) {
  let count = 0;
  draw(() => count++);

  const bytes = new Uint8Array(count * 4 * VERTEX_BYTES);
  const floats = new Float32Array(bytes.buffer);
  let at = 0;

  draw((corners, colour) => {
    const [, ...edges] = corners.map((corner) => add(corner, corners[0], -1));
    const normals = [0, 1].map((half) => {
      return scale(normalise(cross(edges[half], edges[half + 1])), 127);
    });

    corners.forEach((corner, index) => {
      floats.set(corner, at / 4);
      bytes.set(colour, at + 12);
      bytes[at + 15] = 255;
      bytes.set(normals[index === 3 ? 1 : 0], at + 16);
      at += VERTEX_BYTES;
    });
  });
  return bytes;
}

/**
 * Gives the lines along one axis at which the surface may fold or change colour, in cells: the
 * middles, and beyond them the edges of the grid and the horizon.
 * @param {number} cells
 * @param {number} far
 */
function foldsOf(cells, far) {
  return [-far, 0, ...Array.from({ length: cells }, (_, at) => at + 0.5), cells, cells + far];
}

export class Ground {
  /** @param {Terrain} terrain */
  constructor(terrain, look = NIGHT) {
    const { width, height, cell, origin } = terrain;

    this.terrain = terrain;
    this.look = look;
    this.heights = expandRuns(terrain.heights, width * height);
    this.walls = expandRuns(terrain.walls, width * height);
    this.lowest = this.heights.reduce((low, z) => Math.min(low, z));
    this.highest = this.heights.reduce((high, z) => Math.max(high, z));
    this.field = [origin[0], origin[1], origin[0] + width * cell, origin[1] + height * cell];

    /** Its x and y are measured from the origin. */
    this.mesh = meshOf((quad) => {
      this.drawSurface(quad);
      this.walls.forEach((wall, at) => {
        return wall > 0 && this.drawWall(quad, at % width, Math.floor(at / width));
      });
    });
  }

  /** @param {Terrain} terrain Its view comes again and again, and seldom differs. */
  shows(terrain) {
    const same =
      terrain === this.terrain || JSON.stringify(terrain) === JSON.stringify(this.terrain);
    this.terrain = same ? terrain : this.terrain;
    return same;
  }

  /** @type {(column: number, row: number) => number} Outside the grid, that of the nearest cell. */
  heightOf(column, row) {
    const { width, height } = this.terrain;
    return this.heights[clamp(row, 0, height - 1) * width + clamp(column, 0, width - 1)];
  }

  /** @type {(column: number, row: number) => number} -Infinity where there is no wall. */
  topOf(column, row) {
    const { width } = this.terrain;
    const at = row * width + column;
    const stands = column >= 0 && column < width && this.walls[at] > 0;
    return stands ? this.heights[at] + this.walls[at] : -Infinity;
  }

  /** @type {(x: number, y: number) => number} The z of the surface, as ash_ground_height gives. */
  heightAt(x, y) {
    const { cell, origin } = this.terrain;
    const [u, v] = [(x - origin[0]) / cell - 0.5, (y - origin[1]) / cell - 0.5];
    const [column, row] = [Math.floor(u), Math.floor(v)];
    const [across, up] = [u - column, v - row];

    const first = this.heightOf(column, row);
    const side = across >= up ? this.heightOf(column + 1, row) : this.heightOf(column, row + 1);
    const last = this.heightOf(column + 1, row + 1);
    return first + (side - first) * Math.max(across, up) + (last - side) * Math.min(across, up);
  }

  /** @param {Quad} quad What lies flat at the lowest height is left to the renderer's plane. */
  drawSurface(quad) {
    const { width, height, cell } = this.terrain;
    const [xs, ys] = [width, height].map((n) => foldsOf(n, HORIZON * Math.max(width, height)));

    for (let j = 0; j < ys.length - 1; j++) {
      for (let i = 0; i < xs.length - 1; i++) {
        const zs = CORNERS.map(([di, dj]) => this.heightOf(i + di - 2, j + dj - 2));
        const rise = (zs[0] + zs[1] + zs[2] + zs[3]) / 4 - this.lowest;
        if (rise === 0) {
          continue;
        }

        const outside = xs[i] < 0 || ys[j] < 0 || xs[i] === width || ys[j] === height;
        const { valley, summit } = this.look;
        const colour = add(valley, add(summit, valley, -1), rise / (this.highest - this.lowest));
        quad(
          CORNERS.map(([di, dj], at) => [xs[i + di] * cell, ys[j + dj] * cell, zs[at]]),
          scale(colour, outside ? this.look.outside : 1 - ((i + j) % 2) * 0.03),
        );
      }
    }
  }

  /** @type {(quad: Quad, column: number, row: number) => void} */
  drawWall(quad, column, row) {
    const { cell } = this.terrain;
    const top = this.topOf(column, row);
    const colour = scale(this.look.rock, 1 - ((column + row) % 2) * 0.04);
    const rim = CORNERS.map(([di, dj]) => [(column + di) * cell, (row + dj) * cell, top]);
    quad(rim, colour);

    CORNERS.forEach(([di, dj], at) => {
      const next = (at + 1) % 4;
      const beside = this.topOf(column + CORNERS[next][1] - dj, row + di - CORNERS[next][0]);
      const [from, to] = [at, next].map((end) => {
        return [rim[end][0], rim[end][1], Math.max(beside, this.lowest)];
      });

      if (beside < top) {
        quad([from, to, rim[next], rim[at]], colour);
      }
    });
  }

  /** @param {string} runs One team's part of the fog view. */
  fog(runs) {
    const { width, height } = this.terrain;
    const sight = Uint8Array.from(expandRuns(runs, width * height), (state) => SIGHT[state]);
    return { width, height, sight };
  }
}
