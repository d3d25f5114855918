// The forge and the atomiser: a basket for each, the inventory, and the craft queue.

import { h } from '../../../net/inspect/page/dom.js';
import { NIGHT } from '../../../net/inspect/page/ground.js';
import { bar, button, capitalised, listOf, toggle } from './widgets.js';

/** @import { App, Picture } from './app.js' */
/** @import { Amounts, Forge, Recipe, Reply } from './types.js' */

const STATIONS = ['Forge', 'Atomizer'];

export class ForgeScreen {
  /** @type {Forge | undefined} */
  forge;

  station = 0;
  kind = 0;
  craft = { due: 0, seen: 0 }; // The one being made, and when it was first seen.

  /** @param {App} app */
  constructor(app) {
    this.app = app;
    Object.assign(app.scene.camera, { pitch: 0.35, distance: 22, focalLength: 2.6, leastReach: 0 });
  }

  request() {
    return { do: 'forge', kind: this.kind };
  }

  /** @type {(reply: Reply | null) => Picture} */
  update(reply) {
    const { scene } = this.app;
    this.forge = reply?.forge ?? this.forge;

    scene.camera.target = [0, 0, 2.5];
    scene.camera.pan(Math.min(scene.camera.width * 0.2, 260), 0);
    return scene.compose(reply?.things ?? new Float32Array(), NIGHT);
  }

  /** @param {Recipe} recipe */
  line({ name, seconds, chosen, costs, returns }) {
    const { app } = this;
    const kind = Object.keys(app.menu.kinds).findIndex(
      (block) => block in costs || block in returns,
    );
    const select = () => (this.kind = Math.max(kind, 0));
    const choose = (/** @type {number} */ count) => (
      select(),
      app.ask({ do: 'forge', choose: name, count })
    );

    return h(
      'div.recipe',
      { classes: { on: kind === this.kind }, onclick: select },
      h(
        'span',
        null,
        h('b', null, listOf(returns)),
        h('small', null, ` for ${listOf(costs)}`, seconds > 0 && `, in ${seconds} s`),
      ),
      button('−', () => choose(chosen - 1), {
        disabled: chosen === 0,
        'aria-label': `Less ${name}`,
      }),
      h('output', null, chosen),
      button('+', () => choose(chosen + 1), { 'aria-label': `More ${name}` }),
    );
  }

  /** @param {Forge['stations'][0]} station */
  basket({ recipes, refusal }) {
    /** @type {Amounts} */
    const total = {};
    for (const { costs, chosen } of recipes.filter((recipe) => recipe.chosen > 0)) {
      Object.entries(costs).forEach(
        ([item, count]) => (total[item] = (total[item] ?? 0) + count * chosen),
      );
    }

    const cost = listOf(total);
    const owned = this.forge?.inventory ?? {};
    const short = Object.keys(total).find((item) => total[item] > (owned[item] ?? 0));
    const verdict = short
      ? `This takes ${cost}, and you have ${owned[short] ?? 0} ${short}.`
      : refusal;
    const order = () => this.app.ask({ do: 'forge', order: this.station });
    return [
      recipes.map((recipe) => this.line(recipe)),
      h(
        'p',
        { classes: { bad: cost && refusal } },
        !cost ? 'The basket is empty.' : capitalised(verdict || `This takes ${cost}.`),
      ),
      h(
        'div.row.large',
        null,
        button(this.station ? 'Break them down' : 'Make them', order, {
          classes: { primary: true },
          disabled: !!refusal,
        }),
      ),
    ].flat();
  }

  /** @param {Forge['queue']} queue */
  queue(queue) {
    const now = Date.now() / 1000;
    if (queue[0] && queue[0].due !== this.craft.due) {
      this.craft = { due: queue[0].due, seen: now };
    }

    const { due, seen } = this.craft;
    return queue.map(({ due: ready, returns }, place) => {
      const share = place === 0 ? Math.min((now - seen) / (due - seen), 1) : 0;
      const left = h('small', null, `${Math.max(Math.ceil(ready - now), 0)} s`);
      return h('div.craft', null, listOf(returns), bar(share, 'var(--accent)'), left);
    });
  }

  view() {
    const { app, forge } = this;
    const tabs = STATIONS.map((name, at) =>
      toggle(name, at === this.station, () => (this.station = at)),
    );
    const links = [button('Menu', () => app.go('menu')), button('Garage', () => app.go('garage'))];

    return [
      forge &&
        h(
          'div.panel.side',
          null,
          h('h1', null, STATIONS[this.station]),
          h('div.row', null, links),
          h('h3', null, 'You own'),
          h(
            'p',
            { 'aria-label': 'Inventory' },
            listOf(forge.inventory) || 'Nothing. A match pays scrap.',
          ),
          h('div.row.large', null, tabs),
          this.basket(forge.stations[this.station]),
          forge.queue.length > 0 && h('h3', null, 'Being made'),
          this.queue(forge.queue),
        ),
    ];
  }
}
