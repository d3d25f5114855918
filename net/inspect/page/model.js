// Shapes made of blocks, and the meshes of their exposed faces. Machines and the markers for other
// entities are such shapes.

import { numbersOf } from './maths.js';

/** @import { Vector } from './maths.js' */
/** @import { Blueprint } from './types.js' */

/** Three floats of position; red, green, blue and light; a normal, and how far it takes a tint. */
export const VERTEX_BYTES = 20;

const BRICK = 8; // Cells are found through bricks of this side, so empty space costs little.
const MOST_BRICKS = 1 << 24;
const CORNER_LIGHT = [255, 196, 150, 112]; // By the number of blocks that crowd a corner.
const CORNERS = [
  [-1, -1],
  [1, -1],
  [1, 1],
  [-1, 1],
];

/** Each face's normal, and two axes along it that turn anticlockwise. */
const FACES = [0, 1, 2].flatMap((axis) => {
  /** @type {(along: number, length: number) => Vector} */
  const unit = (along, length) => [0, 1, 2].map((other) => (other === along % 3 ? length : 0));
  return [1, -1].map((side) => [unit(axis, side), unit(axis + 1, side), unit(axis + 2, 1)]);
});

export class Model {
  /**
   * @param {Vector} size In cells.
   * @param {ArrayLike<number>} cells x, y, z and colour, for each block.
   * @param {number[][]} palette Red, green, blue, and 1 if the colour takes a tint.
   */
  constructor(size, cells, palette) {
    this.size = size;
    this.cells = cells;
    this.palette = palette;
    this.count = cells.length / 4;

    this.span = size.map((side) => Math.ceil(side / BRICK));
    this.bricks = new Uint32Array(this.span[0] * this.span[1] * this.span[2]);

    let used = 1; // Brick 0 stands for every empty one.
    for (let at = 0; at < cells.length; at += 4) {
      this.bricks[this.brickOf(cells[at], cells[at + 1], cells[at + 2])] ||= used++;
    }

    this.blocks = new Uint32Array(used * BRICK ** 3);
    for (let at = 0; at < cells.length; at += 4) {
      this.blocks[this.slotOf(cells[at], cells[at + 1], cells[at + 2])] = at / 4 + 1;
    }
  }

  /**
   * Gives null for one that is spread too widely to index.
   * @param {Blueprint} blueprint
   */
  static fromBlueprint({ size, palette, rows }) {
    if (size.reduce((bricks, side) => bricks * Math.ceil(side / BRICK), 1) > MOST_BRICKS) {
      return null;
    }

    const numbers = numbersOf(rows);
    const cells = [];
    for (let at = 0; at < numbers.length; at += 5) {
      for (let along = 0; along < numbers[at + 4]; along++) {
        cells.push(numbers[at] + along, numbers[at + 1], numbers[at + 2], numbers[at + 3]);
      }
    }

    const colours = numbersOf(palette).map((rgb) => [rgb >> 16, (rgb >> 8) & 255, rgb & 255, 0]);
    return new Model(size, Uint16Array.from(cells), colours);
  }

  /**
   * @param {Vector} size
   * @param {(x: number, y: number, z: number) => number} colourAt -1 where there is no block.
   * @param {number[][]} palette
   */
  static fromRule(size, colourAt, palette) {
    const cells = [];
    for (let z = 0; z < size[2]; z++) {
      for (let y = 0; y < size[1]; y++) {
        for (let x = 0; x < size[0]; x++) {
          const colour = colourAt(x, y, z);
          if (colour >= 0) {
            cells.push(x, y, z, colour);
          }
        }
      }
    }
    return new Model(size, cells, palette);
  }

  /** @type {(x: number, y: number, z: number) => number} */
  brickOf(x, y, z) {
    return ((z >> 3) * this.span[1] + (y >> 3)) * this.span[0] + (x >> 3);
  }

  /** @type {(x: number, y: number, z: number) => number} */
  slotOf(x, y, z) {
    return this.bricks[this.brickOf(x, y, z)] * 512 + (((z & 7) << 6) | ((y & 7) << 3) | (x & 7));
  }

  /** @type {(x: number, y: number, z: number) => number} The block's index plus 1, or 0. */
  blockAt(x, y, z) {
    const { size } = this;
    const inside = x >= 0 && y >= 0 && z >= 0 && x < size[0] && y < size[1] && z < size[2];
    return inside ? this.blocks[this.slotOf(x, y, z)] : 0;
  }

  /**
   * Gives a flag for each value of blockAt.
   * @param {string} [runs] As in a body's `alive`. None means all.
   */
  living(runs) {
    const flags = new Uint8Array(this.count + 1).fill(1, 1);

    let at = 1;
    numbersOf(runs).forEach((length, index) => {
      flags.fill(1 - (index % 2), at, at + length);
      at += length;
    });
    return flags;
  }

