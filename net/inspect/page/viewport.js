// The 3D view: its canvases, the mouse and keys that move the camera, and the labels over it.

import { Camera } from './camera.js';
import { h, valueOf } from './dom.js';
import { paintLabels } from './labels.js';
import { add, rotate } from './maths.js';
import { objectivesCard } from './objectives.js';
import { Renderer } from './renderer.js';
import { Stage } from './stage.js';
import { empty, iconButton } from './widgets.js';

/** @import { Session } from './session.js' */
/** @import { Actor } from './stage.js' */

const CLICK_SLOP = 5; // Pixels that the pointer may move in a click, or miss a small thing by.
const GLIDE = 0.15; // The share of the way that the camera goes in a frame.
const MOST_FRAMED_POINTS = 50_000;
const CROWD = 80; // With more bodies than this, paths start hidden.

/** @param {Actor} actor */
function cornersOf({ centre, turn, half }) {
  return [0, 1, 2, 3, 4, 5, 6, 7].map((corner) => {
    const offset = half.map((side, axis) => (corner & (1 << axis) ? side : -side));
    return add(centre, rotate(turn, offset));
  });
}

export class Viewport {
  camera = new Camera();

  /** @type {Renderer | null | undefined} Null when the browser has no WebGL 2. */
  renderer = undefined;

  /** @type {boolean | undefined} */
  paths = undefined;
  labels = true;
  physics = false;
  team = 0;
  following = '';

