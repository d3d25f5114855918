// A camera that orbits a point, and the sun's view of what it looks at.

import { add, clamp, cross, dot, matrixOf, normalise, scale } from './maths.js';

/** @import { Vector } from './maths.js' */

const UP = [0, 0, 1];

export const SUN = normalise([-0.55, -0.38, 0.8]);

export class Camera {
  target = [0, 0, 0];
  distance = 60;
  yaw = -1.35;
  pitch = 0.66;
  width = 1;
  height = 1;
  focalLength = 1 / Math.tan((18 * Math.PI) / 180);
  leastReach = 0; // For a camera that is close to one thing, and must see far beyond it.

  /** How far it sees with no haze. */
  get reach() {
    return Math.max(this.distance, this.leastReach);
  }

  /** Where it is, and its three axes. */
  get pose() {
    const level = Math.cos(this.pitch);
    const back = [Math.cos(this.yaw) * level, Math.sin(this.yaw) * level, Math.sin(this.pitch)];
    const right = normalise(cross(UP, back));
    const eye = add(this.target, back, this.distance);
    return { eye, right, up: cross(back, right), forward: scale(back, -1) };
  }

  /** World units in one pixel, at the target. */
  get pixel() {
    return (2 * this.distance) / (this.focalLength * this.height);
  }

  matrix() {
    const { eye, right, up, forward } = this.pose;
    const [near, far] = [this.distance / 30, this.reach * 60];
    const depth = (far + near) / (far - near);

    /** @type {(axis: Vector, factor: number, offset?: number) => [Vector, number]} */
    const row = (axis, factor, offset = 0) => [
      scale(axis, factor),
      offset - dot(axis, eye) * factor,
    ];
    return matrixOf([
      row(right, (this.focalLength * this.height) / this.width),
      row(up, this.focalLength),
      row(forward, depth, (-2 * far * near) / (far - near)),
      row(forward, 1),
    ]);
  }

  /**
   * The sun's view moves by whole texels, so that shadows stand still as the camera pans.
   * @param {number} texels
   */
  sunMatrix(texels) {
    const wanted = Math.max(this.distance * 0.95, this.leastReach * 0.6);
    const reach = 1.25 ** Math.ceil(Math.log(wanted) / Math.log(1.25));
    const right = normalise(cross(UP, SUN));
    const axes = [right, cross(SUN, right), scale(SUN, -0.25)];

    /** @type {[Vector, number][]} */
    const rows = axes.map((axis) => {
      const centre = Math.round((dot(axis, this.target) / reach) * (texels / 2)) / (texels / 2);
      return [scale(axis, 1 / reach), -centre];
    });
    return { matrix: matrixOf([...rows, [[0, 0, 0], 1]]), texel: (2 * reach) / texels };
  }

  /** Gives a function from a point in the world to pixels and depth. */
  projector() {
    const { eye, right, up, forward } = this.pose;

    return (/** @type {Vector} */ point) => {
      const offset = add(point, eye, -1);
      const depth = dot(offset, forward);
      const factor = (this.focalLength * this.height) / (2 * depth);
      const x = this.width / 2 + dot(offset, right) * factor;
      return { x, y: this.height / 2 - dot(offset, up) * factor, depth, factor };
    };
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  ray(x, y) {
    const { eye, right, up, forward } = this.pose;
    const pixel = this.pixel / this.distance;
    const across = add(forward, right, (x - this.width / 2) * pixel);
    return { origin: eye, direction: normalise(add(across, up, (this.height / 2 - y) * pixel)) };
  }

  /** @type {(x: number, y: number) => void} */
  orbit(x, y) {
    this.yaw -= x * 0.006;
    this.pitch = clamp(this.pitch + y * 0.006, 0.06, 1.55);
  }

  /** @type {(x: number, y: number) => void} */
  pan(x, y) {
    const { right } = this.pose;
    const away = (y * this.pixel) / Math.max(Math.sin(this.pitch), 0.3);
    this.target = add(add(this.target, right, -x * this.pixel), cross(UP, right), away);
  }

  /** @param {number} factor */
  zoom(factor) {
    this.distance = clamp(this.distance * factor, 0.5, 1e6);
  }

  /** @param {Vector[]} points Brings them all into view. */
  frame(points) {
    /** @type {(values: number[]) => number} */
    const middle = (values) =>
      (values.reduce((a, b) => Math.min(a, b)) + values.reduce((a, b) => Math.max(a, b))) / 2;
    this.target = [0, 1, 2].map((axis) => middle(points.map((point) => point[axis])));
    this.fit(points);

    // Perspective puts the middle of the picture off the middle of the points, so close in on it.
    for (let round = 0; round < 4; round++) {
      const seen = points.map(this.projector());
      this.pan(
        this.width / 2 - middle(seen.map(({ x }) => x)),
        this.height / 2 - middle(seen.map(({ y }) => y)),
      );
      this.fit(points);
    }
  }

  /** @param {Vector[]} points Backs away until they are all in view. */
  fit(points) {
    const { right, up, forward } = this.pose;

    this.distance = points.reduce((distance, point) => {
      const offset = add(point, this.target, -1);
      const wide = (Math.abs(dot(offset, right)) * this.height) / this.width;
      const needed = Math.max(wide, Math.abs(dot(offset, up))) * this.focalLength * 1.1;
      return Math.max(distance, needed - dot(offset, forward));
    }, 8);
  }
}
