// What the graph on show declares: its variables, its ports if it is nested, and its own graphs.

import { h, valueOf } from './dom.js';
import { DATA_TYPES } from './graph_document.js';
import { addGraph, renameDeclared } from './graph_nesting.js';
import { literalFrom, literalText } from './graph_unit.js';
import { iconButton } from './widgets.js';

/** @import { Kind } from './graph_nesting.js' */
/** @import { Sheet } from './graph_sheet.js' */
/** @import { Variable } from './types.js' */

/**
 * @param {Sheet} sheet
 * @param {string} label
 * @param {string} value
 * @param {(text: string) => void} commit
 */
export function textField(sheet, label, value, commit) {
  /** @param {Event} event */
  const onchange = (event) => {
    commit(valueOf(event).trim());
    sheet.changed();
  };
  const props = { type: 'text', spellcheck: 'false', disabled: !sheet.editable, value, onchange };
  return h('input', {
    ...props,
    'aria-label': label,
    placeholder: label.startsWith('New') && label,
  });
}

/** @type {(sheet: Sheet, kind: Kind, name: string) => boolean} Says why not, if not. */
function isFree({ graph, session }, kind, name) {
  const all = kind === 'variables' || kind === 'graphs' ? graph.visible(kind) : graph.graph[kind];
  const fits = /^[^./]+$/.test(name) && !(name in { ...all });
  if (!fits) {
    session.tell(`A name has no dot or slash, and is that of no other ${kind.slice(0, -1)}.`, true);
  }
  return fits;
}

/** @type {(sheet: Sheet, kind: Kind, name: string, cells: import('./dom.js').Child[]) => import('./dom.js').Tag} */
function row(sheet, kind, name, cells) {
  const { graph } = sheet;

  /** @param {string} text */
  const rename = (text) => isFree(sheet, kind, text) && renameDeclared(graph, kind, name, text);
  const remove = () => {
    graph.change(() => delete graph.graph[kind]?.[name]);
    sheet.changed();
  };

  return h(
    `div.declared.${kind}`,
    null,
    textField(sheet, `Name of ${name}`, name, rename),
    iconButton('close', `Remove ${name}`, remove, { disabled: !sheet.editable }),
    cells,
  );
}

/**
 * @param {Sheet} sheet
 * @param {'variables' | 'inputs' | 'outputs'} kind
 * @param {Variable[]} live
 */
function typedSection(sheet, kind, live) {
  const { graph } = sheet;

  /** @type {(name: string, type: string, value?: unknown) => void} */
  const declare = (name, type, value) => {
    graph.change(() => {
      const declared = Object.assign(((graph.graph[kind] ??= {})[name] ??= { type }), {
        type,
        value,
      });
      if (value === undefined) {
        delete declared.value;
      }
    });
    sheet.changed();
  };

  const rows = Object.entries(graph.graph[kind] ?? {}).map(([name, declared]) => {
    const { type, value } = Object(declared);
    const now = live.find((variable) => variable.name === name);
    const types = {
      'aria-label': `Type of ${name}`,
      value: type,
      disabled: !sheet.editable,
      onchange: (/** @type {Event} */ event) => declare(name, valueOf(event)),
    };

    return row(sheet, kind, name, [
      h(
        'select',
        types,
        DATA_TYPES.map((each) => h('option', { value: each }, each)),
      ),
      textField(sheet, `Value of ${name}`, literalText(value), (text) =>
        declare(name, type, literalFrom(type, text)),
      ),
      now &&
        h('output', { 'aria-label': `${name} now` }, `now ${literalText(now.value ?? 'none')}`),
    ]);
  });

  const adder = textField(sheet, `New ${kind.slice(0, -1)}`, '', (name) => {
    return name && isFree(sheet, kind, name) && declare(name, 'number');
  });
  return h(
    'section.details',
    null,
    h('h4', null, kind),
    h('div', null, rows),
    sheet.editable && adder,
  );
}

/** @param {Sheet} sheet */
function graphSection(sheet) {
  const { graph } = sheet;
  const rows = Object.keys(graph.graph.graphs ?? {}).map((name) => {
    const onclick = () => sheet.openCalled({ id: '', unit: 'call', in: { graph: name } });
    return row(sheet, 'graphs', name, [
      h('button.plain', { onclick, 'aria-label': `Open ${name}` }, 'Open'),
    ]);
  });

  const onclick = () => {
    const name = addGraph(graph);
    sheet.reveal([...graph.path, name]);
    sheet.changed();
  };
  const adder = sheet.editable && h('button.plain', { onclick }, 'New nested graph');
  return h('section.details', null, h('h4', null, 'Nested graphs'), h('div', null, rows), adder);
}

/**
 * @param {Sheet} sheet
 * @param {Variable[]} live Those of the graph on show, as a running script has them.
 */
export function declarations(sheet, live) {
  const { path, units } = sheet.graph;
  const hasPorts = path.length > 0 || units.some(({ unit }) => unit === 'enter');

  return [
    hasPorts && typedSection(sheet, 'inputs', []),
    hasPorts && typedSection(sheet, 'outputs', []),
    typedSection(sheet, 'variables', live),
    graphSection(sheet),
  ];
}
