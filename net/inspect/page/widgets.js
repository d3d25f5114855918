// What every panel is made of: icons, buttons, tables, colours and the wording of numbers.

import { h } from './dom.js';

/** @import { Child } from './dom.js' */

const ICONS = {
  logo: 'M1 2h8v3.4H1zM10 2h5v3.4h-5zM1 6.3h4v3.4H1zM6 6.3h9v3.4H6zM1 10.6h8V14H1zM10 10.6h5V14h-5z',
  play: 'M5 3l8 5-8 5z',
  pause: 'M5.5 3v10M10.5 3v10',
  back: 'M4 3.5v9M12 4L7 8l5 4z',
  step: 'M12 3.5v9M4 4l5 4-5 4z',
  restart: 'M3 8a5 5 0 1 0 1.7-3.8L3 5.8M3 2.8v3h3',
  cube: 'M8 2l5.5 3v6L8 14l-5.5-3V5zM8 8v6M8 8l5.5-3M8 8L2.5 5',
  graph: 'M1.5 3h4v4h-4zM10.5 9h4v4h-4zM5.5 5c4 0 1 6 5 6',
  search: 'M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zM10.5 10.5L14 14',
  frame: 'M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10',
  target: 'M8 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM8 1.5V5M8 11v3.5M1.5 8H5M11 8h3.5',
  path: 'M2.5 13l3.5-6 4 3 3.5-7',
  label: 'M3 5V3.5h10V5M8 3.5v9M6 12.5h4',
  flag: 'M4 14V2.5h8.5L10.5 5.5l2 3H4',
  person: 'M8 2.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5zM3 13.5c.5-5 9.5-5 10 0',
  globe: 'M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2zM2 8h12M8 2c-3 3-3 9 0 12 3-3 3-9 0-12',
  block: 'M5 5h6v6H5z',
  dot: 'M8 5a3 3 0 1 0 0 6 3 3 0 0 0 0-6z',
  down: 'M4.5 6.5L8 10l3.5-3.5',
  check: 'M3.5 8.5l3 3 6-7',
  close: 'M4 4l8 8M12 4l-8 8',
  plus: 'M8 3v10M3 8h10',
  undo: 'M5.5 3L2.5 6l3 3M2.5 6H10a3.5 3.5 0 0 1 0 7H7',
  redo: 'M10.5 3l3 3-3 3M13.5 6H6a3.5 3.5 0 0 0 0 7h3',
  download: 'M8 2.5V10M5 7l3 3 3-3M3 13h10',
  copy: 'M5.5 5.5h8v8h-8zM2.5 10.5v-8h8',
  nest: 'M2 3h12v10H2zM4.5 6h2.5v2.5H4.5zM9 7.5h2.5V10H9zM7 7.2l2 1.5',
  wheel: 'M8 2a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM8 6v7.5M3 13.5h10',
  trash: 'M3 4.5h10M6.5 2.5h3M4.5 4.5l.5 9h6l.5-9',
  warning: 'M8 2.5l6 11H2zM8 6.5v3M8 11.4v.2',
};

/** @typedef {keyof typeof ICONS} IconName */

/** @param {IconName} name */
export function icon(name) {
  const props = { viewBox: '0 0 16 16', 'aria-hidden': 'true' };
  return h(`svg.icon.icon-${name}`, props, h('path', { d: ICONS[name] }));
}

/**
 * @param {IconName} name
 * @param {string} label
 * @param {() => void} onclick
 * @param {{pressed?: boolean, disabled?: boolean, keys?: string}} [options]
 */
export function iconButton(name, label, onclick, { pressed, disabled, keys } = {}) {
  const props = {
    onclick,
    disabled,
    title: keys ? `${label} (${keys})` : label,
    'aria-label': label,
    'aria-pressed': pressed === undefined ? null : String(pressed),
  };
  return h('button.square', props, icon(name));
}

/**
 * @param {string} label
 * @param {boolean} chosen
 * @param {() => void} onclick
 * @param {IconName} [name]
 */
export function tab(label, chosen, onclick, name) {
  const props = { role: 'tab', 'aria-selected': String(chosen), onclick };
  return h('button.tab', props, name && icon(name), label);
}

/**
 * @param {string} title
 * @param {string} [advice]
 */
export function empty(title, advice) {
  return h('div.empty', null, h('strong', null, title), advice);
}

/**
 * @param {number} fraction
 * @param {string} [colour]
 */
export function meter(fraction, colour = 'var(--accent)') {
  const width = Math.max(0, Math.min(1, fraction || 0)) * 100;
  return h('span.meter', null, h('i', { style: `width:${width}%;background:${colour}` }));
}

/** @param {string} colour */
export function swatch(colour) {
  return h('i.swatch', { style: `background:${colour}` });
}

/** @param {[string, string][]} pairs A label and its value. */
export function figures(pairs) {
  const cells = pairs.map(([label, value]) => {
    return h('div', null, h('dt', null, label), h('dd', null, value));
  });
  return h('dl.figures', null, cells);
}

