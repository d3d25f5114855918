// The searchable list of entities, and how an entity is named wherever it appears.

import { h, valueOf } from './dom.js';
import { RESULTS_PER_PAGE } from './session.js';
import { count, empty, icon, movedTo, naturally, plainName, teamColour } from './widgets.js';

/** @import { Session } from './session.js' */
/** @import { EntityHead } from './types.js' */
/** @import { IconName } from './widgets.js' */

const WORLD = '0:1';
const MOST_RESULTS = 4096;

/** @type {[string, IconName][]} The component that says best what an entity is comes first. */
const KINDS = [
  ['ash_machine', 'cube'],
  ['ash_fragment', 'cube'],
  ['ash_objective', 'flag'],
  ['ash_player', 'person'],
  ['ash_script', 'graph'],
  ['ash_block', 'block'],
  ['ash_mover', 'target'],
];

/**
 * @param {EntityHead} entity
 * @returns {{label: string, kind: IconName}}
 */
export function describe({ id, name, components }) {
  if (id === WORLD) {
    return { label: 'Resources', kind: 'globe' };
  }

  const known = KINDS.find(([component]) => components.includes(component));
  const own = components.find((component) => !component.startsWith('ash_'));
  const other = components.find((component) => component !== 'ash_family');
  const label = name || plainName(own ?? known?.[0] ?? other ?? 'entity');
  return { label, kind: known?.[1] ?? 'dot' };
}

/**
 * @param {Session} session
 * @param {string} id
 */
export function entityLink(session, id) {
  const entity = session.views.search?.found.find((other) => other.id === id);
  const label = entity && describe(entity).label;
  return h('button.link', { onclick: () => session.select(id) }, label ? `${label} ${id}` : id);
}

/** @type {(first: EntityHead, second: EntityHead) => number} The named come first. */
function inOrder(first, second) {
  return (
    Number(second.id === WORLD) - Number(first.id === WORLD) ||
    Number(!first.name) - Number(!second.name) ||
    naturally(describe(first).label, describe(second).label) ||
    naturally(first.id, second.id)
  );
}

export class EntityList {
  /** @type {EntityHead[]} */
  rows = [];

  /** @type {EntityHead[]} The answer that the rows were made from. */
  found = [];
  asked = '';
  isPointedAt = false;

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
  }

  /** In a match that runs, rows hold still under the pointer, so that a click finds its own. */
  update() {
    const { views, answered, limit } = this.session;
    const { found = [] } = views.search ?? {};
    const asked = JSON.stringify([answered, views.time?.run, limit, found.length === limit]);
    const isHeld = this.isPointedAt && !views.time?.paused && asked === this.asked;

    if (found !== this.found && !(isHeld && this.rows.length > 0)) {
      Object.assign(this, { found, asked, rows: [...found].sort(inOrder) });
    }
  }

  list() {
    const { session, rows } = this;
    const teams = new Map(session.views.scene?.bodies.map((body) => [body.id, body.team]));
    const at = rows.findIndex(({ id }) => id === session.selected);

    const options = rows.map((entity, index) => {
      const { label, kind } = describe(entity);
      const team = teams.get(entity.id);
      const props = {
        id: `entity-${index}`,
        role: 'option',
        'aria-selected': String(index === at),
        title: entity.components.join(', '),
        classes: { faded: !entity.active || entity.parked },
        style: team && `--icon:${teamColour(team)}`,
        onclick: () => session.select(entity.id),
      };
      return h('div.row', props, icon(kind), h('span', null, label), h('code', null, entity.id));
    });

    const props = {
      role: 'listbox',
      tabindex: 0,
      'aria-label': 'Entities',
      'aria-activedescendant': at >= 0 && `entity-${at}`,
      'data-query': session.answered,
      onpointerenter: () => (this.isPointedAt = true),
      onpointerleave: () => (this.isPointedAt = false),
      onkeydown: (/** @type {KeyboardEvent} */ event) => {
        const now = this.rows.findIndex(({ id }) => id === session.selected);
        const next = this.rows[movedTo(event, now, this.rows.length) ?? -1];
        return next ? session.select(next.id) : undefined;
      },
    };
    return h('div', props, options);
  }

  view() {
    const { session } = this;
    const { found = [], total = 0 } = session.views.search ?? {};
    this.update();

    const input = {
      type: 'search',
      placeholder: 'Search',
      'aria-label': 'Search entities',
      title: 'Parts of names and components, or an index',
      maxlength: 200,
      spellcheck: 'false',
      value: session.query,
      oninput: (/** @type {Event} */ event) => session.search(valueOf(event)),
    };
    const showMore = () => {
      session.limit += 2 * RESULTS_PER_PAGE;
      session.refresh();
    };

    return h(
      'aside.side.entities',
      null,
      h('h2', null, 'Entities', h('span.tally', null, count(total))),
      h('label.search', null, icon('search'), h('input', input), h('kbd', null, '/')),
      h(
        'div.scroll',
        null,
        this.list(),
        found.length < Math.min(total, MOST_RESULTS) &&
          h('button.plain.more', { onclick: showMore }, `${count(total - found.length)} more`),
        session.views.about && total === 0 && empty('Nothing matches', session.failures.search),
      ),
    );
  }
}
