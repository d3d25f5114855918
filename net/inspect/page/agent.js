// An agent's behaviour tree, with the state of each node, and its blackboard.

import { h } from './dom.js';
import { entityLink } from './entities.js';

/** @import { Session } from './session.js' */
/** @import { Agent, TreeEntry, TreeNode } from './types.js' */

/** @type {Record<string, string>} */
const STATES = { r: 'running', s: 'success', f: 'failure', k: 'skipped' };

/**
 * @param {Session} session
 * @param {TreeEntry} entry
 */
function entryValue(session, { type, value }) {
  if (value === null) {
    return h('code.fixed', null, 'not set');
  }
  if (type === 'entity') {
    return entityLink(session, String(value));
  }
  return h('code', null, Array.isArray(value) ? value.join(', ') : String(value));
}

/**
 * @param {Session} session
 * @param {Agent} agent
 */
export function agentView(session, agent) {
  /** @type {TreeNode[]} */
  const nodes = session.asset('tree', agent.tree) ?? [];

  const lines = nodes.map(({ type, name, depth, ports: attributes }, index) => {
    const ports = Object.entries(attributes)
      .map((pair) => pair.join('='))
      .join(' ');
    const state = STATES[agent.states[index]];
    return h(
      `div.node.${state ?? 'idle'}`,
      { style: `--depth:${depth}`, title: `${type} ${ports}` },
      h('i'),
      h('span', null, name),
      h('small', null, name === type ? ports : type),
      state && h('em', null, state),
    );
  });

  const entries = agent.entries.map((entry) => {
    const key = nodes[entry.subtree] ? `${nodes[entry.subtree].name}/${entry.key}` : entry.key;
    return h('div.field', null, h('span', { title: key }, key), entryValue(session, entry));
  });

  return [
    h('div.tree', null, lines),
    entries.length > 0 && h('h4', null, 'Blackboard'),
    ...entries,
  ];
}
