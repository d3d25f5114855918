// The garage: points at cells, and shows what the game says of the machine.

import { h, valueOf } from '../../../net/inspect/page/dom.js';
import { NIGHT } from '../../../net/inspect/page/ground.js';
import { clamp } from '../../../net/inspect/page/maths.js';
import { button, capitalised, cssColour, download, toggle } from './widgets.js';

/** @import { App, Picture } from './app.js' */
/** @import { Garage, Reply } from './types.js' */

const MAX_FILE = 4 << 20;
const PAINTS = [0x3b74c4, 0xf2f5fa, 0x33353b, 0xc23f35, 0xe08a2e, 0xf6c445, 0x3aa66a, 0xb48cff];

export class GarageScreen {
  /** @type {Garage | undefined} */
  garage;

  kind = 0;
  paint = PAINTS[0];
  mirrors = true;
  erases = false;
  isScrapping = false;
  refusal = ''; // Of the last click. Before a click, the ghost's colour says enough.
  framed = -1;

  /** @param {App} app */
  constructor(app) {
    this.app = app;
    Object.assign(app.scene.camera, { yaw: -0.8, pitch: 0.55, focalLength: 2.6, leastReach: 40 });

    const bay = app.bay >= 0 ? app.bay : app.profile.bays.findIndex(({ name }) => name);
    this.act(bay >= 0 ? 'open' : 'add', { bay, stock: 0 });
  }

  /** @type {(act: string, more?: object, file?: Uint8Array) => Promise<Reply>} */
  act(act, more, file) {
    this.app.message = this.refusal = '';
    this.isScrapping = false;
    return this.app.ask({ do: 'garage', act, ...more }, file);
  }

  request() {
    const { input, scene } = this.app;
    const { camera } = scene;
    const click = input.click(0) ?? input.click(2);
    const { x, y } = click?.to ?? input.pointer;
    const erases = this.erases || input.has('ShiftLeft') || click?.button === 2;
    const undoes = input.pressed.has('Control+z');
    const redoes = input.pressed.has('Control+y') || input.pressed.has('Control+Z');
    const ray = camera.ray(x, y);

    camera.yaw -= input.dragged.x * 0.006;
    camera.pitch = clamp(camera.pitch + input.dragged.y * 0.006, 0.03, 1.5);
    camera.distance = clamp(camera.distance * 1.001 ** input.wheel, 6, 900);

    this.refusal = click ? (this.garage?.refusal ?? '') : this.refusal;

    const act = click ? 'click' : undoes ? 'undo' : redoes ? 'redo' : '';
    return {
      do: 'garage',
      act,
      ...ray,
      kind: this.kind,
      paint: this.paint,
      mirrors: this.mirrors,
      erases,
    };
  }

  /** @type {(reply: Reply | null) => Picture} */
  update(reply) {
    const { scene } = this.app;
    this.garage = reply?.garage;

    if (this.garage && this.garage.bay !== this.framed) {
      scene.camera.distance = Math.max(...this.garage.size, 6) * 2.2;
      scene.camera.target = [0, 0, this.garage.size[2] / 2];
    }
    this.framed = this.garage?.bay ?? -1;
    return scene.compose(reply?.things ?? new Float32Array(), NIGHT);
  }

  /** @param {Event} event */
  async openFile(event) {
    const field = /** @type {HTMLInputElement} */ (event.target);
    const file = field.files?.[0];

    if (file && file.size > MAX_FILE) {
      this.app.message = `${file.name} is over the 4 MiB that a model's file may have.`;
    } else if (file) {
      const name = file.name.replace(/\.vox$/i, '');
      await this.act('add', { name }, new Uint8Array(await file.arrayBuffer()));
    }
    field.value = '';
  }

