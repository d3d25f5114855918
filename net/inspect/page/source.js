// The two places that views come from: the inspector's server, and an exported page's own data.

/** @import { Entity, Parameters, Scene, Source, Systems, Time } from './types.js' */

/** @implements {Source} */
export class ServerSource {
  exported = false;

  /**
   * @param {string} names
   * @param {Parameters} parameters
   * @param {RequestInit} request
   */
  async ask(names, parameters, request) {
    const token = new URLSearchParams(location.hash.slice(1)).get('token');
    if (!token) {
      throw new Error('This address has no token. Open the whole address that was printed.');
    }

    const query = new URLSearchParams(/** @type {Record<string, string>} */ (parameters));
    const headers = { Authorization: `Bearer ${token}` };
    const response = await fetch(`api/${names}?${query}`, { ...request, headers }).catch(() => {
      throw new Error('The game is not answering. It may have ended, or be in a debugger.');
    });

    if (response.status === 401) {
      throw new Error('This token is from another run. Open the address that was printed last.');
    }
    if (!response.ok) {
      throw new Error(await response.text());
    }
    return response.json();
  }

  /** @type {Source['get']} */
  get(names, parameters = {}) {
    return this.ask(names.join(','), parameters, {});
  }

  /** @type {Source['post']} */
  async post(name, parameters = {}, body = '') {
    return (await this.ask(name, parameters, { method: 'POST', body }))[name];
  }
}

/** One view through the frames of an export. net/inspect/export.c gives the format. */
class Track {
  /** @param {(number | string | (number | string)[])[]} entries */
  constructor(entries) {
    this.entries = entries;
    this.next = 0;
    this.pieces = ['null'];
    this.value = /** @type {any} */ (null);
  }

  /** @param {number} frame */
  at(frame) {
    const before = this.next;
    if (this.next > 0 && Number(this.entries[this.next - 2]) > frame) {
      this.next = 0;
      this.pieces = ['null'];
    }

    for (; Number(this.entries[this.next]) <= frame; this.next += 2) {
      const change = this.entries[this.next + 1];
      if (Array.isArray(change)) {
        for (let i = 0, at = 0; i < change.length; i += 2, at++) {
          at += Number(change[i]);
          this.pieces[at] = String(change[i + 1]);
        }
      } else {
        this.pieces = String(change).split(',');
      }
    }

    if (this.next !== before) {
      this.value = JSON.parse(this.pieces.join(','));
    }
    return this.value;
  }
}

/** @implements {Source} */
export class ExportedSource {
  exported = true;
  frame = 0;
  paused = true;
  speed = 100;
  playedTo = 0; // In ticks, and between frames too.
  playedAt = 0;

  /** @param {string} json */
  constructor(json) {
    const data = JSON.parse(json);

    /** @type {number[]} */
    this.ticks = data.ticks;
    this.tracks = new Map(Object.keys(data.tracks).map((k) => [k, new Track(data.tracks[k])]));
  }

  /** @param {string} key */
  read(key) {
    return this.tracks.get(key)?.at(this.frame) ?? null;
  }

  /** @param {number} tick */
  show(tick) {
    const after = this.ticks.findIndex((other) => other > tick);
    this.frame = after < 0 ? this.ticks.length - 1 : Math.max(after - 1, 0);
  }

  play() {
    const now = performance.now();
    if (!this.paused) {
      const seconds = Math.min(now - this.playedAt, 500) / 1000;
      this.playedTo += (seconds * this.read('time').rate * this.speed) / 100;
      this.show(this.playedTo);
      this.paused = this.frame === this.ticks.length - 1;
    }
    this.playedAt = now;
  }

  /** @returns {Time} */
  time() {
    return { ...this.read('time'), paused: this.paused, speed: this.speed, live: false, edits: [] };
  }

  /** @param {Parameters} parameters */
  search({ q = '', limit }) {
    const words = String(q).toLowerCase().split(' ');
    const keys = [...this.tracks.keys()].filter((key) => key.startsWith('entity/'));

    // Blocks are not exported, so a machine stands for its group.
    /** @type {Scene | null} */
    const scene = this.read('scene');
    const groups = new Map(scene?.bodies.map(({ id, group }) => [id, group]));

    /** @type {Entity[]} */
    const entities = keys.map((key) => this.read(key)).filter(Boolean);
    const found = entities.filter(({ id, name, group, components }) => {
      const text = [name, ...components].join(' ').toLowerCase();
      const exact = [id, id.split(':')[0], `group:${group}`, `group:${groups.get(id)}`];
      return words.every((word) => text.includes(word) || exact.includes(word));
    });
    return { found: found.slice(0, Number(limit)), total: found.length };
  }

  /** @returns {Systems} */
  systems() {
    const ticks = [];
    for (let frame = Math.max(this.frame - 119, 0); frame <= this.frame; frame++) {
      ticks.push(...(this.tracks.get('systems')?.at(frame).ticks ?? []));
    }
    return { names: this.read('systems').names, ticks };
  }

  /**
   * @param {string} name
   * @param {Parameters} parameters
   */
  view(name, parameters) {
    if (name === 'time' || name === 'search' || name === 'systems') {
      return this[name](parameters);
    }

    const asset = this.tracks.get(`${name}/${parameters.asset}`);
    return asset?.at(Infinity) ?? this.read(`${name}/${parameters.id}`) ?? this.read(name);
  }

  /** @type {Source['get']} */
  async get(names, parameters = {}) {
    this.play();
    return Object.fromEntries(names.map((name) => [name, this.view(name, parameters)]));
  }

  /** @type {Source['post']} */
  async post(name, { tick, step, back, speed, paused } = {}) {
    if (name !== 'control') {
      return { error: 'An exported page cannot be changed.' };
    }

    this.play();
    if ((tick ?? step ?? back) !== undefined) {
      const frame = Math.max(this.frame + Number(step ?? 0) - Number(back ?? 0), 0);
      this.show(Number(tick ?? this.ticks[frame] ?? Infinity));
      this.paused = true;
    }

    this.speed = Number(speed ?? this.speed);
    this.paused = paused === undefined ? this.paused : paused === 1;
    this.playedTo = this.ticks[this.frame];
    return this.time();
  }
}
