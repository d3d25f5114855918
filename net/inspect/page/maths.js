// Vectors, quaternions and column-major matrices, as plain arrays. z is up.

/** @typedef {number[]} Vector */

export const NO_TURN = [0, 0, 0, 1];

/** @type {(a: Vector, b: Vector, factor?: number) => Vector} Gives a + b × factor. */
export const add = (a, b, factor = 1) => a.map((value, axis) => value + b[axis] * factor);

/** @type {(a: Vector, factor: number) => Vector} */
export const scale = (a, factor) => a.map((value) => value * factor);

/** @type {(a: Vector, b: Vector) => number} */
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

/** @type {(a: Vector, b: Vector) => Vector} */
export const cross = (a, b) => [
  a[1] * b[2] - a[2] * b[1],
  a[2] * b[0] - a[0] * b[2],
  a[0] * b[1] - a[1] * b[0],
];

/** @type {(a: Vector) => Vector} */
export const normalise = (a) => scale(a, 1 / (Math.hypot(...a) || 1));

/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

/** @type {(turn: Vector, a: Vector) => Vector} */
export const rotate = (turn, a) => add(a, cross(turn, add(cross(turn, a), a, turn[3])), 2);

/** @type {(turn: Vector) => Vector} */
export const inverse = (turn) => [-turn[0], -turn[1], -turn[2], turn[3]];

/**
 * The shortest turn from +x to a direction of length 1.
 * @param {Vector} direction
 */
export function turnTowards([x, y, z]) {
  return x < -0.99999 ? [0, 0, 1, 0] : normalise([0, -z, y, 1 + x]);
}

/**
 * Builds a matrix from what each output is of a point: a direction and an offset.
 * @param {[Vector, number][]} rows
 */
export function matrixOf(rows) {
  return [0, 1, 2, 3].flatMap((column) => rows.map(([axis, offset]) => axis[column] ?? offset));
}

/**
 * Gives how far along a ray it enters and leaves a box, or null if it misses.
 * @param {Vector} origin
 * @param {Vector} direction
 * @param {Vector} half The box lies around the origin of space.
 */
export function crossBox(origin, direction, half) {
  let [enters, leaves] = [0, Infinity];

  for (let axis = 0; axis < 3; axis++) {
    const ends = [-1, 1].map((side) => (side * half[axis] - origin[axis]) / direction[axis]);
    enters = Math.max(enters, Math.min(...ends));
    leaves = Math.min(leaves, Math.max(...ends));
  }
  return enters <= leaves ? [enters, leaves] : null;
}

/** @param {string | undefined} text Numbers with spaces between, as views write long lists. */
export function numbersOf(text) {
  return text ? text.split(' ').map(Number) : [];
}

/**
 * @param {string} text A value and how often it repeats, over and over.
 * @param {number} length
 */
export function expandRuns(text, length) {
  const runs = numbersOf(text);
  const values = new Float64Array(length);

  for (let i = 0, at = 0; i < runs.length; at += runs[i + 1], i += 2) {
    values.fill(runs[i], at, at + runs[i + 1]);
  }
  return values;
}

/** @param {number[][]} boxes Each is left, top, right and bottom. There is at least one. */
export function boundsOf(boxes) {
  const low = [0, 1].map((side) => Math.min(...boxes.map((box) => box[side])));
  const size = [0, 1].map((side) => Math.max(...boxes.map((box) => box[side + 2])) - low[side]);
  return { low, size };
}
