// The editor's sheet: units and the wires between them, and everything that is dragged on it.

import { h } from './dom.js';
import { isLinkable } from './graph_document.js';
import { UNIT_WIDTH, arrange, heightOf, pinOffset } from './graph_layout.js';
import { unitView } from './graph_unit.js';
import { add, clamp, scale } from './maths.js';

/** @import { GraphDocument, Pin, Unit } from './graph_document.js' */
/** @import { Session } from './session.js' */
/** @import { Activity, Fault } from './types.js' */

const GRID = 12;
const GLOW_SECONDS = 1.5;

/** @param {number[]} point */
function snapped(point) {
  return point.map((value) => Math.round(value / GRID) * GRID || 0);
}

/** @type {(from: number[], to: number[]) => string} */
function curve([x1, y1], [x2, y2]) {
  const pull = clamp(Math.abs(x2 - x1) / 2, 36, 180);
  return `M${x1} ${y1}C${x1 + pull} ${y1} ${x2 - pull} ${y2} ${x2} ${y2}`;
}

/** @param {Unit} unit */
function hasPlace({ at }) {
  return Array.isArray(at) && at.length === 2 && at.every(Number.isFinite);
}

export class Sheet {
  offset = [40, 40];
  zoom = 1;
  selected = '';
  editable = false;

  /** @type {{pin: Pin, end: number[]} | null} The wire being dragged. */
  wire = null;

  /** @type {{id: string, at: number[]} | null} The unit being dragged. */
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
   */
  constructor(session, graph, changed) {
    this.session = session;
    this.graph = graph;
    this.changed = changed;
  }

  get bounds() {
    return document.querySelector('.sheet')?.getBoundingClientRect() ?? new DOMRect(0, 0, 900, 600);
  }

  /** @param {{clientX: number, clientY: number}} event */
  pointAt({ clientX, clientY }) {
    const { left, top } = this.bounds;
    return scale(add([clientX - left, clientY - top], this.offset, -1), 1 / this.zoom);
  }

  /** @param {Unit} unit */
  placeOf(unit) {
    if (this.moving?.id === unit.id) {
      return this.moving.at;
    }
    if (!hasPlace(unit) && !this.arranged.has(unit.id)) {
      this.arranged = arrange(this.graph);
    }
    return (hasPlace(unit) ? unit.at : this.arranged.get(unit.id)) ?? [0, 0];
  }

  /** @param {Unit} unit Its left, top, right and bottom. */
  boxOf(unit) {
    const [x, y] = this.placeOf(unit);
    return [x, y, x + UNIT_WIDTH, y + heightOf(this.graph.typeOf(unit))];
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

  /** @param {Unit[]} units Brings them into view. */
  frame(units = this.graph.units) {
    const boxes = units.map((unit) => this.boxOf(unit));
    if (boxes.length > 0) {
      const low = [0, 1].map((side) => Math.min(...boxes.map((box) => box[side])));
      const size = [0, 1].map((side) => Math.max(...boxes.map((box) => box[side + 2])) - low[side]);
      const { width, height } = this.bounds;

      this.zoom = clamp(Math.min((width - 64) / size[0], (height - 64) / size[1]), 0.2, 1);
      this.offset = add([width / 2, height / 2], add(low, size, 0.5), -this.zoom);
    }
    this.session.redraw();
  }

  tidy() {
    const places = arrange(this.graph);
    this.graph.change(() => this.graph.units.forEach((unit) => (unit.at = places.get(unit.id))));
    this.frame();
    this.changed();
  }

  /**
   * @param {string} type
   * @param {number[]} [point] By default, the nearest free place to the middle of the view.
   */
  addUnit(type, point) {
    const { left, top, width, height } = this.bounds;
    const middle = this.pointAt({ clientX: left + width / 2, clientY: top + height / 2 });
    const tall = heightOf(this.graph.typeOf({ id: '', unit: type })) + GRID;
    const boxes = this.graph.units.map((unit) => this.boxOf(unit));

    /** @param {number[]} place */
    const isFree = ([x, y]) => {
      const wide = UNIT_WIDTH + 3 * GRID;
      return boxes.every(
        (b) => x >= b[0] + wide || x + wide <= b[0] || y > b[3] + GRID || y + tall < b[1],
      );
    };

    const start = add(point ?? middle, [UNIT_WIDTH / 2, 2 * GRID], -1);
    let place = snapped(start);
    for (let turn = 1; !point && !isFree(place); turn++) {
      place = snapped(add(start, [Math.cos(turn), Math.sin(turn)], turn * 3));
    }

    this.selected = this.graph.add(type, place);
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

  /** @type {(event: PointerEvent, unit: Unit) => void} */
  dragUnit(event, unit) {
    const { id } = unit;
    const grip = add(this.pointAt(event), this.placeOf(unit), -1);
    this.selected = id;

    /** @param {PointerEvent} moved */
    const move = (moved) => {
      this.moving = this.editable ? { id, at: snapped(add(this.pointAt(moved), grip, -1)) } : null;
    };

    this.drag(event, move, () => {
      const at = this.moving?.at;
      this.moving = null;
      if (at) {
        this.graph.change(() => Object.assign(this.graph.find(id) ?? {}, { at }));
        this.changed();
      }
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
        this.dropWire(pin, document.elementFromPoint(released.clientX, released.clientY));
      }
    });
  }

  /**
   * A wire from an input or an exit that is dropped on nothing takes that pin's link away.
   * @param {Pin} pin
   * @param {Element | null} under
   */
  dropWire(pin, under) {
    const { graph } = this;
    const entry = pin.side === 'exit' && under?.closest('.unit')?.querySelector('.pin.entry');
    const target =
      under?.closest('.pin') || entry || under?.closest('.port')?.querySelector('.pin');
    const [unit, side, port] = JSON.parse(target?.getAttribute('data-pin') ?? '[]');

    if (!target) {
      const single = pin.side === 'input' || pin.side === 'exit';
      if (single && this.linked.has(JSON.stringify([pin.unit, pin.side, pin.port]))) {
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
    const unit = /** @type {Element} */ (event.target).closest('.unit');
    this.selected = unit?.getAttribute('data-unit') ?? '';

    const grip = add([event.clientX, event.clientY], this.offset, -1);
    this.drag(event, (moved) => {
      this.offset = unit ? this.offset : add([moved.clientX, moved.clientY], grip, -1);
    });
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
      onpointerdown: (/** @type {PointerEvent} */ event) => this.pan(event),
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
    return h(
      'div.sheet',
      props,
      h('div.paper', { style, classes: { far: this.zoom < 0.55 } }, wires, units),
    );
  }
}
