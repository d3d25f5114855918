// Turns the scene view into a picture for the renderer, and finds what a click points at.

import { Ground, NIGHT } from './ground.js';
import {
  NO_TURN,
  add,
  crossBox,
  inverse,
  normalise,
  numbersOf,
  rotate,
  scale,
  turnTowards,
} from './maths.js';
import { Model, SHAPES } from './model.js';
import { ACTIVE } from './objectives.js';
import { teamColour } from './widgets.js';

/** @import { Vector } from './maths.js' */
/** @import { Picture } from './renderer.js' */
/** @import { Session } from './session.js' */
/** @import { Body } from './types.js' */

/**
 * @typedef {{model: Model, alive: string, living: Uint8Array, mesh: Uint8Array}} Form
 * @typedef {{body: Body, form: Form, centre: Vector, turn: Vector, half: Vector}} Actor
 * @typedef {{team: number, paths: boolean, physics: boolean, pixel: number}} Options
 */

const ACCENT = '#f5b14c';
const GROUND = '#2e343f';
const GEM = '#5fe3b3';
const CONTACT = '#ff3df0';
const WHEEL = '#3dfff0';
const TRACER = '#ffe9b0';
const EVERYWHERE = [-1e9, -1e9, 1e9, 1e9];
const REMESH_MS = 8; // A frame's allowance. Machines that miss it are a frame or two late.

/** @type {(model: Model, alive?: string) => Form} */
function formOf(model, alive = '') {
  const living = model.living(alive);
  return { model, alive, living, mesh: model.mesh(living) };
}

/** @type {(whole: Model, body: Body) => Form} A fragment has a model of its own size. */
function remainsOf(whole, { alive = '', low, high }) {
  return low && high
    ? { ...formOf(whole.crop(whole.living(alive), low, high)), alive }
    : formOf(whole, alive);
}

/** @type {(rgb: number, glow: number) => number[]} */
function tintOf(rgb, glow) {
  return [(rgb >> 16) / 255, ((rgb >> 8) & 255) / 255, (rgb & 255) / 255, glow];
}

/** @type {(colour: string, glow?: number) => number[]} */
function tint(colour, glow = 0) {
  return tintOf(parseInt(colour.slice(1), 16), glow);
}

/** @type {(colour: string, strength: number) => number[]} A glow that fades into the ground. */
function faint(colour, strength) {
  return add(scale(tint(GROUND, 1), 1 - strength), tint(colour, 1), strength);
}

/** @type {(batches: Picture['solids'], mesh: Uint8Array, ...parts: number[][]) => void} */
function place(batches, mesh, ...parts) {
  const instances = batches.get(mesh) ?? [];
  batches.set(mesh, instances);
  parts.forEach((part) => instances.push(...part));
}

/** @param {Body} body One that its game never turns faces the way that it is going. */
function turnOf({ turn, path, at }) {
  const [x, y] = numbersOf(path);
  if (turn?.slice(0, 3).some(Boolean)) {
    return normalise(turn);
  }
  return path ? turnTowards(normalise([x - at[0], y - at[1], 0])) : NO_TURN;
}

export class Stage {
  /** @type {Actor[]} */
  actors = [];

  /** @type {Map<string, Form | null>} By blueprint. Machines that have lost nothing share these. */
  intact = new Map();

  /** @type {Map<string, Form & {whole: Model, made: number}>} By machine or fragment. */
  damaged = new Map();

  /** @type {Ground | null} */
  ground = null;

