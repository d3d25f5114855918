// Time per system: a stacked bar for each recent tick, and a table of means and peaks.

import { h } from './dom.js';
import { SortedTable, duration, empty, meter, swatch } from './widgets.js';

/** @import { Session } from './session.js' */
/** @import { Systems } from './types.js' */

const COLOURS = ['#f5b14c', '#4fa3ff', '#56d68c', '#c58bff', '#ff7d6e', '#45d7e0', '#e6df73'];
const OTHER_COLOUR = '#566074';
const BARS = 120;
const MARGIN = { left: 58, right: 12, top: 34, bottom: 12 };

/** @param {number[]} values */
function sum(values) {
  return values.reduce((total, value) => total + value, 0);
}

/**
 * The least of 1, 2, 4, 6, 10, 20... that is at least the value.
 * @param {number} value
 */
function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 4, 6].find((step) => step * power >= value) ?? 10);
}

export class SystemsPanel {
  /** @type {string[]} The system that wears each colour. One keeps it while it stays costly. */
  coloured = [];

  /** @type {unknown[]} What the chart last showed. */
  painted = [];

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    this.table = new SortedTable(session.redraw, 1);
  }

  /** @param {string} name */
  colourOf(name) {
    return COLOURS[this.coloured.indexOf(name)] ?? OTHER_COLOUR;
  }

  /** @param {string[]} costliest */
  dealColours(costliest) {
    const newcomers = costliest.filter((name) => !this.coloured.includes(name));
    this.coloured = COLOURS.map((_, at) => {
      return costliest.includes(this.coloured[at]) ? this.coloured[at] : (newcomers.shift() ?? '');
    });
  }

  /** @param {Systems} systems */
  view({ names, ticks }) {
    if (ticks.length === 0) {
      return empty('No timings yet', 'They appear as ticks run.');
    }

    const rows = names.map((name, at) => {
      const times = ticks.map(({ ns }) => ns[at] ?? 0);
      return { name, mean: sum(times) / times.length, peak: Math.max(...times) };
    });
    rows.sort((first, second) => second.mean - first.mean);
    this.dealColours(rows.slice(0, COLOURS.length).map((row) => row.name));

    const total = sum(rows.map((row) => row.mean));
    const budget = 1e9 / (this.session.views.time?.rate ?? 60);
    const table = this.table.view(
      [
        {
          title: 'System',
          value: (row) => row.name,
          cell: ({ name }) => [swatch(this.colourOf(name)), name],
        },
        {
          title: 'Mean',
          value: (row) => row.mean,
          cell: ({ name, mean }) => [duration(mean), meter(mean / total, this.colourOf(name))],
        },
        { title: 'Peak', value: (row) => row.peak, cell: (row) => duration(row.peak) },
      ],
      rows,
    );

    const share = `in systems a tick, ${((total / budget) * 100).toFixed(1)}% of its budget`;
    const caption = h('p', null, h('strong', null, duration(total)), share);
    const canvas = h('canvas', { role: 'img', 'aria-label': 'Time per system in recent ticks' });
    return [h('div.chart', null, caption, canvas), h('div.scroll.costs', null, table)];
  }

  paint() {
    /** @type {HTMLCanvasElement | null} */
    const canvas = document.querySelector('.chart canvas');
    const { systems } = this.session.views;
    const showing = [canvas, systems, canvas?.clientWidth];
    const pen = canvas?.getContext('2d');
    if (!canvas || !pen || !systems || showing.every((part, at) => part === this.painted[at])) {
      return;
    }

    this.painted = showing;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.translate(MARGIN.left, canvas.clientHeight - MARGIN.bottom);

    const width = canvas.clientWidth - MARGIN.left - MARGIN.right;
    const height = canvas.clientHeight - MARGIN.top - MARGIN.bottom;
    this.paintChart(pen, systems, width, height);
  }

  /**
   * @param {CanvasRenderingContext2D} pen With its origin at the foot of the axis.
   * @param {Systems} systems
   * @param {number} width
   * @param {number} height
   */
  paintChart(pen, { names, ticks }, width, height) {
    // A few spikes run off the top, so that they do not flatten all the other ticks.
    const totals = ticks.map(({ ns }) => sum(ns)).sort((a, b) => a - b);
    const top = roundUp(Math.max(totals[Math.floor(totals.length * 0.95)] ?? 0, 1000));

    pen.font = `11px ${getComputedStyle(pen.canvas).fontFamily}`;
    pen.textAlign = 'right';
    for (const level of [0, 0.5, 1]) {
      pen.fillStyle = '#262c38';
      pen.fillRect(0, Math.round(-level * height), width, 1);
      pen.fillStyle = '#8590a3';
      pen.fillText(level ? duration(level * top) : '0', -8, 4 - level * height);
    }

    const pitch = width / BARS;
    const order = this.coloured.map((name) => names.indexOf(name));
    ticks.forEach(({ ns }, at) => {
      const parts = order.map((index) => ns[index] ?? 0);
      let base = 0;

      [...parts, sum(ns) - sum(parts)].forEach((part, rank) => {
        const rise = Math.min((part / top) * height, height + 4 - base);
        pen.fillStyle = COLOURS[rank] ?? OTHER_COLOUR;
        pen.fillRect(width - (ticks.length - at) * pitch, -base - rise, pitch * 0.75, rise);
        base += rise;
      });
    });
  }
}
