// The editor's sheet: units and the wires between them, and everything that is dragged on it.

import { h, isTyping } from './dom.js';
import { isLinkable } from './graph_document.js';
import { NOTE_HEIGHT, UNIT_WIDTH, arrange, heightOf, pinOffset } from './graph_layout.js';
import { mapView } from './graph_map.js';
import { unitView } from './graph_unit.js';
import { add, boundsOf, clamp, scale } from './maths.js';

/** @import { GraphDocument, Pin, Unit } from './graph_document.js' */
/** @import { Session } from './session.js' */
/** @import { Activity, Fault } from './types.js' */

const GRID = 12;
const GLOW_SECONDS = 1.5;
const READABLE_ZOOM = 0.9;
const NEAR_MISS = 48; // Pixels from a unit within which a dropped wire was meant for it.

/** @param {number[]} point */
function snapped(point) {
  return point.map((value) => Math.round(value / GRID) * GRID || 0);
}

/** @type {(from: number[], to: number[]) => string} */
function curve([x1, y1], [x2, y2]) {
  const pull = clamp(Math.abs(x2 - x1) / 2, 36, 180);
  return `M${x1} ${y1}C${x1 + pull} ${y1} ${x2 - pull} ${y2} ${x2} ${y2}`;
}

/** @type {(a: number[], b: number[]) => boolean} Each is left, top, right and bottom. */
function overlap(a, b) {
  return a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3];
}

/** @param {Unit} unit */
function hasPlace({ at }) {
  return Array.isArray(at) && at.length === 2 && at.every(Number.isFinite);
}

export class Sheet {
  offset = [40, 40];
  zoom = 1;
  editable = false;

  /** @type {string[]} */
  selected = [];

  /** @type {number[][] | null} Two corners of the box being dragged. */
  box = null;

  /** @type {{pin: Pin, end: number[]} | null} The wire being dragged. */
  wire = null;

  /** @type {number[] | null} How far the selection has been dragged. */
  moving = null;

  /** @type {Fault[]} These two are of the graph on show. */
  faults = [];

  /** @type {Map<string, Activity>} */
  activity = new Map();

  /** @type {Map<string, number[]>} For units whose place the file does not give. */
  arranged = new Map();

  /** @type {Set<string>} The pins that have a wire. */
  linked = new Set();

  /**
   * @param {Session} session
   * @param {GraphDocument} graph
   * @param {() => void} changed
   * @param {(path: string) => void} openFile Takes a path relative to this graph's file.
   */
  constructor(session, graph, changed, openFile) {
    this.openFile = openFile;
    this.session = session;
    this.graph = graph;
    this.changed = changed;
  }

  get bounds() {
    return document.querySelector('.sheet')?.getBoundingClientRect() ?? new DOMRect(0, 0, 900, 600);
  }

  get chosen() {
    return this.graph.units.filter(({ id }) => this.selected.includes(id));
  }

  /** @param {{clientX: number, clientY: number}} event */
  pointAt({ clientX, clientY }) {
    const { left, top } = this.bounds;
    return scale(add([clientX - left, clientY - top], this.offset, -1), 1 / this.zoom);
  }

  /** @param {Unit} unit */
  placeOf(unit) {
    if (!hasPlace(unit) && !this.arranged.has(unit.id)) {
      this.arranged = arrange(this.graph);
    }

    const place = (hasPlace(unit) ? unit.at : this.arranged.get(unit.id)) ?? [0, 0];
    return this.moving && this.selected.includes(unit.id) ? add(place, this.moving) : place;
  }

  /** @param {Unit} unit Its left, top, right and bottom. */
  boxOf(unit) {
    const [x, y] = this.placeOf(unit);
    return [
      x,
      y - (unit.note ? NOTE_HEIGHT : 0),
      x + UNIT_WIDTH,
      y + heightOf(this.graph.typeOf(unit)),
    ];
  }

  /** @param {Pin} pin */
  pinPoint(pin) {
    const unit = this.graph.find(pin.unit);
    return unit ? add(this.placeOf(unit), pinOffset(this.graph.typeOf(unit), pin)) : [0, 0];
  }

