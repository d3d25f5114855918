// What the screens share: the way to the game, what it last said of the player, and the message.

import { Input } from './input.js';
import { Scene } from './scene.js';

/** @import { Child } from '../../../net/inspect/page/dom.js' */
/** @import { Menu, Profile, Reply, Request } from './types.js' */

/**
 * @typedef {import('../../../net/inspect/page/renderer.js').Picture} Picture
 *
 * @typedef {object} Screen
 * @property {() => Request | null} request Reads the input, and says what to ask for this frame.
 * @property {(reply: Reply | null, seconds: number) => Picture} update
 * @property {() => Child[]} view
 */

export class App {
  /** @type {Profile} */
  profile = { name: '', avatar: 0, frame: 0, banner: 0, bays: [] };

  /** @type {Menu} */
  menu = { folder: '', game: '', address: '', inBattle: false, games: {}, kinds: {}, stock: [] };

  /** @type {Screen | null} */
  screen = null;

  /** @type {(name: 'menu' | 'garage' | 'forge' | 'battle') => void} */
  go = () => {};

  message = '';

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {(request: Request, file?: Uint8Array) => Promise<Reply>} engine
   */
  constructor(canvas, engine) {
    this.scene = new Scene(canvas);
    this.input = new Input(canvas);
    this.engine = engine;
  }

  /** The bay of the machine to fight in, or -1 for the mission's own. */
  get bay() {
    const bay = Number(sessionStorage.bay ?? -1);
    return this.profile.bays[bay]?.name ? bay : -1;
  }

  set bay(bay) {
    sessionStorage.bay = bay;
  }

  /** @type {(request: Request, file?: Uint8Array) => Promise<Reply>} An error is also shown. */
  async ask(request, file) {
    const reply = await this.engine(request, file);

    this.scene.learn(reply);
    this.profile = reply.profile ?? this.profile;
    this.menu = reply.menu ?? this.menu;
    this.message = reply.error ?? this.message;
    return reply;
  }

  /** @param {Request} request To start or to join. A tab keeps its secret, and so its seat. */
  async fight(request) {
    const secret = JSON.parse(sessionStorage.secret ?? '[]');
    const reply = await this.ask({ ...request, bay: this.bay, secret });

    if (!reply.error) {
      sessionStorage.secret = JSON.stringify(reply.secret);
      sessionStorage.battle = JSON.stringify({ ...request, password: undefined });
      this.go('battle');
    }
  }
}
