// The four ways to play. Each turns the input into a request, and moves the camera.

import { add, clamp, numbersOf } from '../../../net/inspect/page/maths.js';

/** @import { Camera } from '../../../net/inspect/page/camera.js' */
/** @import { Input } from './input.js' */
/** @import { Scene } from './scene.js' */
/** @import { Battle } from './types.js' */

/**
 * @typedef {object} Style
 * @property {string[][]} help Pairs of controls and what they do.
 * @property {(input: Input, camera: Camera, battle: Battle) => object} read
 * @property {(scene: Scene, battle: Battle, seconds: number) => void} follow
 */

const NORTH = -Math.PI / 2; // The yaw at which y is up the screen.

/** @type {(seconds: number, halfLife: number) => number} How much of a gap to close. */
const ease = (seconds, halfLife) => 1 - 0.5 ** (seconds / halfLife);

/** @type {(angle: number) => number} */
const shortest = (angle) => Math.atan2(Math.sin(angle), Math.cos(angle));

/** @type {(camera: Camera, input: Input, least: number, most: number) => void} */
function zoom(camera, input, least, most) {
  camera.distance = clamp(camera.distance * 1.001 ** input.wheel, least, most);
}

/** @implements {Style} */
class Drive {
  help = [
    ['W A S D', 'drive'],
    ['Mouse', 'aim, and click to fire'],
    ['Space', 'brake'],
    ['K', 'scuttle a stuck machine'],
  ];

  crosshair = { x: innerWidth / 2, y: innerHeight * 0.42 };
  usesStick = false;
  boom = 21;
  followed = '';

  /** @type {Style['read']} */
  read(input, camera) {
    const [x, y] = input.stick(1);
    const { pointer } = input;
    const choice = [1, 2, 3, 4, 5, 6, 7, 8].findIndex((n) => input.pressed.has(`Digit${n}`));

    this.usesStick = !!(x || y) || input.hasTouched || (this.usesStick && pointer === this.pointer);
    this.pointer = pointer;
    this.crosshair = this.usesStick
      ? { x: camera.width * (0.5 + x * 0.45), y: camera.height * (0.42 - y * 0.16) }
      : pointer;
    this.boom = clamp(this.boom * 1.001 ** input.wheel, 12, 45);

    return {
      ...camera.ray(this.crosshair.x, this.crosshair.y),
      move: input.move,
      fires: input.fires,
      brakes: input.has('Space'),
      scuttles: input.pressed.has('KeyK'),
      ...(choice >= 0 && { choice }),
    };
  }

  /**
   * The camera trails the machine, and looks round towards a crosshair that is near an edge.
   * @type {Style['follow']}
   */
  follow({ camera, ground }, { own }, seconds) {
    Object.assign(camera, { focalLength: 1.75, leastReach: 130 });
    if (!own) {
      camera.yaw += seconds * 0.25;
      camera.pitch += (0.6 - camera.pitch) * ease(seconds, 0.6);
      this.followed = '';
      return;
    }

    const side = (2 * this.crosshair.x) / camera.width - 1;
    const yaw = own.heading + Math.PI - side ** 3 * 1.3;
    const share = (/** @type {number} */ halfLife) =>
      own.id === this.followed ? ease(seconds, halfLife) : 1;
    const focus = add(own.at, [0, 0, 6.5]);

    camera.yaw += shortest(yaw - camera.yaw) * share(0.16);
    camera.target = add(camera.target, add(focus, camera.target, -1), share(0.05));
    camera.distance = this.boom;

    // It rises over a wall or a hill that would come between.
    let pitch = 0.2;
    for (let along = 4; ground && along <= this.boom + 2; along += 2) {
      const [x, y] = add(camera.target, [Math.cos(camera.yaw), Math.sin(camera.yaw), 0], along);
      const [column, row] = [x, y].map((n, axis) =>
        Math.floor((n - ground.field[axis]) / ground.terrain.cell),
      );
      const top = Math.max(ground.heightAt(x, y), ground.topOf(column, row)) + 2.5;
      pitch = Math.max(pitch, Math.atan2(top - own.at[2] - 2, along) - 0.12);
    }
    camera.pitch += (Math.min(pitch, 0.9) - camera.pitch) * share(0.2);
    this.followed = own.id;
  }
}