  /** @param {string} id From 1, as it runs, down to 0. */
  glowOf(id) {
    const { time } = this.session.views;
    const activity = this.activity.get(id);
    const age = time && activity?.runs ? (time.tick - 1 - activity.tick) / time.rate : Infinity;
    return age < 0 ? 0 : Math.round(Math.max(1 - age / GLOW_SECONDS, 0) * 10) / 10;
  }

  /**
   * Brings units into view. If they do not fit at the least zoom, it shows their top left.
   * @param {Unit[]} units
   */
  frame(units = this.graph.units, least = 0.2) {
    if (units.length > 0) {
      const { low, size } = boundsOf(units.map((unit) => this.boxOf(unit)));
      const room = [this.bounds.width - 64, this.bounds.height - 64];

      this.zoom = clamp(Math.min(room[0] / size[0], room[1] / size[1]), least, 1);
      this.offset = room.map((side, axis) => {
        return 32 + Math.max(side - size[axis] * this.zoom, 0) / 2 - low[axis] * this.zoom;
      });
    }
    this.session.redraw();
  }

  /**
   * @param {string[]} path Of a nested graph.
   * @param {string} [id] A unit to go to.
   */
  reveal(path, id = '') {
    this.graph.path = path;
    this.arranged.clear();
    this.selected = this.graph.find(id) ? [id] : [];
    this.frame(this.selected.length > 0 ? this.chosen : this.graph.units, READABLE_ZOOM);
  }

  /** @param {Unit} unit */
  openCalled(unit) {
    const { scopes, path } = this.graph;
    const name = unit.unit === 'call' ? unit.in?.graph : undefined;
    const depth = scopes.findLastIndex((scope) => Object.hasOwn(scope.graphs ?? {}, name));
    const called = scopes[depth]?.graphs?.[name];

    if (typeof called === 'string') {
      this.openFile(called);
    } else if (called) {
      this.reveal([...path.slice(0, depth), name]);
    }
  }

  /** The selection, with every place written out. */
  copy() {
    return this.chosen.map((unit) => ({ ...unit, at: this.placeOf(unit) }));
  }

  /** @param {Unit[]} units They go to the nearest free place to the middle of the view. */
  paste(units) {
    const { low, size } = boundsOf(units.map((unit) => this.boxOf(unit)));
    const shift = snapped(add(this.freePlace(size), low, -1));

    this.selected = this.graph.paste(
      units.map((unit) => ({ ...unit, at: add(this.placeOf(unit), shift) })),
    );
    this.keepInView();
  }

  keepInView() {
    const { left, top, right, bottom } = this.bounds;
    const [x1, y1] = this.pointAt({ clientX: left, clientY: top });
    const [x2, y2] = this.pointAt({ clientX: right, clientY: bottom });
    const boxes = this.chosen.map((unit) => this.boxOf(unit));

    if (boxes.some((box) => box[0] < x1 || box[1] < y1 || box[2] > x2 || box[3] > y2)) {
      this.frame(this.chosen, Math.min(this.zoom, READABLE_ZOOM));
    }
  }

  tidy() {
    const places = arrange(this.graph);
    this.graph.change(() => this.graph.units.forEach((unit) => (unit.at = places.get(unit.id))));
    this.frame();
    this.changed();
  }

  /** @param {number[]} size Gives the corner of a free box, near the middle of the view. */
  freePlace([wide, tall]) {
    const { left, top, width, height } = this.bounds;
    const middle = this.pointAt({ clientX: left + width / 2, clientY: top + height / 2 });
    const boxes = this.graph.units.map((unit) => this.boxOf(unit));

    /** @param {number[]} place */
    const isFree = ([x, y]) => {
      const padded = [x - 3 * GRID, y - 2 * GRID, x + wide + 3 * GRID, y + tall + 2 * GRID];
      return !boxes.some((box) => overlap(box, padded));
    };

    const start = add(middle, [wide, tall], -0.5);
    let place = snapped(start);
    for (let turn = 1; !isFree(place); turn++) {
      place = snapped(add(start, [Math.cos(turn), Math.sin(turn)], turn * 3));
    }
    return place;
  }

