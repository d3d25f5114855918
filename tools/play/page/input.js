// Keys, a mouse, a gamepad and a touch screen, as two sticks, a pointer and some buttons.

import { isTyping } from '../../../net/inspect/page/dom.js';
import { clamp } from '../../../net/inspect/page/maths.js';

/** @typedef {{x: number, y: number}} Point */
/** @typedef {{from: Point, to: Point, button: number, isTouch: boolean, far: boolean}} Drag */

const DEAD_ZONE = 0.15;
const STICK_PIXELS = 56;
const CLICK_PIXELS = 6;

/** The keys that a standard gamepad's buttons stand for. */
const PAD_KEYS = {
  0: 'Enter',
  1: 'Space',
  3: 'KeyK',
  6: 'Space',
  7: 'Fire',
  8: 'Tab',
  9: 'Escape',
};

/** @type {(drag: Drag) => number[]} Right and up, each from -1 to 1. */
export function tiltOf({ from, to }) {
  return [to.x - from.x, from.y - to.y].map((pixels) => clamp(pixels / STICK_PIXELS, -1, 1));
}

export class Input {
  /** @type {Set<string>} */
  held = new Set();

  /** @type {Set<string>} Since the last frame. */
  pressed = new Set();

  /** @type {Map<number, Drag>} */
  drags = new Map();

  /** @type {Drag[]} Those that have ended since the last frame. */
  ended = [];

  pointer = { x: innerWidth / 2, y: innerHeight * 0.42 };
  dragged = { x: 0, y: 0 }; // Since the last frame, as is the wheel.
  wheel = 0;
  hasTouched = false;
  capturesKeys = false;

  /** @type {number[]} */
  axes = [];

  /** @type {boolean[]} */
  buttons = [];

  /** @param {HTMLElement} surface */
  constructor(surface) {
    addEventListener('keydown', (event) => this.keyDown(event));
    addEventListener('keyup', ({ code }) => this.held.delete(code));
    addEventListener('blur', () => (this.held.clear(), this.drags.clear()));

    surface.addEventListener('contextmenu', (event) => event.preventDefault());
    surface.addEventListener('wheel', ({ deltaY }) => (this.wheel += deltaY), { passive: true });
    surface.addEventListener('pointerdown', (event) => this.pointerDown(event));
    addEventListener('pointermove', (event) => this.pointerMove(event));
    addEventListener('pointercancel', ({ pointerId }) => this.drags.delete(pointerId));
    addEventListener('pointerup', ({ pointerId }) => {
      const drag = this.drags.get(pointerId);
      this.ended.push(...(drag ? [drag] : []));
      this.drags.delete(pointerId);
    });
  }

  /** @param {KeyboardEvent} event */
  keyDown(event) {
    if (isTyping(event)) {
      return;
    }
    if (this.capturesKeys && /^(Tab|Space|Arrow)/.test(event.code)) {
      event.preventDefault();
    }

    const isShortcut = event.ctrlKey || event.metaKey;
    if (!isShortcut) {
      this.held.add(event.code);
    }
    if (isShortcut || !event.repeat) {
      this.pressed.add(isShortcut ? `Control+${event.key}` : event.code);
    }
  }

  /** @param {PointerEvent} event */
  pointerDown({ pointerId, clientX: x, clientY: y, button, pointerType }) {
    const isTouch = pointerType === 'touch';
    this.hasTouched = isTouch;
    this.pointer = { x, y };
    this.drags.set(pointerId, { from: { x, y }, to: { x, y }, button, isTouch, far: false });
  }

  /** @param {PointerEvent} event */
  pointerMove({ pointerId, clientX: x, clientY: y }) {
    const drag = this.drags.get(pointerId);
    this.pointer = { x, y };

    if (drag) {
      drag.far ||= Math.hypot(x - drag.from.x, y - drag.from.y) > CLICK_PIXELS;
      this.dragged.x += drag.far ? x - drag.to.x : 0;
      this.dragged.y += drag.far ? y - drag.to.y : 0;
      drag.to = { x, y };
    }
  }

  readGamepad() {
    const pad = navigator.getGamepads?.().find(Boolean);
    this.axes = pad?.axes.map((tilt) => (Math.abs(tilt) > DEAD_ZONE ? tilt : 0)) ?? [];

    for (const [index, key] of Object.entries(PAD_KEYS)) {
      const isDown = pad?.buttons[Number(index)]?.pressed ?? false;
      if (isDown && !this.buttons[Number(index)]) {
        this.pressed.add(key);
        this.held.add(key);
      } else if (!isDown && this.buttons[Number(index)]) {
        this.held.delete(key);
      }
      this.buttons[Number(index)] = isDown;
    }
  }

  /** Forgets what has been acted on. */
  endFrame() {
    this.pressed.clear();
    this.ended = [];
    this.dragged = { x: 0, y: 0 };
    this.wheel = 0;
  }

  /** @param {string[]} codes */
  has(...codes) {
    return codes.some((code) => this.held.has(code) || this.pressed.has(code));
  }

  /** @param {boolean} isLeft The finger on that half of the screen. */
  touch(isLeft) {
    return [...this.drags.values()].find(({ isTouch, from }) => {
      return isTouch && from.x < innerWidth / 2 === isLeft;
    });
  }

  /** @param {number} side 0 for the left stick, and 1 for the right. Gives right and up. */
  stick(side) {
    const finger = this.touch(side === 0);
    return finger ? tiltOf(finger) : [this.axes[2 * side] ?? 0, -(this.axes[2 * side + 1] ?? 0)];
  }

  /** The keys and the left stick together. */
  get move() {
    const [x, y] = this.stick(0);
    const right = Number(this.has('KeyD', 'ArrowRight')) - Number(this.has('KeyA', 'ArrowLeft'));
    const up = Number(this.has('KeyW', 'ArrowUp')) - Number(this.has('KeyS', 'ArrowDown'));
    return [right || x, up || y];
  }

  get fires() {
    const isClick = (/** @type {Drag} */ drag) => drag.button === 0 && !drag.isTouch;
    return (
      [...this.drags.values(), ...this.ended].some(isClick) ||
      this.has('Fire') ||
      !!this.touch(false)
    );
  }

  /** @param {number} button Gives a press and release in one place, since the last frame. */
  click(button) {
    return this.ended.find((drag) => drag.button === button && !drag.far);
  }
}
