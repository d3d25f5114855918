// The scoreboard, which sorts by whichever column was clicked last.

import { h } from '../../../net/inspect/page/dom.js';
import { button, capitalised, nameplate, teamName } from './widgets.js';

/** @import { Battle, Row } from './types.js' */

export class Scoreboard {
  column = 2;
  rises = false;

  /** @param {number} column */
  sortBy(column) {
    this.rises = column === this.column ? !this.rises : column < 2;
    this.column = column;
  }

  /** @type {(first: Row, second: Row) => number} */
  compare(first, second) {
    const [a, b] = [first, second].map(({ who, scores }) => [0, who.team, ...scores][this.column]);
    const byName = first.who.name.localeCompare(second.who.name, undefined, { numeric: true });
    return (this.column === 0 ? byName : a - b) * (this.rises ? 1 : -1);
  }

  /** @param {Battle} battle */
  view({ categories, rows = [], player }) {
    const heads = ['player', 'team', ...(categories ?? [])].map((name, column) => {
      const order = column === this.column && (this.rises ? 'ascending' : 'descending');
      return h(
        'th',
        { 'aria-sort': order },
        button(capitalised(name), () => this.sortBy(column)),
      );
    });

    const lines = [...rows]
      .sort((a, b) => this.compare(a, b))
      .map(({ who, scores }) => {
        const cells = [nameplate(who), teamName(String(who.team), who.team), ...scores];
        const classes = { left: who.left, own: who.player === player };
        return h(
          'tr',
          { classes },
          cells.map((cell) => h('td', null, cell)),
        );
      });

    return categories
      ? h('table', null, h('thead', null, h('tr', null, heads)), h('tbody', null, lines))
      : h('p', null, 'This game keeps no scores.');
  }
}