  /**
   * @param {string} type
   * @param {number[]} [point] By default, the nearest free place to the middle of the view.
   */
  addUnit(type, point) {
    const size = [UNIT_WIDTH, heightOf(this.graph.typeOf({ id: '', unit: type }))];
    const place = point
      ? snapped(add(point, [UNIT_WIDTH / 2, 2 * GRID], -1))
      : this.freePlace(size);

    this.selected = [this.graph.add(type, place)];
    if (!point) {
      this.keepInView();
    }
    this.changed();
  }

  /**
   * Follows the pointer until it is released.
   * @param {PointerEvent} start
   * @param {(event: PointerEvent) => void} move
   * @param {(event: PointerEvent) => void} [end]
   */
  drag(start, move, end) {
    const stop = new AbortController();
    const { signal } = stop;
    start.stopPropagation();

    /** @param {PointerEvent} event */
    const follow = (event) => {
      if (event.type === 'pointermove') {
        move(event);
      } else {
        stop.abort();
        end?.(event);
      }
      this.session.redraw();
    };

    addEventListener('pointermove', follow, { signal });
    addEventListener('pointerup', follow, { signal });
    addEventListener('pointercancel', follow, { signal });
    this.session.redraw();
  }

  /** @type {(event: PointerEvent, id: string) => void} Shift adds or removes a unit. */
  select({ shiftKey }, id) {
    const others = this.selected.filter((other) => other !== id);
    if (others.length === this.selected.length) {
      this.selected = shiftKey ? [...others, id] : [id];
    } else if (shiftKey) {
      this.selected = others;
    }
    this.session.redraw();
  }

  /** @type {(event: PointerEvent, unit: Unit) => void} */
  dragUnit(event, { id }) {
    const grip = this.pointAt(event);
    this.select(event, id);

    /** @param {PointerEvent} moved */
    const move = (moved) => {
      this.moving = this.editable ? snapped(add(this.pointAt(moved), grip, -1)) : null;
    };

    this.drag(event, move, () => {
      if (this.moving?.some(Boolean)) {
        this.graph.change(() => this.chosen.forEach((unit) => (unit.at = this.placeOf(unit))));
        this.changed();
      } else if (!event.shiftKey) {
        this.selected = [id];
      }
      this.moving = null;
    });
  }

  /** @type {(event: PointerEvent, pin: Pin) => void} */
  dragWire(event, pin) {
    if (!this.editable) {
      return;
    }

    /** @param {PointerEvent} moved */
    const move = (moved) => (this.wire = { pin, end: this.pointAt(moved) });
    this.drag(event, move, (released) => {
      const moved = this.wire !== null;
      this.wire = null;
      if (moved) {
        this.dropWire(pin, released);
      }
    });
  }

  /**
   * A wire from an input or an exit that is dropped well clear of all units takes its link away.
   * @param {Pin} pin
   * @param {PointerEvent} event
   */
  dropWire(pin, event) {
    const under = document.elementFromPoint(event.clientX, event.clientY);
    const { graph } = this;
    const entry = pin.side === 'exit' && under?.closest('.unit')?.querySelector('.pin.entry');
    const target =
      under?.closest('.pin') || entry || under?.closest('.port')?.querySelector('.pin');
    const [unit, side, port] = JSON.parse(target?.getAttribute('data-pin') ?? '[]');

    if (!target) {
      const single = pin.side === 'input' || pin.side === 'exit';
      const [x, y] = this.pointAt(event);
      const reach = NEAR_MISS / this.zoom;
      const around = [x - reach, y - reach, x + reach, y + reach];
      const isClear =
        under?.closest('.sheet') && !graph.units.some((each) => overlap(this.boxOf(each), around));

      if (single && isClear && this.linked.has(JSON.stringify([pin.unit, pin.side, pin.port]))) {
        graph.change(() => graph.put(pin, undefined));
      }
    } else if (unit !== pin.unit || side !== pin.side) {
      const refusal = graph.refusal(pin, { unit, side, port });
      if (refusal) {
        this.session.tell(refusal, true);
      } else {
        graph.link(pin, { unit, side, port });
      }
    }
    this.changed();
  }

