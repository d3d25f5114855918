// The editor's side panels: the palette of units, and the details of the selection and the graph.

import { h, valueOf } from './dom.js';
import { DATA_TYPES, isLinkable } from './graph_document.js';
import { causeOf, literalFrom, literalText } from './graph_unit.js';
import { empty, icon, iconButton, plainName } from './widgets.js';

/** @import { Unit } from './graph_document.js' */
/** @import { Sheet } from './graph_sheet.js' */
/** @import { Fault, Port, UnitType } from './types.js' */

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

  /** @param {UnitType} type Lower is better: its very name, part of it, or only its manual. */
  const rank = ({ name }) =>
    Number(plainName(name) !== wanted) + Number(!plainName(name).includes(wanted));
  const found = [...sheet.graph.types.values()]
    .filter(({ name, category, doc }) => {
      const text = `${plainName(name)} ${category} ${doc}`.toLowerCase();
      return wanted.split(' ').every((word) => text.includes(word));
    })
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
    h('div.scroll', null, found.length > 0 ? groups : empty('No such unit')),
  );
}

/**
 * @param {Sheet} sheet
 * @param {string} label
 * @param {string} value
 * @param {(text: string) => void} commit
 */
function textField(sheet, label, value, commit) {
  /** @param {Event} event */
  const onchange = (event) => {
    commit(valueOf(event).trim());
    sheet.changed();
  };
  const props = { type: 'text', spellcheck: 'false', disabled: !sheet.editable, value, onchange };
  return h('input', { ...props, 'aria-label': label });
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
    if (!id || id.includes('.') || graph.find(id)) {
      session.tell('An id has no dot, and is that of no other unit.', true);
    } else {
      graph.rename(unit, id);
      sheet.selected = id;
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

/** @param {Sheet} sheet */
function variables(sheet) {
  const { graph } = sheet;

  /** @type {(name: string, type: string, value?: unknown) => void} No type removes it. */
  const declare = (name, type, value) => {
    graph.change(() => {
      const all = (graph.graph.variables ??= {});
      all[name] = { ...all[name], type, value };
      if (value === undefined) {
        delete all[name].value;
      }
      if (!type) {
        delete all[name];
      }
    });
    sheet.changed();
  };

  const rows = Object.entries(graph.graph.variables ?? {}).map(([name, { type, value }]) => {
    const types = {
      'aria-label': `Type of ${name}`,
      value: type,
      disabled: !sheet.editable,
      onchange: (/** @type {Event} */ event) => declare(name, valueOf(event)),
    };
    return h(
      'div.variable',
      { key: name },
      h('span', { title: name }, name),
      h(
        'select',
        types,
        DATA_TYPES.map((each) => h('option', { value: each }, each)),
      ),
      textField(sheet, `Value of ${name}`, literalText(value), (text) =>
        declare(name, type, literalFrom(type, text)),
      ),
      iconButton('close', `Remove ${name}`, () => declare(name, ''), { disabled: !sheet.editable }),
    );
  });

  const adder = h('input', {
    key: rows.length,
    type: 'text',
    placeholder: 'New variable',
    'aria-label': 'New variable',
    onchange: (/** @type {Event} */ event) => {
      const name = valueOf(event).trim();
      if (name && !graph.graph.variables?.[name]) {
        declare(name, 'number');
      }
    },
  });
  return h(
    'section.details',
    null,
    h('h4', null, 'Variables'),
    h('div', null, rows),
    sheet.editable && adder,
  );
}

/**
 * @param {Sheet} sheet
 * @param {Fault[]} faults Of all graphs in the file.
 * @param {(fault: Fault) => void} reveal
 */
export function details(sheet, faults, reveal) {
  const unit = sheet.graph.find(sheet.selected);
  const problems = faults.map((fault) => {
    const place = [fault.graph, fault.unit].filter(Boolean).join('/');
    const words = h('span', null, place && h('strong', null, place), causeOf(fault.message));
    return h('button.problem', { onclick: () => reveal(fault) }, icon('warning'), words);
  });

  return h(
    'aside.side.inspector',
    null,
    h('h2', null, 'Details'),
    h(
      'div.scroll',
      null,
      unit
        ? unitDetails(sheet, unit)
        : empty(
            'No unit selected',
            'Add one from the palette, and drag from pin to pin to link it.',
          ),
      faults.length > 0 && h('section.details', null, h('h4', null, 'Problems'), problems),
      variables(sheet),
    ),
  );
}
