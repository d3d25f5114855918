// Where a unit's pins are, and where units go when the file does not say. graph.css draws them to
// the same measures.

/** @import { GraphDocument, Pin } from './graph_document.js' */
/** @import { UnitType } from './types.js' */

export const UNIT_WIDTH = 204;
const HEAD_HEIGHT = 42;
const ROW_HEIGHT = 24;
export const NOTE_HEIGHT = 30; // It stands on the unit's head.
const PADDING = 4;
const GAP = [60, 24];

/**
 * The rows under a unit's head. A lone exit has none: it sits on the head, opposite the entry.
 * @param {UnitType} type
 * @returns {{side: Pin['side'], port: string}[]}
 */
export function rowsOf({ exits, inputs, outputs }) {
  /** @type {(side: Pin['side'], ports: string[]) => {side: Pin['side'], port: string}[]} */
  const rows = (side, ports) => ports.map((port) => ({ side, port }));

  return [
    ...rows('exit', exits.length > 1 ? exits : []),
    ...rows(
      'input',
      inputs.map(({ name }) => name),
    ),
    ...rows(
      'output',
      outputs.map(({ name }) => name),
    ),
  ];
}

/** @param {UnitType} type */
export function heightOf(type) {
  return HEAD_HEIGHT + rowsOf(type).length * ROW_HEIGHT + 2 * PADDING;
}

/**
 * From the unit's corner.
 * @param {UnitType} type
 * @param {Pin} pin
 */
export function pinOffset(type, { side, port }) {
  const row = rowsOf(type).findIndex((other) => other.side === side && other.port === port);
  const y = row < 0 ? HEAD_HEIGHT / 2 : HEAD_HEIGHT + PADDING + (row + 0.5) * ROW_HEIGHT;
  return [side === 'exit' || side === 'output' ? UNIT_WIDTH : 0, y];
}

/**
 * Gives each event a band of its own. Flow runs to the right, and a value stands in the column
 * before the first unit that reads it.
 * @param {GraphDocument} graph
 */
export function arrange(graph) {
  const links = graph.links();
  const types = new Map(graph.units.map((unit) => [unit.id, graph.typeOf(unit)]));

  /** @type {Map<string, number[]>} */
  const places = new Map();
  const starts = [...types.keys()].sort((first, second) => {
    return Number(types.get(second)?.kind === 'event') - Number(types.get(first)?.kind === 'event');
  });

  let top = 0;
  for (const start of starts) {
    // A map's loop also visits what is added on the way.
    const band = new Map(places.has(start) ? [] : [[start, 0]]);

    /** @type {(id: string, column: number) => unknown} */
    const reach = (id, column) => places.has(id) || band.has(id) || band.set(id, column);
    for (const [id, column] of band) {
      links.forEach(
        ({ from, to }) => from.side === 'exit' && from.unit === id && reach(to.unit, column + 1),
      );
    }
    for (const [id, column] of band) {
      const read = links.filter(
        ({ from, to }) => to.unit === id && types.get(from.unit)?.kind === 'value',
      );
      read.forEach(({ from }) => reach(from.unit, column - 1));
    }

    /** @type {number[]} */
    const bottoms = [];
    const least = Math.min(...band.values());
    for (const [id, column] of band) {
      const y = (bottoms[column - least] ?? top) + (graph.find(id)?.note ? NOTE_HEIGHT : 0);
      places.set(id, [(column - least) * (UNIT_WIDTH + GAP[0]), y]);
      bottoms[column - least] = y + heightOf(/** @type {UnitType} */ (types.get(id))) + GAP[1];
    }
    top = bottoms.reduce((low, bottom) => Math.max(low, bottom + GAP[1]), top);
  }
  return places;
}
