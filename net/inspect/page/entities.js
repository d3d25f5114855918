// The searchable list of entities, and how an entity is named wherever it appears.

import { h, valueOf } from './dom.js';
import { RESULTS_PER_PAGE } from './session.js';
import { count, empty, icon, plainName, stem, teamColour } from './widgets.js';

/** @import { Session } from './session.js' */
/** @import { Body, EntityHead } from './types.js' */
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
 * @param {Session} session
 * @param {EntityHead} entity
 * @param {Body | undefined} body
 * @returns {{label: string, kind: IconName}}
 */
export function describe(session, { id, name, components }, body) {
  if (id === WORLD) {
    return { label: 'Resources', kind: 'globe' };
  }

  const known = KINDS.find(([component]) => components.includes(component));
  const own = components.find((component) => !component.startsWith('ash_'));
  const other = components.find((component) => component !== 'ash_family');
  const model = body?.model && stem(session.asset('blueprint', body.model)?.name ?? '');
  const label = name || model || plainName(own ?? known?.[0] ?? other ?? 'entity');
  return { label, kind: known?.[1] ?? 'dot' };
}

/**
 * @param {Session} session
 * @param {string} id
 */
export function entityLink(session, id) {
  const { search, scene } = session.views;
  const entity = search?.found.find((other) => other.id === id);
  const label =
    entity &&
    describe(
      session,
      entity,
      scene?.bodies.find((body) => body.id === id),
    ).label;
  return h('button.link', { onclick: () => session.select(id) }, label ? `${label} ${id}` : id);
}

/** @param {Session} session */
function rows(session) {
  const bodies = new Map(session.views.scene?.bodies.map((body) => [body.id, body]));

  return (session.views.search?.found ?? []).map((entity) => {
    const { label, kind } = describe(session, entity, bodies.get(entity.id));
    const team = bodies.get(entity.id)?.team;
    const props = {
      role: 'option',
      'aria-selected': String(entity.id === session.selected),
      title: entity.components.join(', '),
      classes: { faded: !entity.active || entity.parked },
      style: team && `--icon:${teamColour(team)}`,
      onclick: () => session.select(entity.id),
    };
    return h('button.row', props, icon(kind), h('span', null, label), h('code', null, entity.id));
  });
}

/** @param {Session} session */
export function entityList(session) {
  const { found = [], total = 0 } = session.views.search ?? {};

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
  const list = { role: 'listbox', 'aria-label': 'Entities', 'data-query': session.answered };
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
      h('div', list, rows(session)),
      found.length < Math.min(total, MOST_RESULTS) &&
        h('button.plain.more', { onclick: showMore }, `${count(total - found.length)} more`),
      session.views.about && total === 0 && empty('Nothing matches', session.failures.search),
    ),
  );
}
