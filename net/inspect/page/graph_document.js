// A script graph being edited: its text, the edits that can be made, and undo. sim/rules/graphs.md
// gives the format. The text is the document, so undoing is going back to an earlier text.

import { lineOf, parse, rewrite } from './jsonc.js';

/** @import { Component, Port, UnitType } from './types.js' */

/**
 * @typedef {object} Unit
 * @property {string} id
 * @property {string} unit
 * @property {Record<string, any>} [in]
 * @property {string | Record<string, string>} [next]
 * @property {number[]} [at]
 * @property {string} [note]
 *
 * @typedef {Record<string, {type: string, value?: unknown}>} Declarations
 * @typedef {{units?: Unit[], variables?: Declarations, inputs?: Declarations,
 *   outputs?: Declarations, graphs?: Record<string, Graph | string>}} Graph
 *
 * @typedef {{unit: string, side: 'entry' | 'exit' | 'input' | 'output', port: string}} Pin
 * @typedef {{from: Pin, to: Pin}} Link
 */

export const DATA_TYPES = ['number', 'bool', 'text', 'vector', 'entity', 'asset', 'group'];

/** @param {Declarations | undefined} declarations */
function portsFrom(declarations) {
  return Object.entries(declarations ?? {}).map(([name, { type, value }]) => {
    return { name, type, default: value };
  });
}

/** @param {string} type False for a setting, which is written and never linked. */
export function isLinkable(type) {
  return type === 'any' || DATA_TYPES.includes(type);
}

/** @param {any} value */
function isUnit(value) {
  return typeof value?.id === 'string' && typeof value.unit === 'string';
}

/**
 * Lists a graph and all that are written inside it, each with the names that lead to it.
 * @param {Graph} graph
 * @param {string[]} [path]
 * @returns {{graph: Graph, path: string[]}[]}
 */
export function graphsIn(graph, path = []) {
  const nested = Object.entries(graph.graphs ?? {}).flatMap(([name, inner]) => {
    return inner && typeof inner === 'object' ? graphsIn(inner, [...path, name]) : [];
  });
  return [{ graph, path }, ...nested];
}

/** @param {string} text True if a sheet can show it. The game's own reader judges the rest. */
export function isGraph(text) {
  try {
    return graphsIn(parse(text).value).every(({ graph }) => (graph.units ?? []).every(isUnit));
  } catch {
    return false;
  }
}

/** @type {(stem: string, isTaken: (name: string) => unknown) => string} */
export function freeName(stem, isTaken) {
  let name = stem;
  for (let number = 2; isTaken(name); number++) {
    name = `${stem.replace(/_\d+$/, '')}_${number}`;
  }
  return name;
}

export class GraphDocument {
  /** @type {string[]} */
  undone = [];

  /** @type {string[]} */
  done = [];

  /** @type {string[]} The names of the nested graphs that lead to the one on show. */
  path = [];

  /**
   * @param {string} text
   * @param {UnitType[]} types
   * @param {Component[]} [components]
   */
  constructor(text, types, components = []) {
    this.components = components;
    this.text = text;
    this.types = new Map(types.map((type) => [type.name, type]));

    /** @type {Graph} */
    this.root = parse(text).value;
  }

  /** The graph on show and those around it, from the top down. */
  get scopes() {
    const scopes = [this.root];
    this.path.forEach((name, depth) => scopes.push(Object(scopes[depth].graphs?.[name])));
    return scopes;
  }

  get graph() {
    return this.scopes[this.path.length];
  }

  get units() {
    return this.graph.units ?? [];
  }

  /** @param {'variables' | 'graphs'} key What the graph on show can name. */
  visible(key) {
    return Object.assign(Object.create(null), ...this.scopes.map((scope) => scope[key]));
  }

  /** @param {string} id */
  find(id) {
    return this.units.find((unit) => unit.id === id);
  }