  bays() {
    const { app } = this;
    const own = app.profile.bays.map(({ name }, bay) => {
      return name && toggle(name, bay === this.garage?.bay, () => this.act('open', { bay }));
    });
    const stock = app.menu.stock.map((name, at) =>
      button(name, () => this.act('add', { stock: at }), { 'aria-label': `New ${name}` }),
    );
    const onchange = (/** @type {Event} */ event) => this.openFile(event);
    const file = h('input', {
      type: 'file',
      accept: '.vox',
      'aria-label': 'Open a .vox file',
      onchange,
    });

    return [
      h('h3', null, 'Your machines'),
      h('div.row', null, own),
      h('h3', null, 'Start another from'),
      h('div.row', null, stock, h('label.file', null, 'A .vox file', file)),
    ];
  }

  /** @param {Garage} garage */
  details(garage) {
    const { app } = this;
    const { name } = app.profile.bays[garage.bay];
    const oninput = (/** @type {Event} */ event) => this.act('rename', { name: valueOf(event) });
    const save = async () => download(`${name}.vox`, (await this.act('save')).download);
    const take = () => ((app.bay = garage.bay), app.go('menu'));
    const figures = `${garage.blocks} blocks, ${Math.round(garage.mass)} kg in battle`;

    return [
      h('h3', null, 'This machine'),
      h('input', {
        type: 'text',
        'aria-label': 'Machine name',
        maxlength: 31,
        value: name,
        oninput,
      }),
      h('p', { 'aria-label': 'Figures' }, figures),
      garage.unfit && h('p.bad', { role: 'status' }, `It is not fit to fight: ${garage.unfit}.`),
      h(
        'div.row',
        null,
        garage.loose > 0 && button('Remove the loose blocks', () => this.act('trim')),
        button('Turn', () => this.act('turn')),
        button('Save .vox', save),
        this.isScrapping
          ? button('Scrap it for good', () => this.act('scrap'), { classes: { bad: true } })
          : button('Scrap', () => (this.isScrapping = true)),
      ),
      h(
        'div.row.large',
        null,
        button('Take into battle', take, { classes: { primary: true }, disabled: !!garage.unfit }),
      ),
    ];
  }

  /** @param {Garage} garage */
  tools(garage) {
    const kinds = Object.entries(this.app.menu.kinds).map(([name, colour], kind) => {
      const swatch = h('i.swatch', {
        style: `background:${cssColour(kind ? colour : this.paint)}`,
      });
      const label = h(
        'span',
        null,
        swatch,
        `${capitalised(name)} `,
        h('small', null, garage.left[kind]),
      );
      return toggle(label, kind === this.kind && !this.erases, () =>
        Object.assign(this, { kind, erases: false }),
      );
    });

    const paints = PAINTS.map((paint) => {
      const swatch = h('i.swatch', {
        style: `background:${cssColour(paint)}`,
        'aria-label': cssColour(paint),
      });
      return toggle(swatch, paint === this.paint, () => Object.assign(this, { paint, kind: 0 }));
    });

    const hint =
      'Click to add a block, and right-click to remove one. Drag to look round. Turn the machine until it faces the arrow.';
    return h(
      'div.panel.tools',
      null,
      h('p', { classes: { bad: this.refusal } }, this.refusal || hint),
      h(
        'div.row',
        null,
        kinds,
        toggle('Erase', this.erases, () => (this.erases = !this.erases)),
      ),
      h(
        'div.row',
        null,
        paints,
        toggle('Mirror', this.mirrors, () => (this.mirrors = !this.mirrors)),
        button('Undo', () => this.act('undo'), { disabled: !garage.canUndo }),
        button('Redo', () => this.act('redo'), { disabled: !garage.canRedo }),
      ),
    );
  }

  view() {
    const { app, garage } = this;
    const links = h(
      'div.row',
      null,
      button('Menu', () => app.go('menu')),
      button('Forge', () => app.go('forge')),
    );

    return [
      h(
        'div.panel.side.narrow',
        null,
        h('h1', null, 'Garage'),
        links,
        garage ? this.details(garage) : [],
        this.bays(),
      ),
      garage && this.tools(garage),
    ];
  }
}