  /**
   * Gives a model of just the living blocks between two cells.
   * @param {Uint8Array} living
   * @param {Vector} low
   * @param {Vector} high
   */
  crop(living, low, high) {
    const size = low.map((least, axis) =>
      Math.max(Math.min(high[axis] + 1, this.size[axis]) - least, 1),
    );
    const cells = [];

    for (let at = 0; at < this.cells.length; at += 4) {
      const cell = living[at / 4 + 1] && low.map((least, axis) => this.cells[at + axis] - least);
      if (cell && cell.every((along, axis) => along >= 0 && along < size[axis])) {
        cells.push(...cell, this.cells[at + 3]);
      }
    }
    return new Model(size, cells, this.palette);
  }

  /**
   * Gives four vertices for each exposed face, in a cube from -1 to 1.
   * @param {Uint8Array} living
   */
  mesh(living) {
    const { cells } = this;
    const exposed = [];

    for (let block = 0; block < this.count; block++) {
      const [x, y, z] = [cells[block * 4], cells[block * 4 + 1], cells[block * 4 + 2]];
      for (let face = 0; living[block + 1] && face < 6; face++) {
        const normal = FACES[face][0];
        if (!living[this.blockAt(x + normal[0], y + normal[1], z + normal[2])]) {
          exposed.push(block * 6 + face);
        }
      }
    }

    const bytes = new Uint8Array(exposed.length * 4 * VERTEX_BYTES);
    const floats = new Float32Array(bytes.buffer);
    exposed.forEach((face, index) => this.writeFace(face, living, bytes, floats, index * 4));
    return bytes;
  }

  /**
   * @param {number} face Six times the block, plus the side.
   * @param {Uint8Array} living
   * @param {Uint8Array} bytes
   * @param {Float32Array} floats The same memory.
   * @param {number} vertex
   */
  writeFace(face, living, bytes, floats, vertex) {
    const { cells, size } = this;
    const cell = Math.floor(face / 6) * 4;
    const [normal, u, v] = FACES[face % 6];
    const colour = this.palette[cells[cell + 3]];

    const x = cells[cell] + normal[0];
    const y = cells[cell + 1] + normal[1];
    const z = cells[cell + 2] + normal[2];

    /** @type {(a: number, b: number) => number} */
    const beside = (a, b) => {
      return living[
        this.blockAt(x + a * u[0] + b * v[0], y + a * u[1] + b * v[1], z + a * u[2] + b * v[2])
      ];
    };

    // Each block differs a little from its neighbours, so that a flat wall still shows its blocks.
    const grain = 1 - (Math.imul(cell + 1, 0x9e3779b1) >>> 28) * 0.005;

    for (let corner = 0; corner < 4; corner++) {
      const [a, b] = CORNERS[corner];
      const at = (vertex + corner) * VERTEX_BYTES;

      for (let axis = 0; axis < 3; axis++) {
        const twice = 2 * cells[cell + axis] + 1 + normal[axis] + a * u[axis] + b * v[axis];
        floats[at / 4 + axis] = twice / size[axis] - 1;
        bytes[at + 12 + axis] = colour[axis] * grain;
        bytes[at + 16 + axis] = normal[axis];
      }
      bytes[at + 15] = CORNER_LIGHT[beside(a, 0) + beside(0, b) + beside(a, b)];
      bytes[at + 19] = colour[3];
    }
  }
}

const PAINT = [
  [255, 255, 255, 1],
  [170, 170, 170, 1],
  [52, 57, 68, 0],
  [226, 232, 240, 0],
];

/** @type {(x: number, y: number, z: number) => number} Tracks, a hull, a turret and a gun. */
function unitColour(x, y, z) {
  const side = Math.abs(y - 2);
  if (z === 0) {
    return side === 2 ? 2 : -1;
  }
  if (z === 1) {
    return side === 2 ? 1 : 0;
  }
  return x > 0 && x < 3 && side < 2 ? 0 : x >= 3 && side === 0 ? 3 : -1;
}

/** @type {(x: number, y: number, z: number) => number} A plinth, walls and a parapet. */
function buildingColour(x, y, z) {
  const ring = Math.min(x, y, 7 - x, 7 - y);
  if (z === 7) {
    return ring === 0 && (x + 1) % 4 !== 3 && (y + 1) % 4 !== 3 ? 0 : -1;
  }
  return z === 0 ? 2 : z === 6 && ring > 0 ? (ring > 2 ? 3 : 1) : z === 4 ? 1 : 0;
}

/** @type {(x: number, y: number, z: number) => number} */
function gemColour(x, y, z) {
  return Math.abs(x - 2) + Math.abs(y - 2) + Math.abs(z - 2) <= 2 ? 0 : -1;
}

const BUILDING = Model.fromRule([8, 8, 8], buildingColour, PAINT);

export const SHAPES = {
  marker: Model.fromRule([1, 1, 1], () => 0, PAINT),
  unit: Model.fromRule([5, 5, 3], unitColour, PAINT),
  box: BUILDING,
  tower: BUILDING,
  gem: Model.fromRule([5, 5, 5], gemColour, PAINT),
};