  /**
   * The unit's type, with the ports that its settings and its graph give it.
   * @param {Unit} unit
   * @returns {UnitType}
   */
  typeOf(unit) {
    const unknown = { name: unit.unit, category: '', kind: 'action', doc: '' };
    const type = this.types.get(unit.unit) ?? { ...unknown, inputs: [], outputs: [], exits: [] };

    const called = unit.unit === 'call' ? this.visible('graphs')[unit.in?.graph] : undefined;
    const inputs = portsFrom(unit.unit === 'return' ? this.graph.outputs : called?.inputs);
    const outputs = portsFrom(unit.unit === 'enter' ? this.graph.inputs : called?.outputs);

    // What is written but not declared still shows, so that it can be seen and removed.
    const declared = [...type.inputs, ...inputs];
    const strays = Object.keys(unit.in ?? {})
      .filter((name) => !declared.some((port) => port.name === name))
      .map((name) => ({ name, type: 'any' }));

    // A graph in another file declares its ports there, so its outputs are known by their readers.
    if (typeof called === 'string') {
      const read = this.units.flatMap((other) =>
        Object.values(other.in ?? {}).map((v) => `${v?.from}`.split('.')),
      );
      const names = new Set(
        read.filter(([id, port]) => id === unit.id && port).map(([, port]) => port),
      );
      outputs.push(...[...names].map((name) => ({ name, type: 'any', default: undefined })));
    }

    const variable = this.visible('variables')[unit.in?.variable]?.type ?? this.fieldType(unit);

    /** @type {(port: Port) => Port} */
    const settled = (port) =>
      port.type === 'any' && variable ? { ...port, type: variable } : port;
    return {
      ...type,
      inputs: [...declared, ...strays].map(settled),
      outputs: [...type.outputs, ...outputs].map(settled),
    };
  }

  /** @param {Unit} unit The type of the field that it names, if that is one of a graph's own. */
  fieldType(unit) {
    const fields = this.components.find(({ name }) => name === unit.in?.component)?.fields;
    const type = fields?.find(({ name }) => name === unit.in?.field)?.type;
    return DATA_TYPES.find((each) => each === type);
  }

  /** @param {Pin} pin */
  typeAt({ unit, side, port }) {
    const owner = this.find(unit);
    if (!owner || side === 'entry' || side === 'exit') {
      return 'flow';
    }
    return this.typeOf(owner)[`${side}s`].find(({ name }) => name === port)?.type ?? 'any';
  }

  /**
   * @param {Unit} unit
   * @returns {Record<string, string>}
   */
  exitsOf(unit) {
    const first = this.typeOf(unit).exits[0] ?? 'then';
    return typeof unit.next === 'string' ? { [first]: unit.next } : { ...unit.next };
  }

  /** @returns {Link[]} */
  links() {
    const byId = new Map(this.units.map((unit) => [unit.id, unit]));

    /** @type {Link[]} */
    const links = [];
    for (const unit of this.units) {
      for (const [port, next] of Object.entries(this.exitsOf(unit))) {
        const from = /** @type {Pin} */ ({ unit: unit.id, side: 'exit', port });
        links.push({ from, to: { unit: next, side: 'entry', port: '' } });
      }

      for (const [port, value] of Object.entries(unit.in ?? {})) {
        const [id, output] = typeof value?.from === 'string' ? value.from.split('.') : [];
        const source = byId.get(id);
        if (source) {
          const name = output ?? this.typeOf(source).outputs[0]?.name;
          const to = /** @type {Pin} */ ({ unit: unit.id, side: 'input', port });
          links.push({ from: { unit: id, side: 'output', port: name }, to });
        }
      }
    }
    return links.filter(({ to }) => byId.has(to.unit));
  }

  /**
   * Says why two pins cannot be linked, or gives "".
   * @param {Pin} first
   * @param {Pin} second
   */
  refusal(first, second) {
    const sides = [first.side, second.side].sort().join();
    const [one, other] = [this.typeAt(first), this.typeAt(second)];

    if (sides !== 'entry,exit' && sides !== 'input,output') {
      return 'Link an exit to the start of an action, or an output to an input.';
    }
    if (first.unit === second.unit && sides === 'input,output') {
      return 'A unit cannot feed itself.';
    }
    const fits = one === other || one === 'any' || other === 'any';
    return fits ? '' : `The types differ: ${first.port} is ${one}, and ${second.port} is ${other}.`;
  }

  // ---- Edits ----

  /** @param {string} text */
  show(text) {
    this.text = text;
    this.root = parse(text).value;

    const isThere = graphsIn(this.root).some(({ path }) => `${path}` === `${this.path}`);
    this.path = isThere ? this.path : [];
  }

  /** @param {string} text Becomes the document, as one step of undo. */
  replace(text) {
    if (text !== this.text) {
      this.done.push(this.text);
      this.undone = [];
    }
    this.show(text);
  }

  /** @param {() => void} edit Changes `this.graph`. It becomes one step of undo. */
  change(edit) {
    edit();
    this.replace(rewrite(this.text, this.root));
  }

  /** @param {boolean} back */
  travel(back) {
    const text = (back ? this.done : this.undone).pop();
    if (text !== undefined) {
      (back ? this.undone : this.done).push(this.text);
      this.show(text);
    }
  }