  shapes = new Map(Object.entries(SHAPES).map(([name, model]) => [name, formOf(model)]));
  cube = formOf(SHAPES.marker);
  bar = formOf(SHAPES.marker).mesh;
  loading = false;
  behind = false; // Some meshes wait for the next frame.

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
  }

  /** @param {string} asset */
  blueprint(asset) {
    const blueprint = !this.intact.has(asset) && this.session.asset('blueprint', asset);
    if (blueprint) {
      const model = Model.fromBlueprint(blueprint);
      this.intact.set(asset, model && formOf(model));
    }

    this.loading ||= !this.intact.has(asset);
    return this.intact.get(asset);
  }

  /** @param {Body[]} bodies Remakes the meshes of machines that have changed, the oldest first. */
  remesh(bodies) {
    const hurt = bodies.filter((body) => body.model && body.alive);
    const ids = new Set(hurt.map((body) => body.id));
    this.damaged = new Map([...this.damaged].filter(([id]) => ids.has(id)));

    /** @param {Body} body */
    const madeAt = (body) => this.damaged.get(body.id)?.made ?? 0;
    const start = performance.now();

    for (const body of hurt.sort((first, second) => madeAt(first) - madeAt(second))) {
      const model = this.blueprint(body.model ?? '')?.model;
      const known = this.damaged.get(body.id);
      if (!model || (known?.whole === model && known.alive === body.alive)) {
        continue;
      }

      if (performance.now() - start > REMESH_MS && !this.session.views.time?.paused) {
        this.behind = true;
        this.session.redraw();
        return;
      }
      this.damaged.set(body.id, {
        ...remainsOf(model, body),
        whole: model,
        made: performance.now(),
      });
    }
  }

  /**
   * @param {Body} body
   * @param {number} pixel
   * @returns {Actor}
   */
  actor(body, pixel) {
    const turn = turnOf(body);
    const intact = body.model && !body.low && this.blueprint(body.model);
    const machine = this.damaged.get(body.id) ?? intact;
    const form = machine || (this.shapes.get(body.shape ?? '') ?? this.cube);

    const least = body.size ? 0 : Math.max(0.35, pixel * 2.5);
    const half = machine
      ? scale(machine.model.size, (body.block ?? 1) / 2)
      : (body.size ?? [least, least, least]);

    // A box or a fragment is placed by its middle, and everything else by its foot.
    const rise = rotate(turn, [0, 0, body.shape === 'box' || body.low ? 0 : half[2]]);
    return { body, form, turn, half, centre: add(this.placeFor(body, body.at), rise) };
  }

  /**
   * @param {Picture} picture
   * @param {Vector[]} points
   * @param {number} width
   * @param {number[]} colour
   */
  line(picture, points, width, colour) {
    for (let at = 1; at < points.length; at++) {
      const along = add(points[at], points[at - 1], -1);
      const half = [Math.hypot(...along) / 2, width / 2, width / 2];
      const centre = add(points[at - 1], along, 0.5);
      place(picture.marks, this.bar, centre, turnTowards(normalise(along)), half, colour);
    }
  }

  /** @type {(x: number, y: number, z: number) => Vector} Keeps a point from lying under a hill. */
  onGround(x, y, z) {
    return [x, y, Math.max(z, this.ground?.heightAt(x, y) ?? z)];
  }

  /**
   * A game that ignores z leaves its entities at the z of the terrain's origin, so those and their
   * shots are lifted onto the hills. Anything else is drawn where it is.
   * @param {Body} body
   * @param {Vector} point
   */
  placeFor(body, [x, y, z]) {
    const { ground } = this;
    const level = body.at[2];
    return [x, y, level === ground?.terrain.origin[2] ? z - level + ground.heightAt(x, y) : z];
  }

  /** @type {(picture: Picture, at: Vector, radius: number, width: number, colour: number[]) => void} */
  ring(picture, [x, y, z], radius, width, colour) {
    const points = Array.from({ length: 41 }, (_, at) => {
      const angle = (at * Math.PI) / 20;
      return [x + radius * Math.cos(angle), y + radius * Math.sin(angle), z];
    });
    this.line(picture, points, width, colour);
  }

  /** @type {(picture: Picture, actor: Actor, margin: number, width: number, colour: number[]) => void} */
  encircle(picture, { centre, half }, margin, width, colour) {
    const foot = [centre[0], centre[1], Math.max(centre[2] - half[2], picture.level)];
    this.ring(picture, foot, Math.hypot(half[0], half[1]) + margin, width, colour);
  }

  /** @type {(picture: Picture, actor: Actor, options: Options) => void} */
  drawActor(picture, actor, { paths, pixel }) {
    const { body, form, centre, turn, half } = actor;
    const chosen = body.id === this.session.selected;
    const colour = body.shape === 'gem' && !body.team ? GEM : teamColour(body.team);
    const glow = body.health === 0 ? -0.55 : body.shape === 'gem' ? 0.25 : 0;
    place(picture.solids, form.mesh, centre, turn, half, tint(colour, glow));

    if (chosen || (body.model && !body.low && body.health !== 0)) {
      this.encircle(
        picture,
        actor,
        0,
        pixel * (chosen ? 2 : 1.5),
        chosen ? tint('#ffffff', 1) : faint(colour, 0.4),
      );
    }

    const path = paths || chosen ? numbersOf(body.path) : [];
    const level = this.ground?.lowest ?? body.at[2];
    const points = [this.onGround(body.at[0], body.at[1], body.at[2])];
    for (let at = 0; at < path.length; at += 2) {
      points.push(this.onGround(path[at], path[at + 1], level));
    }
    this.line(picture, points, pixel * (chosen ? 3 : 1.5), faint(colour, chosen ? 1 : 0.5));

    const shot = numbersOf(body.shot);
    if (shot.length > 0) {
      const [from, to] = [0, 3].map((at) => this.placeFor(body, shot.slice(at, at + 3)));
      this.line(picture, [from, to], pixel * 1.5, tint(TRACER, 1));
      place(
        picture.marks,
        this.bar,
        to,
        NO_TURN,
        [3, 3, 3].map((n) => n * pixel),
        tint(ACCENT, 1),
      );
    }
  }

  /** @type {(picture: Picture, pixel: number) => void} */
  drawObjectives(picture, pixel) {
    const colour = tint(ACCENT, 1);

    for (const { state, target, route } of this.session.views.objectives ?? []) {
      const actor = state === ACTIVE && this.actors.find(({ body }) => body.id === target);
      if (!actor) {
        continue;
      }

      const numbers = numbersOf(route);
      const points = [];
      for (let at = 0; at < numbers.length; at += 4) {
        points.push(this.onGround(numbers[at], numbers[at + 1], numbers[at + 2]));
        this.ring(picture, points[at / 4], numbers[at + 3], pixel * 1.5, colour);
      }
      this.line(picture, points, pixel * 1.5, colour);
      this.encircle(picture, actor, pixel * 7, pixel * 2, colour);
    }
  }

  /** @type {(picture: Picture, pixel: number) => void} */
  drawPhysics(picture, pixel) {
    for (const body of this.session.views.physics ?? []) {
      const [contacts, wheels] = [body.contacts, body.wheels].map(numbersOf);

      for (let at = 0; at < contacts.length; at += 6) {
        const point = contacts.slice(at, at + 3);
        const tip = add(point, contacts.slice(at + 3, at + 6), pixel * 40);
        this.line(picture, [point, tip], pixel * 3, tint(CONTACT, 1));
      }
      for (let at = 0; at < wheels.length; at += 6) {
        const ends = [wheels.slice(at, at + 3), wheels.slice(at + 3, at + 6)];
        this.line(picture, ends, pixel * 4, tint(WHEEL, 1));
      }
    }
  }

  /** @param {Picture} picture */
  drawDebris(picture) {
    const numbers = numbersOf(this.session.views.scene?.debris);

    for (let at = 0; at < numbers.length; at += 5) {
      const [x, y, z, size, rgb] = numbers.slice(at, at + 5);
      const tumble = normalise([
        Math.sin(x / size / 3),
        Math.sin(y / size / 3),
        Math.sin(z / size / 3),
        1,
      ]);
      const half = [size / 2, size / 2, size / 2];
      place(picture.solids, this.cube.mesh, this.onGround(x, y, z), tumble, half, tintOf(rgb, 0.2));
    }
  }

  /** @param {Options} options */
  compose(options) {
    const { scene, terrain, fog } = this.session.views;
    const ground = (this.ground = terrain
      ? this.ground?.shows(terrain)
        ? this.ground
        : new Ground(terrain)
      : null);
    const sight = fog?.[options.team];
    const unseen = sight ? 1 << (options.team - 1) : 0;
    const bodies = (scene?.bodies ?? []).filter((body) => !((body.hidden ?? 0) & unseen));

    this.loading = !scene;
    this.behind = false;
    this.remesh(bodies);
    this.actors = bodies.map((body) => this.actor(body, options.pixel));

    /** @type {Picture} */
    const picture = {
      solids: new Map(),
      marks: new Map(),
      look: NIGHT,
      level: ground?.lowest ?? bodies.reduce((low, body) => Math.min(low, body.at[2]), 0),
      field: ground?.field ?? EVERYWHERE,
      fog: ground && sight ? ground.fog(sight) : null,
    };

    if (ground) {
      const corner = [ground.field[0], ground.field[1], 0];
      place(picture.solids, ground.mesh, corner, NO_TURN, [1, 1, 1], tint('#ffffff'));
    }
    this.actors.forEach((actor) => this.drawActor(picture, actor, options));
    for (const streak of (scene?.shells ?? []).map(({ shot }) => numbersOf(shot))) {
      const ends = streak.length > 0 ? [streak.slice(0, 3), streak.slice(3)] : [];
      this.line(picture, ends, options.pixel * 3, tint(ACCENT, 1));
    }
    this.drawObjectives(picture, options.pixel);
    this.drawDebris(picture);
    if (options.physics) {
      this.drawPhysics(picture, options.pixel);
    }
    return picture;
  }

  /**
   * Gives how far along the ray it meets the actor: a machine only where it still has blocks.
   * @param {Actor} actor
   * @param {{origin: Vector, direction: Vector}} ray
   */
  meets({ body, form, centre, turn, half }, ray) {
    const origin = rotate(inverse(turn), add(ray.origin, centre, -1));
    const direction = rotate(inverse(turn), ray.direction);
    const [enters, leaves] = crossBox(origin, direction, half) ?? [Infinity, 0];
    if (!body.model) {
      return enters;
    }

    const block = (2 * half[0]) / form.model.size[0];
    for (let along = enters; along < leaves; along += block / 4) {
      const [x, y, z] = scale(add(add(origin, half), direction, along), 1 / block).map(Math.floor);
      if (form.living[form.model.blockAt(x, y, z)]) {
        return along;
      }
    }
    return Infinity;
  }

  /** @param {{origin: Vector, direction: Vector}} ray */
  pick(ray) {
    const hits = this.actors.map((actor) => ({ id: actor.body.id, along: this.meets(actor, ray) }));
    return hits.filter(({ along }) => along < Infinity).sort((a, b) => a.along - b.along)[0]?.id;
  }
}
