// The editor's side panels: the palette of units, and the details of the selection and the graph.

import { h, valueOf } from './dom.js';
import { declarations, textField } from './graph_declarations.js';
import { isLinkable } from './graph_document.js';
import { causeOf } from './graph_unit.js';
import { arrowKeys, empty, icon, plainName } from './widgets.js';

/** @import { Unit } from './graph_document.js' */
/** @import { Sheet } from './graph_sheet.js' */
/** @import { Fault, Port, UnitType, Variable } from './types.js' */

/** @type {Record<string, string | undefined>} What else people call a unit. */
const SYNONYMS = {
  branch: 'if else then condition',
  select: 'if choose ternary',
  compare: 'if less greater than',
  wait_ticks: 'delay sleep pause timer seconds',
  wait_until: 'delay when timeout',
  end_match: 'win lose victory defeat finish game over',
  while: 'loop until forever',
  repeat: 'loop for times',
  for_each: 'loop every foreach',
  on_start: 'begin play init',
  on_update: 'every frame tick',
  on_died: 'killed death destroyed',
  on_area_entered: 'trigger zone overlap',
  log: 'print debug say message',
  despawn: 'destroy delete remove kill',
  spawn: 'create instantiate',
  spawn_wave: 'enemy enemies',
  call: 'function subgraph macro',
  fork: 'parallel thread',
  change_health: 'damage heal hurt',
  blast: 'explode explosion',
  add: 'plus sum',
  subtract: 'minus',
  add_score: 'points',
};

/**
 * @param {Sheet} sheet
 * @param {UnitType} type
 */
function paletteEntry(sheet, { name, kind, doc }) {
  const props = {
    title: doc,
    'data-type': name,
    disabled: !sheet.editable,
    draggable: 'true',
    tabindex: -1,
    onclick: () => sheet.addUnit(name),
    ondragstart: (/** @type {DragEvent} */ event) =>
      event.dataTransfer?.setData('text/plain', name),
  };
  return h(
    `button.offer.${kind}`,
    props,
    h('strong', null, plainName(name)),
    h('small', null, doc),
  );
}

/**
 * @param {Sheet} sheet
 * @param {string} query
 * @param {(query: string) => void} search
 */
export function palette(sheet, query, search) {
  const wanted = plainName(query.toLowerCase().trim());

  /** @param {UnitType} type Lower is better: its very name, a synonym, part of it, or its manual. */
  const rank = ({ name, category, doc }) => {
    const synonyms = SYNONYMS[name] ?? '';
    const text = `${plainName(name)} ${synonyms} ${category} ${doc}`.toLowerCase();
    return [
      plainName(name) === wanted,
      synonyms.split(' ')[0] === wanted && wanted !== '',
      ` ${synonyms} ${plainName(name)} `.includes(` ${wanted}`),
      wanted.split(' ').every((word) => new RegExp(`\\b${word.replace(/\W/g, '\\$&')}`).test(text)),
    ].indexOf(true);
  };
  const found = [...sheet.graph.types.values()]
    .filter((type) => rank(type) >= 0)
    .sort((first, second) => rank(first) - rank(second));

  const groups = [...new Set(found.map(({ category }) => category))].flatMap((category) => {
    const members = found.filter((type) => type.category === category);
    return [h('h4', null, category), ...members.map((type) => paletteEntry(sheet, type))];
  });

  const input = {
    type: 'search',
    placeholder: 'Find a unit',
    'aria-label': 'Search units',
    value: query,
    oninput: (/** @type {Event} */ event) => search(valueOf(event)),
    onkeydown: (/** @type {KeyboardEvent} */ event) => {
      if (event.key === 'Enter' && found[0] && sheet.editable) {
        sheet.addUnit(found[0].name);
      }
    },
  };

  return h(
    'aside.side.palette',
    null,
    h('h2', null, 'Units', h('span.tally', null, found.length)),
    h('label.search', null, icon('search'), h('input', input), h('kbd', null, '/')),
    h('div.scroll', arrowKeys('Units'), found.length > 0 ? groups : empty('No such unit')),
  );
}

/** @type {(title: string, ports: Port[]) => import('./dom.js').Child[]} */
function portDocs(title, ports) {
  const lines = ports.map(({ name, type, doc }) => {
    const kind = h(`code.type-${isLinkable(type) ? type : 'flow'}`, null, type);
    return h('p.port-doc', null, h('strong', null, name), kind, h('small', null, doc));
  });
  return [ports.length > 0 && h('h4', null, title), ...lines];
}

/** @type {(sheet: Sheet, unit: Unit) => import('./dom.js').Child} */
function unitDetails(sheet, unit) {
  const { graph, session } = sheet;
  const type = graph.typeOf(unit);

  /** @param {string} id */
  const rename = (id) => {
    if (!/^[^./]+$/.test(id) || graph.find(id)) {
      session.tell('An id has no dot or slash, and is that of no other unit.', true);
    } else {
      graph.rename(unit, id);
      sheet.selected = [id];
    }
  };

  /** @param {string} note */
  const annotate = (note) => graph.change(() => (note ? (unit.note = note) : delete unit.note));

  return h(
    'section.details',
    { key: unit.id },
    h('h3', null, plainName(type.name), h('span.chip', null, type.kind)),
    h('p', null, type.doc),
    h('div.field', null, h('span', null, 'id'), textField(sheet, 'Unit id', unit.id, rename)),
    h(
      'div.field',
      null,
      h('span', null, 'note'),
      textField(sheet, 'Note', unit.note ?? '', annotate),
    ),
    portDocs('Inputs', type.inputs),
    portDocs('Outputs', type.outputs),
  );
}

/**
 * @param {Sheet} sheet
 * @param {Fault[]} faults Of all graphs in the file.
 * @param {Variable[]} live
 */
export function details(sheet, faults, live) {
  const { chosen } = sheet;

  /** @param {Fault} fault */
  const reveal = ({ path, unit }) => sheet.reveal(path, unit);
  const problems = faults.map((fault) => {
    const place = [...fault.path, fault.unit].filter(Boolean).join('/');
    const words = h(
      'span',
      null,
      place && h('strong', null, place),
      fault.unit ? causeOf(fault.message) : fault.message,
    );
    return h('button.problem', { onclick: () => reveal(fault) }, icon('warning'), words);
  });

  return h(
    'aside.side.inspector',
    null,
    h('h2', null, 'Details'),
    h(
      'div.scroll',
      null,
      faults.length > 0 && h('section.details', null, h('h4', null, 'Problems'), problems),
      chosen.length === 1
        ? unitDetails(sheet, chosen[0])
        : empty(
            chosen.length > 0 ? `${chosen.length} units selected` : 'No unit selected',
            'Drag a box to select, right-drag to pan, and drag from pin to pin to link.',
          ),
      declarations(sheet, live),
    ),
  );
}
