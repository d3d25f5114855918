// The first screen: who the player is, what they play, and in which machine.

import { h, valueOf } from '../../../net/inspect/page/dom.js';
import { DESERT } from './scene.js';
import { LOOKS, button, capitalised, nameplate, toggle } from './widgets.js';

/** @import { App, Picture } from './app.js' */
/** @import { Reply } from './types.js' */

export class MenuScreen {
  password = '';

  /** @param {App} app */
  constructor(app) {
    this.app = app;
    this.game = app.menu.game || sessionStorage.game || 'clash';
    this.address = sessionStorage.address ?? app.menu.address;
    Object.assign(app.scene.camera, { pitch: 0.3, focalLength: 2.4, leastReach: 0 });
    this.choose(app.bay);
  }

  /** @param {number} bay */
  choose(bay) {
    this.app.bay = bay;
    if (bay >= 0) {
      this.app.ask({ do: 'garage', act: 'open', bay });
    }
  }

  request() {
    return this.app.bay >= 0 ? { do: 'garage' } : { do: 'showroom' };
  }

  /** @type {(reply: Reply | null, seconds: number) => Picture} */
  update(reply, seconds) {
    const { scene } = this.app;
    const { camera } = scene;
    const length = Math.max(...(reply?.garage?.size ?? [52]));

    camera.yaw += seconds * 0.2;
    camera.distance = length * 2.3;
    camera.target = [0, 0, length * 0.12];
    camera.pan(Math.min(camera.width * 0.2, 260), 0);
    return scene.compose(reply?.things ?? new Float32Array(), DESERT);
  }

  identity() {
    const { app } = this;
    const oninput = (/** @type {Event} */ event) =>
      app.ask({ do: 'profile', name: valueOf(event) });
    const cycles = /** @type {(keyof LOOKS)[]} */ (Object.keys(LOOKS)).map((look) => {
      const next = (app.profile[look] + 1) % LOOKS[look];
      return button(capitalised(look), () => app.ask({ do: 'profile', [look]: next }));
    });

    const name = h('input', {
      type: 'text',
      'aria-label': 'Name',
      maxlength: 31,
      value: app.profile.name,
      oninput,
    });
    return [nameplate(app.profile), h('div.row', null, name, cycles)];
  }

  missions() {
    const { game, games } = this.app.menu;
    const all = game && !games[game] ? { [game]: 'the scene that you named', ...games } : games;

    const choices = Object.keys(all).map((name) => {
      return toggle(
        capitalised(name),
        name === this.game,
        () => (sessionStorage.game = this.game = name),
      );
    });
    return [h('div.row', null, choices), h('p', null, `${capitalised(all[this.game] ?? '')}.`)];
  }

  machines() {
    const { app } = this;
    const own = app.profile.bays.map(({ name }, bay) => {
      return name && toggle(name, bay === app.bay, () => this.choose(bay));
    });
    return h(
      'div.row',
      null,
      toggle("The mission's", app.bay < 0, () => this.choose(-1)),
      own,
    );
  }

  server() {
    const { app } = this;
    const onsubmit = (/** @type {Event} */ event) => {
      event.preventDefault();
      sessionStorage.address = this.address;
      app.fight({ do: 'join', address: this.address.trim(), password: this.password });
    };

    /** @type {(key: 'address' | 'password', props: object) => ReturnType<h>} */
    const field = (key, props) => {
      const oninput = (/** @type {Event} */ event) => (this[key] = valueOf(event));
      return h('input', { 'aria-label': capitalised(key), value: this[key], oninput, ...props });
    };
    return h(
      'form.row',
      { onsubmit },
      field('address', {
        type: 'text',
        required: true,
        placeholder: app.menu.folder ? 'host:7777' : 'host:ws-port',
      }),
      field('password', { type: 'password', placeholder: 'Password, if any', autocomplete: 'off' }),
      h('button', null, 'Join'),
    );
  }

  view() {
    const { app } = this;
    const play = () => app.fight({ do: 'start', game: this.game });

    return [
      h(
        'div.panel.side',
        null,
        h('h1', null, 'Ashlar'),
        this.identity(),
        h('h3', null, 'Mission'),
        this.missions(),
        h('h3', null, 'Machine'),
        this.machines(),
        h(
          'div.row.large',
          null,
          button('Play', play, { classes: { primary: true } }),
          button('Garage', () => app.go('garage')),
          button('Forge', () => app.go('forge')),
        ),
        h('h3', null, 'Or join a server'),
        this.server(),
        h('small', null, `Your things are kept in ${app.menu.folder || "this browser's storage"}.`),
      ),
    ];
  }
}