  /** @type {number[][] | null} What the camera keeps in view, or null once it is moved by hand. */
  framed = [];
  dragged = 0;
  painted = '';

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    this.stage = new Stage(session);
  }

  wanted() {
    return [
      'scene',
      'objectives',
      ...(this.team ? ['fog'] : []),
      ...(this.physics ? ['physics'] : []),
    ];
  }

  /** Bare places, such as spawn points, count only when little else does. */
  pointsOfInterest() {
    const { actors } = this.stage;
    const living = actors.filter(({ body }) => body.health !== undefined);
    return (living.length > 1 ? living : actors).flatMap(cornersOf);
  }

  frameAll() {
    const points = this.pointsOfInterest();
    if (points.length > 0) {
      this.following = '';
      this.framed = points;
      this.camera.frame(points);
      this.session.redraw();
    }
  }

  /** Until the camera is moved by hand, it backs away from whatever would leave the picture. */
  keepInView() {
    const { camera, framed } = this;
    if (!framed || this.stage.loading) {
      return;
    }

    if (framed.length === 0) {
      this.frameAll();
      this.paths ??= this.framed?.length ? this.stage.actors.length < CROWD : undefined;
      return;
    }

    const project = camera.projector();
    const strays = this.pointsOfInterest().filter((point) => {
      const { x, y, depth } = project(point);
      return depth <= 0 || x < 0 || y < 0 || x > camera.width || y > camera.height;
    });

    const { target, distance } = camera;
    if (strays.length > 0) {
      this.framed = [...framed, ...strays].slice(-MOST_FRAMED_POINTS);
      camera.frame(this.framed);

      const share = this.session.views.time?.paused ? 1 : GLIDE;
      camera.target = add(target, add(camera.target, target, -1), share);
      camera.distance = distance + (camera.distance - distance) * share;
      this.session.redraw();
    }
  }

  follow() {
    const actor = this.stage.actors.find(({ body }) => body.id === this.session.selected);
    if (actor) {
      this.following = actor.body.id;
      this.framed = null;
      this.camera.frame(cornersOf(actor));
      this.camera.zoom(2.2);
      this.session.redraw();
    }
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    /** @type {Record<string, (() => unknown) | undefined>} */
    const actions = {
      f: () => this.follow(),
      a: () => this.frameAll(),
      Escape: () => this.session.select(''),
    };
    actions[event.key]?.();
    return !!actions[event.key];
  }

  /** @param {PointerEvent} event */
  drag(event) {
    if (!(/** @type {Element} */ (event.target).hasPointerCapture(event.pointerId))) {
      return;
    }

    this.dragged += Math.hypot(event.movementX, event.movementY);
    this.framed = this.dragged > CLICK_SLOP ? null : this.framed;
    if (event.buttons === 1 && !event.shiftKey) {
      this.camera.orbit(event.movementX, event.movementY);
    } else {
      this.following = '';
      this.camera.pan(event.movementX, event.movementY);
    }
    this.session.redraw();
  }

  /** @param {MouseEvent} event */
  click({ offsetX, offsetY }) {
    if (this.dragged > CLICK_SLOP) {
      return;
    }

    const project = this.camera.projector();
    const near = this.stage.actors.find(({ centre }) => {
      const { x, y, depth } = project(centre);
      return depth > 0 && Math.hypot(x - offsetX, y - offsetY) < 2 * CLICK_SLOP;
    });
    this.session.select(this.stage.pick(this.camera.ray(offsetX, offsetY)) ?? near?.body.id ?? '');
  }

  tools() {
    const { session } = this;
    const teams = new Set(session.views.scene?.bodies.map((body) => body.team ?? 0));
    const options = [...teams.add(this.team)].filter((team) => team > 0 && team <= 8).sort();

    const fog = {
      'aria-label': 'Fog of war',
      value: this.team,
      onchange: (/** @type {Event} */ event) => {
        this.team = Number(valueOf(event));
        session.refresh();
      },
    };

    /** @param {'paths' | 'labels' | 'physics'} name */
    const toggle = (name) => () => {
      this[name] = !this[name];
      session.refresh();
    };

    return h(
      'div.float.tools',
      null,
      session.views.terrain &&
        session.offers('fog') &&
        h(
          'select',
          fog,
          h('option', { value: 0 }, 'No fog'),
          options.map((value) => h('option', { value }, `As team ${value} sees it`)),
        ),
      iconButton('path', 'Show all paths', toggle('paths'), { pressed: !!this.paths }),
      session.offers('physics') &&
        !session.source.exported &&
        iconButton('wheel', 'Show contacts and wheel rays', toggle('physics'), {
          pressed: this.physics,
        }),
      iconButton('label', 'Show names and health', toggle('labels'), { pressed: this.labels }),
      iconButton('frame', 'Frame everything', () => this.frameAll(), { keys: 'A' }),
    );
  }

  view() {
    const { scene } = this.session.views;
    const overlay = h('canvas.overlay', {
      role: 'img',
      'aria-label': 'The world',
      onpointerdown: (/** @type {PointerEvent} */ event) => {
        this.dragged = 0;
        /** @type {Element} */ (event.target).setPointerCapture(event.pointerId);
      },
      onpointermove: (/** @type {PointerEvent} */ event) => this.drag(event),
      onclick: (/** @type {MouseEvent} */ event) => this.click(event),
      ondblclick: () => this.follow(),
      oncontextmenu: () => false,
      onwheel: (/** @type {WheelEvent} */ event) => {
        event.preventDefault();
        this.framed = null;
        this.camera.zoom(Math.exp(event.deltaY * (event.deltaMode ? 0.04 : 0.0012)));
        this.session.redraw();
      },
    });

    return h(
      'section.viewport',
      null,
      h('canvas.scene'),
      overlay,
      this.renderer === null
        ? empty('No 3D view', 'This browser has no WebGL 2. Everything else works.')
        : scene?.bodies.length === 0 && empty('Nothing to draw', 'No entity has a position.'),
      objectivesCard(this.session),
      this.tools(),
      h(
        'p.keys',
        null,
        'Drag to orbit · right-drag to pan · scroll to zoom · double-click to follow',
      ),
    );
  }

  /** @param {HTMLCanvasElement} canvas */
  startRenderer(canvas) {
    const start = () => {
      const gl = canvas.getContext('webgl2', { alpha: false });
      this.renderer = gl && new Renderer(gl);
      this.painted = '';
      this.session.redraw();
    };

    canvas.addEventListener('webglcontextlost', (event) => event.preventDefault());
    canvas.addEventListener('webglcontextrestored', start);
    start();
  }

  /** True if the picture would differ from the last, so that a paused world costs nothing. */
  isOutdated() {
    const { views, selected, assets } = this.session;
    const { camera, paths, labels, team, following } = this;
    const arrived = [...assets.values()].filter(Boolean).length;
    const state = JSON.stringify([camera, paths, labels, team, following, selected, arrived]);

    const outdated = state !== this.painted || views.scene !== this.scene || this.stage.behind;
    this.painted = state;
    this.scene = views.scene;
    return outdated;
  }

  paint() {
    const { camera, stage } = this;
    const { selected } = this.session;
    const [canvas, overlay] = /** @type {NodeListOf<HTMLCanvasElement>} */ (
      document.querySelectorAll('.viewport canvas')
    );
    if (this.renderer === undefined) {
      this.startRenderer(canvas);
    }

    camera.width = Math.max(canvas.clientWidth, 1);
    camera.height = Math.max(canvas.clientHeight, 1);
    if (!this.renderer || !this.isOutdated()) {
      return;
    }

    const picture = stage.compose({
      team: this.team,
      paths: !!this.paths,
      physics: this.physics,
      pixel: camera.pixel,
    });
    this.keepInView();
    const followed = stage.actors.find(({ body }) => body.id === this.following);
    camera.target = followed?.centre ?? camera.target;

    const [width, height] = [camera.width, camera.height].map((n) =>
      Math.round(n * devicePixelRatio),
    );
    if (canvas.width !== width || canvas.height !== height) {
      [canvas, overlay].forEach((each) => Object.assign(each, { width, height }));
    }
    this.renderer.draw(picture, camera);
    paintLabels(
      overlay,
      camera,
      stage.actors.filter(({ body }) => this.labels || body.id === selected),
      selected,
    );
  }
}