/** @implements {Style} */
class Sticks {
  help = [
    ['W A S D', 'move'],
    ['Mouse', 'aim, and hold to fire'],
  ];

  /** @type {Style['read']} */
  read(input, camera) {
    const ray = camera.ray(input.pointer.x, input.pointer.y);
    return {
      ...ray,
      move: input.move,
      aim: input.stick(1),
      fires: input.fires && !input.hasTouched,
    };
  }

  /** @type {Style['follow']} */
  follow({ camera }, { own }, seconds) {
    Object.assign(camera, { yaw: NORTH, pitch: 1, distance: 42, focalLength: 2.6, leastReach: 60 });
    camera.target = add(
      camera.target,
      add(own?.at ?? camera.target, camera.target, -1),
      ease(seconds, 0.12),
    );
  }
}

/** A camera over the field, which the keys move. */
class Overhead {
  isPlaced = false;
  move = [0, 0];

  /** @type {(camera: Camera, home: number[] | undefined, distance: number, seconds: number) => void} */
  hover(camera, home, distance, seconds) {
    if (!this.isPlaced && home) {
      Object.assign(camera, {
        yaw: NORTH,
        pitch: 0.9,
        distance,
        focalLength: 2.6,
        leastReach: 0,
        target: home,
      });
      this.isPlaced = true;
    }
    camera.target = add(camera.target, [...this.move, 0], camera.distance * seconds * 0.8);
  }
}

/** @implements {Style} */
class Orders extends Overhead {
  help = [
    ['Drag', 'select squads'],
    ['Right-click', 'move, attack or mine; Shift queues'],
    ['W A S D', 'look round'],
  ];

  squads = 0;

  /** @type {Style['read']} */
  read(input, camera, { units }) {
    const drag = input.ended.find(({ button, far, isTouch }) => button === 0 && (far || !isTouch));
    const order = input.click(2) ?? (input.hasTouched ? input.click(0) : undefined);
    const { x, y } = order?.to ?? input.pointer;
    this.move = input.hasTouched ? [0, 0] : input.move;

    const numbers = drag ? numbersOf(units) : [];
    const project = camera.projector();
    this.squads = drag ? 0 : this.squads;
    for (let at = 0; drag && at < numbers.length; at += 3) {
      const seen = project([numbers[at], numbers[at + 1], 0]);
      const within = (/** @type {'x' | 'y'} */ axis) => {
        const [from, to] = [drag.from[axis], drag.to[axis]];
        return Math.abs(2 * seen[axis] - from - to) < Math.abs(to - from) + 24;
      };
      this.squads |= within('x') && within('y') ? 1 << numbers[at + 2] : 0;
    }

    const ray = camera.ray(x, y);
    zoom(camera, input, 20, 220);
    return {
      ...ray,
      squads: this.squads,
      orders: !!order,
      queues: input.has('ShiftLeft', 'ShiftRight'),
    };
  }

  /** @type {Style['follow']} */
  follow({ camera }, { tags }, seconds) {
    const base = tags?.find(({ hostile }) => !hostile)?.at;
    this.hover(camera, base && [base[0] + (base[0] < 64 ? 22 : -22), 32, 0], 85, seconds);
  }
}

/** @implements {Style} */
class Strike extends Overhead {
  help = [
    ['Click', 'call a strike down'],
    ['W A S D', 'look round'],
  ];

  /** @type {Style['read']} */
  read(input, camera) {
    const ray = camera.ray(input.pointer.x, input.pointer.y);
    this.move = input.hasTouched ? [0, 0] : input.move;
    zoom(camera, input, 40, 1000);
    return { ...ray, fires: !!input.click(0) };
  }

  /** @type {Style['follow']} */
  follow({ camera }, { tags, objectives }, seconds) {
    this.hover(camera, objectives?.find(({ at }) => at)?.at ?? tags?.[0]?.at, 190, seconds);
  }
}

export const STYLES = { drive: Drive, sticks: Sticks, orders: Orders, strike: Strike };

/** @type {(style: Style | undefined) => {x: number, y: number} | false} */
export const crosshairOf = (style) => style instanceof Drive && style.crosshair;
