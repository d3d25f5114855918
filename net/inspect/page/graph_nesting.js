// Edits that reach across graphs: making a nested one, and renaming what a graph declares.

import { freeName, graphsIn, isLinkable } from './graph_document.js';
import { arrange } from './graph_layout.js';

/** @import { Declarations, Graph, GraphDocument, Link, Unit } from './graph_document.js' */
/** @typedef {'variables' | 'inputs' | 'outputs' | 'graphs'} Kind */

/** Exits whose flow comes back to the unit when it ends, or goes on in another coroutine. */
const SIDE_EXITS = ['body', 'first', 'second', 'third', 'also'];

// ---- Renaming ----

/**
 * Lists the graphs in which a name that `owner` declares is not hidden by another.
 * @type {(owner: Graph, kind: Kind, name: string) => Graph[]}
 */
function graphsSeeing(owner, kind, name) {
  const inner = Object.values(owner.graphs ?? {}).filter((graph) => typeof graph === 'object');
  const open = inner.filter((graph) => !Object.hasOwn(graph[kind] ?? {}, name));
  return [owner, ...open.flatMap((graph) => graphsSeeing(graph, kind, name))];
}

/** @type {(object: Record<string, any> | undefined, from: string, to: string) => void} */
function renameKey(object, from, to) {
  if (object && Object.hasOwn(object, from)) {
    object[to] = object[from];
    delete object[from];
  }
}

/** @type {(graph: Graph, source: Unit, from: string, to: string) => void} */
function renameOutput(graph, source, from, to) {
  for (const value of (graph.units ?? []).flatMap((unit) => Object.values(unit.in ?? {}))) {
    if (value?.from === `${source.id}.${from}`) {
      value.from = `${source.id}.${to}`;
    }
  }
}

/**
 * Renames something that the graph on show declares, and every use of it in the file.
 * @type {(document: GraphDocument, kind: Kind, from: string, to: string) => void}
 */
export function renameDeclared(document, kind, from, to) {
  const { graph, scopes, path } = document;

  document.change(() => {
    if (kind === 'variables' || kind === 'graphs') {
      const port = kind.slice(0, -1);
      const users = graphsSeeing(graph, kind, from).flatMap(({ units = [] }) => units);
      users.forEach((unit) => unit.in?.[port] === from && (unit.in[port] = to));
    } else {
      const name = path[path.length - 1];
      const callers = name ? graphsSeeing(scopes[path.length - 1], 'graphs', name) : [];

      // A port is an input of the units on one side of a call, and an output of those on the other.
      for (const each of new Set([graph, ...callers])) {
        for (const unit of each.units ?? []) {
          const isCall = unit.unit === 'call' && unit.in?.graph === name;
          const isOwn = each === graph && unit.unit === (kind === 'inputs' ? 'enter' : 'return');

          if (kind === 'inputs' ? isCall : isOwn) {
            renameKey(unit.in, from, to);
          } else if (isCall || isOwn) {
            renameOutput(each, unit, from, to);
          }
        }
      }
    }
    renameKey(graph[kind], from, to);
  });
}

// ---- Nesting ----

/** @param {GraphDocument} document */
function freeGraphName(document) {
  const taken = graphsIn(document.root).flatMap(({ graph }) => Object.keys(graph.graphs ?? {}));
  return freeName('nested', (name) => taken.includes(name) || document.find(name));
}

/** @param {GraphDocument} document Returns the name of the new graph. */
export function addGraph(document) {
  const name = freeGraphName(document);
  const units = [
    { id: 'enter', unit: 'enter', at: [0, 0], next: 'return' },
    { id: 'return', unit: 'return', at: [528, 0] },
  ];

  document.change(() => ((document.graph.graphs ??= {})[name] = { units }));
  return name;
}

/**
 * Grows a set of ids along links. A set's loop also visits what is added on the way.
 * @type {(ids: string[], next: (id: string) => string[]) => Set<string>}
 */
function closure(ids, next) {
  const found = new Set(ids);
  found.forEach((id) => next(id).forEach((other) => found.add(other)));
  return found;
}

/**
 * Finds where flow comes into some actions and where it leaves them. Throws if a call cannot do the
 * same.
 * @param {GraphDocument} document
 * @param {string[]} actions
 */
function boundaryOf(document, actions) {
  const flow = document.links().filter(({ from }) => from.side === 'exit');
  const inner = flow.filter(({ from }) => actions.includes(from.unit));
  const entering = flow.filter((link) => !inner.includes(link) && actions.includes(link.to.unit));
  const leaving = inner.filter(({ to }) => !actions.includes(to.unit));

  const first =
    entering[0]?.to.unit ?? actions.find((id) => !inner.some(({ to }) => to.unit === id));
  if (!first || entering.some(({ to }) => to.unit !== first)) {
    throw new Error('Select actions that flow enters at one unit.');
  }
  if (leaving.some(({ to }) => to.unit !== leaving[0].to.unit)) {
    throw new Error('Select actions whose flow goes on to one unit at most.');
  }

  const aside = closure(
    inner.filter(({ from }) => SIDE_EXITS.includes(from.port)).map(({ to }) => to.unit),
    (id) => inner.filter(({ from }) => from.unit === id).map(({ to }) => to.unit),
  );
  if (leaving.some(({ to }) => aside.has(to.unit))) {
    throw new Error('Select all that a loop, a sequence or a fork runs, or leave that unit out.');
  }

  const exitCount = actions.flatMap(
    (id) => document.typeOf(/** @type {Unit} */ (document.find(id))).exits,
  ).length;
  return { first, entering, leaving, mayEnd: inner.length < exitCount };
}

