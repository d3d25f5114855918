// The tabs under the world: systems, scoreboard, tables, the pool, and a host's own views.

import { h } from './dom.js';
import { SystemsPanel } from './systems.js';
import {
  SortedTable,
  bytes,
  count,
  duration,
  empty,
  figures,
  iconButton,
  meter,
  plainName,
  stem,
  swatch,
  tab,
  teamColour,
} from './widgets.js';

/** @import { Child } from './dom.js' */
/** @import { Session } from './session.js' */
/** @import { Client, Pool, Scoreboard, ScoreRow, Tables } from './types.js' */

const PANELS = ['systems', 'clients', 'scoreboard', 'tables', 'pool'];
const SHOWN_ELSEWHERE = [
  ...['about', 'time', 'components', 'search', 'entity', 'scene', 'terrain', 'fog'],
  ...['objectives', 'agent', 'scripts', 'palette', 'match', 'graphs', 'names', 'physics'],
];
const OF_AN_ENTITY = 1;

/**
 * @param {unknown} value
 * @returns {Child}
 */
function valueTree(value) {
  if (value === null || typeof value !== 'object') {
    return h('code', null, String(value));
  }

  const members = Object.entries(value).map(([name, member]) => {
    return h('li', null, h('span', null, name), valueTree(member));
  });
  return h('ul.value-tree', null, members);
}

export class Dock {
  chosen = 'systems';
  open = true;

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    this.systems = new SystemsPanel(session);
    this.scoreTable = new SortedTable(session.redraw, 2);
    this.memoryTable = new SortedTable(session.redraw, 5);
    this.clientTable = new SortedTable(session.redraw, 2);
    this.poolTable = new SortedTable(session.redraw, 2);
  }

  wanted() {
    return this.open ? [this.chosen] : [];
  }

  paint() {
    this.systems.paint();
  }

  /** @param {Scoreboard} board */
  scoreboard({ categories, rows }) {
    /** @param {ScoreRow} row */
    const player = ({ name, team, left }) => {
      return [swatch(teamColour(team)), name, ' ', left && h('span.chip', null, 'left')];
    };

    const scores = categories.map((name, at) => ({
      title: plainName(name),
      value: (/** @type {ScoreRow} */ row) => row.scores[at],
    }));
    const table = this.scoreTable.view(
      [
        { title: 'Player', value: (row) => row.name, cell: player },
        { title: 'Team', value: (row) => row.team },
        ...scores,
      ],
      [...rows].sort((first, second) => first.order - second.order),
      (row) => ({ classes: { faded: row.left } }),
    );
    return h('div.scroll', null, rows.length > 0 ? table : empty('No players yet'));
  }

  /** @param {Client[]} clients */
  clients(clients) {
    /** @param {Client} row */
    const client = ({ name, team, held }) => {
      return [swatch(teamColour(team)), name, ' ', held && h('span.chip', null, 'seat held')];
    };

    const table = this.clientTable.view(
      [
        { title: 'Client', value: (row) => row.name, cell: client },
        { title: 'Team', value: (row) => row.team },
        {
          title: 'Round trip',
          value: (row) => row.roundTrip,
          cell: (row) => duration(row.roundTrip),
        },
        { title: 'Ticks rewound', value: (row) => Math.round(row.behind) },
        { title: 'Late inputs', value: (row) => row.late },
        { title: 'Sent', value: (row) => row.sent, cell: (row) => bytes(row.sent) },
        { title: 'Received', value: (row) => row.received, cell: (row) => bytes(row.received) },
      ],
      clients,
      (row) => ({ classes: { faded: row.held } }),
    );
    return h('div.scroll', null, clients.length > 0 ? table : empty('No clients yet'));
  }

  /** @param {Tables} memory */
  tables(memory) {
    const rows = memory.archetypes;
    const largest = Math.max(...rows.map((row) => row.bytes));

    /** @param {(typeof rows)[0]} row */
    const chips = ({ components }) => {
      return components.map((name) => {
        return h(
          'button.chip',
          { tabindex: -1, onclick: () => this.session.search(name), title: name },
          name.replace(/^ash_+/, ''),
        );
      });
    };

    const table = this.memoryTable.view(
      [
        { title: 'Components', value: (row) => row.components.join(), cell: chips },
        { title: 'Tables', value: (row) => row.tables },
        { title: 'Rows', value: (row) => row.rows },
        { title: 'Active', value: (row) => row.active },
        { title: 'Parked', value: (row) => row.parked },
        {
          title: 'Row data',
          value: (row) => row.bytes,
          cell: (row) => [bytes(row.bytes), meter(row.bytes / largest)],
        },
      ],
      rows,
    );

    const totals = figures([
      ['Entities', count(memory.entities)],
      ['Tables', count(memory.tables)],
      ['Groups', count(memory.groups)],
      ['Assets', count(memory.assets)],
      ['Memory', bytes(memory.bytes)],
      ['History', bytes(memory.history)],
    ]);
    return [totals, h('div.scroll', null, table)];
  }

  /** @param {Pool} pool */
  pool(pool) {
    const table = this.poolTable.view(
      [
        { title: 'Blueprint', value: (row) => row.name, cell: (row) => stem(row.name) },
        { title: 'Blocks', value: (row) => row.blocks },
        { title: 'In play', value: (row) => row.machines },
        { title: 'Wrecks', value: (row) => row.wrecks },
      ],
      pool.blueprints,
    );

    const totals = figures([
      ['Built', count(pool.built)],
      ['Reused', count(pool.reused)],
      ['Parked', count(pool.parked)],
      ['Evicted', count(pool.evicted)],
      ['Blocks lost', count(pool.destroyed)],
    ]);
    return [totals, h('div.scroll', null, table)];
  }

  content() {
    const { chosen, session } = this;
    const value = session.views[chosen];

    if (value === undefined) {
      return empty('Nothing to show', session.failures[chosen]);
    }
    if (chosen === 'systems') {
      return this.systems.view(value);
    }
    if (
      chosen === 'clients' ||
      chosen === 'scoreboard' ||
      chosen === 'tables' ||
      chosen === 'pool'
    ) {
      return this[chosen](value);
    }
    return h('div.scroll', null, valueTree(value));
  }

  /**
   * @param {string} name
   * @param {boolean} open
   */
  show(name, open) {
    this.chosen = name;
    this.open = open;
    this.session.refresh();
  }

  view() {
    const { chosen, open, session } = this;
    const own = Object.entries(session.views.about?.views ?? {})
      .filter(([name, subject]) => subject <= OF_AN_ENTITY && !SHOWN_ELSEWHERE.includes(name))
      .map(([name]) => name);

    const names = new Set([...PANELS.filter((name) => session.offers(name)), ...own]);
    const tabs = [...names].map((name) => {
      return tab(plainName(name), open && name === chosen, () => this.show(name, true));
    });
    const fold = iconButton('down', open ? 'Hide panel' : 'Show panel', () =>
      this.show(chosen, !open),
    );

    return h(
      'section.dock',
      { classes: { open } },
      h('nav', { role: 'tablist' }, tabs, fold),
      open && h('div.dock-body', { key: chosen, role: 'tabpanel' }, this.content()),
    );
  }
}