  /**
   * @param {string} type
   * @param {number[]} at
   */
  add(type, at) {
    const id = freeName(type, (name) => this.find(name));
    this.change(() => (this.graph.units ??= []).push({ id, unit: type, at }));
    return id;
  }

  /**
   * @param {Pin} pin An input or an exit.
   * @param {unknown} value Undefined removes what is there.
   */
  put({ unit: id, side, port }, value) {
    const unit = this.find(id);
    if (!unit) {
      return;
    }

    const key = side === 'input' ? 'in' : 'next';

    /** @type {Record<string, any>} */
    const members = { ...(key === 'in' ? unit.in : this.exitsOf(unit)), [port]: value };
    if (value === undefined) {
      delete members[port];
    }

    const { exits } = this.typeOf(unit);
    if (Object.keys(members).length === 0) {
      delete unit[key];
    } else if (key === 'next' && exits.length === 1 && typeof unit.next !== 'object') {
      unit.next = members[exits[0]];
    } else {
      unit[key] = members;
    }
  }

  /** @param {Link} link */
  attach({ from, to }) {
    if (from.side === 'exit') {
      this.put(from, to.unit);
    } else {
      this.put(to, { from: `${from.unit}.${from.port}` });
    }
  }

  /** @param {Link} link */
  detach({ from, to }) {
    this.put(from.side === 'exit' ? from : to, undefined);
  }

  /**
   * @param {Pin} first
   * @param {Pin} second
   */
  link(first, second) {
    const forwards = first.side === 'exit' || first.side === 'output';
    this.change(() =>
      this.attach(forwards ? { from: first, to: second } : { from: second, to: first }),
    );
  }

  /** @param {string[]} ids Takes the units away, with every link to them. */
  drop(ids) {
    const touching = this.links().filter(
      ({ from, to }) => ids.includes(from.unit) || ids.includes(to.unit),
    );
    touching.forEach((link) => this.detach(link));
    this.graph.units = this.units.filter((unit) => !ids.includes(unit.id));
  }

  /** @param {string[]} ids */
  remove(...ids) {
    this.change(() => this.drop(ids));
  }

  /**
   * Adds copies, which keep the links among them and their inputs from units that are here.
   * @param {Unit[]} units
   * @returns {string[]} Their ids.
   */
  paste(units) {
    /** @type {Map<string, string>} */
    const ids = new Map();
    for (const { id } of units) {
      ids.set(
        id,
        freeName(id, (name) => this.find(name) || [...ids.values()].includes(name)),
      );
    }

    this.change(() => {
      for (const unit of units) {
        const id = String(ids.get(unit.id));
        (this.graph.units ??= []).push({ ...structuredClone(unit), id });

        for (const [port, next] of Object.entries(this.exitsOf(unit))) {
          this.put({ unit: id, side: 'exit', port }, ids.get(next));
        }
        for (const [port, value] of Object.entries(unit.in ?? {}).filter(([, v]) => v?.from)) {
          const [source, ...output] = String(value.from).split('.');
          const kept = ids.get(source) ?? this.find(source)?.id;
          this.put(
            { unit: id, side: 'input', port },
            kept && { from: [kept, ...output].join('.') },
          );
        }
      }
    });
    return [...ids.values()];
  }

  /**
   * @param {Unit} unit
   * @param {string} id
   */
  rename(unit, id) {
    /** @type {(pin: Pin, was: string) => Pin} */
    const moved = (pin, was) => (pin.unit === was ? { ...pin, unit: id } : pin);

    this.change(() => {
      const was = unit.id;
      const pointing = this.links().filter(
        ({ from, to }) => (from.side === 'exit' ? to : from).unit === was,
      );
      unit.id = id;
      pointing.forEach(({ from, to }) =>
        this.attach({ from: moved(from, was), to: moved(to, was) }),
      );
    });
  }

  /**
   * Finds the nested graph that holds a unit. Ids may repeat, so the line of the text decides.
   * @param {string} id
   * @param {number} line
   */
  pathOf(id, line) {
    const holders = graphsIn(this.root).flatMap(({ graph, path }) => {
      const unit = graph.units?.find((other) => other.id === id);
      return unit ? [{ path, gap: line - lineOf(unit) }] : [];
    });
    const distance = (/** @type {number} */ gap) => (gap < 0 ? 1e9 - gap : gap);
    return holders.sort((a, b) => distance(a.gap) - distance(b.gap))[0]?.path ?? [];
  }
}