  /** @param {PointerEvent} event */
  pan(event) {
    const grip = add([event.clientX, event.clientY], this.offset, -1);
    this.drag(event, (moved) => (this.offset = add([moved.clientX, moved.clientY], grip, -1)));
  }

  /** @param {PointerEvent} event */
  dragBox(event) {
    const start = this.pointAt(event);
    const before = (this.selected = event.shiftKey ? this.selected : []);

    /** @param {PointerEvent} moved */
    const move = (moved) => {
      const end = this.pointAt(moved);
      this.box = [Math.min, Math.max].map((pick) => start.map((at, axis) => pick(at, end[axis])));

      const box = this.box.flat();
      const inside = this.graph.units.filter((unit) => overlap(this.boxOf(unit), box));
      this.selected = [...new Set([...before, ...inside.map(({ id }) => id)])];
    };
    this.drag(event, move, () => (this.box = null));
  }

  /** @param {PointerEvent} event */
  press(event) {
    const id = /** @type {Element} */ (event.target).closest('.unit')?.getAttribute('data-unit');

    if (event.button !== 0 || (!id && event.pointerType === 'touch')) {
      this.pan(event);
    } else if (id) {
      this.select(event, id);
    } else {
      this.dragBox(event);
    }
  }

  /** @param {WheelEvent} event */
  zoomAt(event) {
    const point = this.pointAt(event);
    const zoom = clamp(
      this.zoom * Math.exp(event.deltaY * (event.deltaMode ? -0.04 : -0.0012)),
      0.2,
      2,
    );

    event.preventDefault();
    this.offset = add(this.offset, point, this.zoom - zoom);
    this.zoom = zoom;
    this.session.redraw();
  }

  wires() {
    const links = this.graph.links();
    const pins = links.flatMap(({ from, to }) => [from, to]);
    this.linked = new Set(pins.map(({ unit, side, port }) => JSON.stringify([unit, side, port])));

    /** @type {(pin: Pin, ends: number[][], lit: boolean) => import('./dom.js').Tag} */
    const wire = (pin, [from, to], lit) => {
      const type = this.graph.typeAt(pin);
      return h(`path.type-${isLinkable(type) ? type : 'flow'}`, {
        d: curve(from, to),
        classes: { lit },
      });
    };

    const wires = links.map(({ from, to }) => {
      const lit = from.side === 'exit' && this.glowOf(from.unit) > 0 && this.glowOf(to.unit) > 0;
      return wire(from, [this.pinPoint(from), this.pinPoint(to)], lit);
    });

    if (this.wire) {
      const { pin, end } = this.wire;
      const ends = [this.pinPoint(pin), end];
      wires.push(
        wire(pin, pin.side === 'exit' || pin.side === 'output' ? ends : ends.reverse(), false),
      );
    }
    return h('svg.wires', null, wires);
  }

  view() {
    const [x, y] = this.offset;
    const pitch = 2 * GRID * this.zoom * (this.zoom < 0.6 ? 2 : 1);

    const props = {
      style: `background-position:${x}px ${y}px;background-size:${pitch}px ${pitch}px`,
      onpointerdown: (/** @type {PointerEvent} */ event) => this.press(event),
      oncontextmenu: (/** @type {Event} */ event) => isTyping(event),
      onwheel: (/** @type {WheelEvent} */ event) => this.zoomAt(event),
      ondragover: () => !this.editable,
      ondrop: (/** @type {DragEvent} */ event) => {
        const type = event.dataTransfer?.getData('text/plain') ?? '';
        event.preventDefault();
        if (this.graph.types.has(type)) {
          this.addUnit(type, this.pointAt(event));
        }
      },
    };

    const style = `transform:translate(${x}px,${y}px) scale(${this.zoom})`;
    const wires = this.wires();
    const units = this.graph.units.map((unit) => unitView(this, unit));
    const [[left, top], [right, bottom]] = this.box ?? [[], []];
    const box =
      this.box &&
      h('div.marquee', {
        style: `left:${left}px;top:${top}px;width:${right - left}px;height:${bottom - top}px`,
      });
    return h(
      'div.sheet',
      props,
      h('div.paper', { style, classes: { far: this.zoom < 0.55 } }, wires, box, units),
      mapView(this),
    );
  }
}
