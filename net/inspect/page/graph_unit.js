// One unit on the editor's sheet: its head, its pins, and a field for each input with no link.

import { h, isTyping, valueOf } from './dom.js';
import { isLinkable } from './graph_document.js';
import { rowsOf } from './graph_layout.js';
import { icon, iconButton, naturally, plainName } from './widgets.js';

/** @import { Pin, Unit } from './graph_document.js' */
/** @import { Sheet } from './graph_sheet.js' */
/** @import { Port } from './types.js' */

/** @param {unknown} value */
export function literalText(value) {
  return Array.isArray(value) ? value.join(', ') : String(value ?? '');
}

/**
 * Text that is no value of the type is kept as text, for the check to explain.
 * @param {string} type
 * @param {string} text
 */
export function literalFrom(type, text) {
  const numbers = text.split(',').map((part) => (part.trim() ? Number(part) : NaN));
  const numeric = numbers.every(Number.isFinite);

  if (text === '') {
    return undefined;
  }
  if (numeric && ['any', numbers.length === 1 ? 'number' : 'vector'].includes(type)) {
    return numbers.length === 1 ? numbers[0] : numbers;
  }
  return ['any', 'bool'].includes(type) && /^(true|false)$/.test(text) ? text === 'true' : text;
}

/**
 * @param {Sheet} sheet
 * @param {Unit} unit
 * @param {Port} port
 * @returns {string[] | undefined}
 */
function choicesFor({ graph, session }, unit, port) {
  const components = session.views.components ?? [];
  const { entities, assets, descriptors = [] } = session.views.names ?? {};
  const fields = components.find(({ name }) => name === unit.in?.component)?.fields;

  /** @type {Record<string, () => string[] | undefined>} */
  const lists = {
    choice: () => port.choices,
    bool: () => ['true', 'false'],
    variable: () => Object.keys(graph.visible('variables')),
    graph: () => Object.keys(graph.visible('graphs')),
    component: () => components.map(({ name }) => name).sort(),
    descriptor: () => [...(session.views.palette?.descriptors ?? []), ...descriptors],
    entity: () =>
      entities
        ?.filter((each) => !port.needs || each.components.includes(port.needs))
        .map(({ name }) => name)
        .sort(naturally),
    text: () => (unit.unit === 'scene_asset' ? assets : undefined),
    field: () => fields?.map(({ name }) => name),
  };
  return lists[port.type]?.();
}

/**
 * @param {Sheet} sheet
 * @param {Unit} unit
 * @param {Port} port
 */
function inputField(sheet, unit, port) {
  const { graph } = sheet;
  const value = unit.in?.[port.name];

  /** @param {unknown} literal */
  const put = (literal) => {
    graph.change(() => graph.put({ unit: unit.id, side: 'input', port: port.name }, literal));
    sheet.changed();
  };

  if (value?.from) {
    const unlink = iconButton('close', `Unlink ${port.name}`, () => put(undefined));
    return h('span.source', null, h('span', null, String(value.from)), sheet.editable && unlink);
  }

  const text = literalText(value);
  const fallback = port.default === undefined ? '' : literalText(port.default ?? 'none');
  const props = {
    'aria-label': `${unit.id}.${port.name}`,
    value: text,
    disabled: !sheet.editable,
    onchange: (/** @type {Event} */ event) => put(literalFrom(port.type, valueOf(event))),
  };

  // A field may also be "name[2]", and an entity may come later, so these lists only suggest.
  const choices = choicesFor(sheet, unit, port);
  if (!choices || port.type === 'field' || port.type === 'entity') {
    const list = choices && `choices for ${unit.id}.${port.name}`;
    const options = choices?.map((name) => h('option', { value: name }));
    const input = h('input', {
      ...props,
      type: 'text',
      spellcheck: 'false',
      placeholder: fallback,
      list,
    });
    return [input, options && h('datalist', { id: list }, options)];
  }

  const options = [...new Set(['', ...choices, text])].map((name) => {
    return h('option', { value: name }, name || fallback);
  });
  return h('select', { ...props, classes: { unset: !text } }, options);
}

/**
 * @param {Sheet} sheet
 * @param {Pin} pin
 * @param {string} type
 */
function pinView(sheet, pin, type) {
  const key = JSON.stringify([pin.unit, pin.side, pin.port]);
  const held = sheet.wire?.pin;

  return h(`i.pin.${pin.side}.type-${isLinkable(type) ? type : 'flow'}`, {
    'data-pin': key,
    title: type,
    classes: { linked: sheet.linked.has(key), unfit: held && sheet.graph.refusal(held, pin) },
    onpointerdown: (/** @type {PointerEvent} */ event) => sheet.dragWire(event, pin),
  });
}

/**
 * @param {Sheet} sheet
 * @param {Unit} unit
 */
export function unitView(sheet, unit) {
  const type = sheet.graph.typeOf(unit);
  const faults = sheet.faults.filter((fault) => fault.unit === unit.id);

  const rows = rowsOf(type).map(({ side, port: name }) => {
    const port =
      side === 'exit'
        ? undefined
        : type[side === 'input' ? 'inputs' : 'outputs'].find((p) => p.name === name);
    const faulty = faults.some((fault) => fault.port === name);

    return h(
      `div.port.${side}`,
      { title: port && `${port.type}: ${port.doc ?? name}`, classes: { faulty } },
      (!port || isLinkable(port.type)) &&
        pinView(sheet, { unit: unit.id, side, port: name }, port?.type ?? 'flow'),
      h('label', null, plainName(name)),
      port && side === 'input' && inputField(sheet, unit, port),
    );
  });

  const runs = sheet.activity.get(unit.id)?.runs;
  const head = h(
    'header',
    {
      title: type.doc,
      onpointerdown: (/** @type {PointerEvent} */ event) => sheet.dragUnit(event, unit),
    },
    type.kind === 'action' && pinView(sheet, { unit: unit.id, side: 'entry', port: '' }, 'flow'),
    h('strong', null, plainName(unit.id)),
    h('small', null, plainName(unit.unit)),
    !!runs &&
      h('output', { title: 'Times run' }, runs > 9999 ? `${Math.round(runs / 1000)}k` : runs),
    type.exits.length === 1 &&
      pinView(sheet, { unit: unit.id, side: 'exit', port: type.exits[0] }, 'flow'),
  );

  const [x, y] = sheet.placeOf(unit);
  const props = {
    key: unit.id,
    'data-unit': unit.id,
    style: `transform:translate(${x}px,${y}px);--glow:${sheet.glowOf(unit.id)}`,
    classes: { chosen: sheet.selected.includes(unit.id), faulty: faults.length > 0 },
    ondblclick: (/** @type {Event} */ event) => isTyping(event) || sheet.openCalled(unit),
  };
  const note = unit.note && h('p.note', { title: unit.note }, String(unit.note));
  const fault = faults[0] && h('p.fault', null, icon('warning'), causeOf(faults[0].message));
  return h(`article.unit.${type.kind}`, props, head, h('div.ports', null, rows), fault, note);
}

/** @param {string} message Drops the place, which the editor shows by pointing. */
export function causeOf(message) {
  const place = /^.*?:\d+:\d+: (?:unit "[^"]*"(?:, port "([^"]*)"| \(\w+\))?: )?/;
  return message.replace(place, (_, port) => (port ? `${port}: ` : ''));
}
