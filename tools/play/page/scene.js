// Keeps the meshes that the game has sent, and gives each frame to the viewer's renderer.

import { Camera } from '../../../net/inspect/page/camera.js';
import { Ground, meshOf } from '../../../net/inspect/page/ground.js';
import { SHAPES, VERTEX_BYTES } from '../../../net/inspect/page/model.js';
import { Renderer } from '../../../net/inspect/page/renderer.js';

/** @import { Look } from '../../../net/inspect/page/ground.js' */
/** @import { Model } from '../../../net/inspect/page/model.js' */
/** @import { Picture } from '../../../net/inspect/page/renderer.js' */
/** @import { Reply } from './types.js' */

/** @type {Look} */
export const DESERT = {
  sky: [232, 216, 194],
  zenith: [92, 146, 206],
  outside: 0.88,
  plain: [184, 146, 104],
  valley: [184, 146, 104],
  summit: [216, 184, 134],
  rock: [158, 104, 76],
};

const THING_FLOATS = 15;
const SHADOWLESS = 2; // The first shapes of picture.h.
const EVERYWHERE = [-1e9, -1e9, 1e9, 1e9];

const RING = meshOf((quad) => {
  /** @type {(step: number, radius: number) => number[]} */
  const at = (step, radius) =>
    [Math.cos, Math.sin].map((of) => of((step * Math.PI) / 16) * radius).concat(0);

  for (let step = 0; step < 32; step++) {
    quad([at(step, 0.9), at(step, 1), at(step + 1, 1), at(step + 1, 0.9)], [255, 255, 255]);
  }
}).map((byte, at) => (at % VERTEX_BYTES === VERTEX_BYTES - 1 ? 1 : byte)); // It takes a tint.

/** @param {Model} model */
const meshFor = (model) => model.mesh(model.living());

/** @type {(parts: Uint8Array[]) => Uint8Array} */
function joined(parts) {
  const whole = new Uint8Array(parts.reduce((size, part) => size + part.length, 0));
  parts.reduce((at, part) => (whole.set(part, at), at + part.length), 0);
  return whole;
}

export class Scene {
  camera = new Camera();

  /** @type {Uint8Array[]} By shape. */
  meshes = [
    meshFor(SHAPES.marker),
    RING,
    ...[SHAPES.marker, SHAPES.unit, SHAPES.box, SHAPES.gem].map(meshFor),
  ];

  /** @type {Uint8Array[][]} By shape and chunk. */
  chunks = [];

  /** @type {Ground | null} */
  ground = null;

  /** @type {Picture['fog']} */
  fog = null;

  /** @type {Renderer | null} Null while the browser has taken the context away. */
  renderer = null;

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    const gl = canvas.getContext('webgl2');
    if (!gl) {
      throw new Error('The game needs WebGL 2, which this browser lacks or has switched off.');
    }

    this.canvas = canvas;
    this.renderer = new Renderer(gl);
    canvas.addEventListener('webglcontextrestored', () => (this.renderer = new Renderer(gl)));
    canvas.addEventListener('webglcontextlost', (event) => {
      event.preventDefault();
      this.renderer = null;
    });
  }

  clearGround() {
    this.ground = this.fog = null;
  }

  /** @param {Reply} reply Any reply may bring changes, and none comes twice. */
  learn({ chunks, terrain, fog }) {
    const words = new DataView(chunks.buffer, chunks.byteOffset);
    const changed = new Set();

    for (let at = 0; at < chunks.length;) {
      const [shape, chunk, size] = [0, 4, 8].map((offset) => words.getUint32(at + offset, true));
      (this.chunks[shape] ??= [])[chunk] = chunks.slice(at + 12, (at += 12 + size));
      changed.add(shape);
    }
    changed.forEach((shape) => (this.meshes[shape] = joined(this.chunks[shape])));

    if (terrain !== undefined) {
      this.ground = terrain && new Ground(terrain, DESERT);
    }
    if (fog && this.ground) {
      this.fog = this.ground.fog(fog[1]);
    }
  }

  /** @type {(things: Float32Array, look: Look, bounds?: number) => Picture} */
  compose(things, look, bounds = 0) {
    const { ground } = this;

    /** @type {Picture} */
    const picture = {
      solids: new Map(),
      marks: new Map(),
      look,
      level: ground?.lowest ?? 0,
      field: ground?.field ?? (bounds ? [-bounds, -bounds, bounds, bounds] : EVERYWHERE),
      fog: this.fog,
    };
    if (ground) {
      const [x, y] = ground.field;
      picture.solids.set(ground.mesh, [x, y, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 0]);
    }

    for (let at = 0; at < things.length; at += THING_FLOATS) {
      const batches = things[at] < SHADOWLESS ? picture.marks : picture.solids;
      const mesh = this.meshes[things[at]];
      const instances = batches.get(mesh) ?? [];

      for (let part = 1; mesh && part < THING_FLOATS; part++) {
        instances.push(things[at + part]);
      }
      if (mesh) {
        batches.set(mesh, instances);
      }
    }
    return picture;
  }

  /** @param {Picture} picture */
  draw(picture) {
    const { canvas } = this;
    const density = Math.min(devicePixelRatio, 2);
    const [width, height] = [innerWidth, innerHeight].map((side) => Math.round(side * density));

    if (canvas.width !== width || canvas.height !== height) {
      [canvas.width, canvas.height] = [width, height];
    }
    this.renderer?.draw(picture, this.camera);
  }
}