/** Orders names as people do: Bot 2 comes before Bot 10. */
export const naturally = new Intl.Collator('en', { numeric: true }).compare;

/**
 * Gives where an arrow, Home or End key leads in a list, or undefined for any other key.
 * @type {(event: KeyboardEvent, at: number, length: number) => number | undefined}
 */
export function movedTo(event, at, length) {
  /** @type {Record<string, number | undefined>} */
  const moves = {
    ArrowDown: at + 1,
    ArrowUp: at - 1,
    PageDown: at + 12,
    PageUp: at - 12,
    Home: 0,
    End: length,
  };
  const to = moves[event.key];
  if (to === undefined || length === 0) {
    return undefined;
  }

  event.preventDefault();
  return Math.max(0, Math.min(to, length - 1));
}

/** @param {string} label Makes one tab stop of a list whose buttons have a tabindex of -1. */
export function arrowKeys(label) {
  /** @param {KeyboardEvent} event */
  const onkeydown = (event) => {
    const buttons = [.../** @type {Element} */ (event.currentTarget).querySelectorAll('button')];
    const to = movedTo(
      event,
      buttons.findIndex((button) => button === event.target),
      buttons.length,
    );
    buttons[to ?? -1]?.focus();
  };
  return { role: 'group', 'aria-label': label, tabindex: 0, onkeydown };
}

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => string | number} value What it sorts by.
 * @property {(row: Row) => Child | Child[]} [cell]
 */

/** A table that sorts, stably, by the column whose head was clicked. */
export class SortedTable {
  /**
   * @param {() => void} redraw
   * @param {number} column The first to sort by, from the largest down.
   */
  constructor(redraw, column) {
    this.redraw = redraw;
    this.column = column;
    this.rising = false;
  }

  /**
   * @template Row
   * @param {Column<Row>[]} columns
   * @param {Row[]} rows
   * @param {(row: Row) => Record<string, any>} [propsOf]
   */
  view(columns, rows, propsOf = () => ({})) {
    const { value } = columns[Math.min(this.column, columns.length - 1)];
    const sorted = [...rows].sort((first, second) => {
      const [a, b] = [value(first), value(second)];
      const order = typeof a === 'string' ? naturally(a, String(b)) : a - Number(b);
      return this.rising ? order : -order;
    });

    const numeric = columns.map((column) => rows[0] && typeof column.value(rows[0]) === 'number');
    const heads = columns.map(({ title }, index) => this.head(title, index, !!numeric[index]));
    const lines = sorted.map((row) => {
      const cells = columns.map((column, index) => {
        const content = column.cell ? column.cell(row) : count(Number(column.value(row)));
        return h('td', { classes: { number: numeric[index] } }, content);
      });
      return h('tr', propsOf(row), cells);
    });

    return h(
      'table',
      { ...arrowKeys('Table'), role: null },
      h('thead', null, h('tr', null, heads)),
      h('tbody', null, lines),
    );
  }

  /**
   * @param {string} title
   * @param {number} index
   * @param {boolean} numeric
   */
  head(title, index, numeric) {
    const onclick = () => {
      this.rising = index === this.column ? !this.rising : !numeric;
      this.column = index;
      this.redraw();
    };
    const order = index === this.column && (this.rising ? 'ascending' : 'descending');
    const props = { 'aria-sort': order, classes: { number: numeric } };
    return h('th', props, h('button', { onclick, tabindex: -1 }, title, order && icon('down')));
  }
}

const TEAM_COLOURS = ['#4fa3ff', '#ff6b5e', '#56d68c', '#c58bff', '#ffd24d', '#45d7e0', '#ff8fc7'];

/** @param {number | undefined} team */
export function teamColour(team) {
  return team ? TEAM_COLOURS[(team - 1) % TEAM_COLOURS.length] : '#b4bdcb';
}

const WHOLE = new Intl.NumberFormat('en');

/** @param {number} value */
export function count(value) {
  return WHOLE.format(value);
}

/**
 * @param {number} value
 * @param {string[]} units Each a thousand times the one before.
 */
function scaled(value, units) {
  const power = Math.min(units.length - 1, Math.floor(Math.log10(Math.max(value, 1)) / 3));
  const shown = value / 1000 ** power;
  return `${shown.toFixed(power > 0 && shown < 100 ? 1 : 0)} ${units[power]}`;
}

/** @param {number} value */
export function bytes(value) {
  return scaled(value, ['B', 'kB', 'MB', 'GB']);
}

/** @param {number} nanoseconds */
export function duration(nanoseconds) {
  return scaled(nanoseconds, ['ns', 'µs', 'ms', 's']);
}

/** @param {number} seconds */
export function clock(seconds) {
  const whole = Math.floor(seconds);
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, '0')}`;
}

/** @param {string} path Such as "models/tank.vox", which becomes "tank". */
export function stem(path) {
  return path.replace(/^.*\/|\.\w+$/g, '');
}

/** @param {string} name Such as "ash_block_health", which becomes "block health". */
export function plainName(name) {
  return name.replace(/^ash_+/, '').replaceAll('_', ' ');
}