/**
 * Declares a port for each output that the links read, and gives the port's name by link.
 * @type {(document: GraphDocument, links: Link[], ports: Declarations) => Map<Link, string>}
 */
function declarePorts(document, links, ports) {
  /** @type {Map<string, string>} */
  const names = new Map();

  return new Map(
    links.map((link) => {
      const source = `${link.from.unit}.${link.from.port}`;
      const name =
        names.get(source) ??
        freeName(link.from.port, (other) => other in ports || other === 'graph');
      const type = [link.from, link.to]
        .map((pin) => document.typeAt(pin))
        .find((each) => each !== 'any');

      names.set(source, name);
      ports[name] = { type: type && isLinkable(type) ? type : 'number' };
      return [link, name];
    }),
  );
}

/**
 * Moves units into a new nested graph, and calls it in their place. Value units are computed when
 * they are read, so each side gets those that it reads; only other outputs become ports.
 * @param {GraphDocument} document
 * @param {Unit[]} units
 * @param {number[]} at
 * @returns {string} The id of the call. Throws if the graph would then do something else.
 */
export function nest(document, units, at) {
  /** @param {string} id */
  const kindOf = (id) => document.typeOf(/** @type {Unit} */ (document.find(id))).kind;
  if (units.some(({ id, unit }) => kindOf(id) === 'event' || ['enter', 'return'].includes(unit))) {
    throw new Error('An event, an enter or a return cannot go into a nested graph.');
  }

  const ids = units.map(({ id }) => id);
  const actions = ids.filter((id) => kindOf(id) === 'action');
  const { first, entering, leaving, mayEnd } = boundaryOf(document, actions);

  const data = document.links().filter(({ from }) => from.side === 'output');
  const valuesRead = (/** @type {string} */ id) =>
    data
      .filter(({ from, to }) => to.unit === id && kindOf(from.unit) === 'value')
      .map(({ from }) => from.unit);
  const inside = closure(ids, valuesRead);
  const outside = closure(
    document.units.map(({ id }) => id).filter((id) => !inside.has(id)),
    valuesRead,
  );

  /** @type {Required<Pick<Graph, 'inputs' | 'outputs' | 'units'>>} */
  const nested = { inputs: {}, outputs: {}, units: [] };
  const inputs = declarePorts(
    document,
    data.filter(({ from, to }) => inside.has(to.unit) && !inside.has(from.unit)),
    nested.inputs,
  );
  const outputs = declarePorts(
    document,
    data.filter(({ from, to }) => outside.has(to.unit) && !outside.has(from.unit)),
    nested.outputs,
  );

  const name = freeGraphName(document);
  const [enter, back, check] = ['enter', 'return', `${name} finished`].map((id) =>
    freeName(id, (other) => document.find(other)),
  );
  const next = leaving[0]?.to.unit;

  /** @type {Unit} */
  const call = { id: name, unit: 'call', at, in: { graph: name } };
  /** @type {Unit} */
  const last = { id: back, unit: 'return' };

  document.change(() => {
    entering.forEach(({ from }) => document.put(from, name));
    leaving.forEach(({ from }) => document.put(from, back));
    outputs.forEach(
      (port, { from }) => ((last.in ??= {})[port] = { from: `${from.unit}.${from.port}` }),
    );

    const moved = document.units.filter(({ id }) => inside.has(id));
    nested.units = [
      { id: enter, unit: 'enter', next: first },
      ...moved.map((unit) => (outside.has(unit.id) ? structuredClone(unit) : unit)),
      last,
    ];
    document.graph.units = [...document.units.filter(({ id }) => outside.has(id)), call];
    outputs.forEach((port, { to }) => document.put(to, { from: `${name}.${port}` }));

    // A call goes on however its graph ends, so one that may end early says whether it did.
    if (next && mayEnd) {
      const port = freeName('finished', (other) => other in nested.outputs);
      nested.outputs[port] = { type: 'bool' };
      (last.in ??= {})[port] = true;
      call.next = check;
      document.units.push({
        id: check,
        unit: 'branch',
        at: [at[0] + 264, at[1]],
        in: { condition: { from: `${name}.${port}` } },
        next: { true: next },
      });
    } else if (next) {
      call.next = next;
    }

    (document.graph.graphs ??= {})[name] = nested;
    document.path.push(name);
    inputs.forEach((port, { from, to }) => {
      Object.assign(call.in ?? {}, { [port]: { from: `${from.unit}.${from.port}` } });
      document.put(to, { from: `${enter}.${port}` });
    });
    const places = arrange(document);
    nested.units.forEach((unit) => (unit.at = places.get(unit.id)));
    document.path.pop();
  });
  return name;
}
