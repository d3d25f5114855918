// The card of objectives that floats over the world.

import { h } from './dom.js';
import { arrowKeys, clock, icon, meter, plainName } from './widgets.js';

/** @import { Session } from './session.js' */
/** @import { IconName } from './widgets.js' */

export const ACTIVE = 1;

/** @type {[string, IconName][]} By ash_objective_state. */
const STATES = [
  ['waiting', 'dot'],
  ['active', 'flag'],
  ['succeeded', 'check'],
  ['failed', 'close'],
];

/** @param {Session} session */
export function objectivesCard(session) {
  const { objectives = [], time } = session.views;

  const inOrder = [...objectives].sort((first, second) => parseInt(first.id) - parseInt(second.id));

  const rows = inOrder.map(({ id, kind, title, state, progress, count, goal, left }) => {
    const [word, symbol] = STATES[state] ?? STATES[0];
    const standing =
      (goal > 0 && `${count} / ${goal}`) ||
      (left > 0 && clock(left / (time?.rate ?? 60))) ||
      `${Math.round(progress * 100)}%`;

    return h(
      `button.objective.${word}`,
      { tabindex: -1, onclick: () => session.select(id), title: `${plainName(kind)}: ${word}` },
      icon(symbol),
      h('span', null, title || plainName(kind)),
      h('small', null, state === ACTIVE ? standing : word),
      state === ACTIVE && meter(progress),
    );
  });
  return (
    rows.length > 0 &&
    h('section.float.objectives', arrowKeys('Objectives'), h('h2', null, 'Objectives'), rows)
  );
}
