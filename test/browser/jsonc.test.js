// The editor's promise that saving keeps what it does not understand. These need no browser.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { GraphDocument } from '../../net/inspect/page/graph_document.js';
import { nest } from '../../net/inspect/page/graph_nesting.js';
import { parse, rewrite } from '../../net/inspect/page/jsonc.js';

const TEXT = `// A mission.
{
  "studio": {"ticket": 12345678901234567890, "ratio": 1.50, "__proto__": 1},
  "units": [
    /* first */ {"id": "start", "unit": "on_start", "next": "wait", "colour": "red"}, // go
    {"id": "sum", "unit": "add", "in": {"a": 1e0}},
    {"id": "wait", "unit": "wait", "in": {"ticks": {"from": "sum"}}} // last
  ],
}
`;

/** @type {(name: string, kind: string, inputs: string[], outputs: string[]) => any} */
function unitType(name, kind, inputs, outputs) {
  /** @param {string} port */
  const typed = (port) => ({ name: port, type: port === 'who' ? 'entity' : 'number' });
  const exits = kind === 'value' ? [] : ['then'];
  return { name, kind, exits, inputs: inputs.map(typed), outputs: outputs.map(typed) };
}

function open() {
  return new GraphDocument(TEXT, [
    unitType('on_start', 'event', [], ['who']),
    unitType('add', 'value', ['a', 'b'], ['value']),
    unitType('wait', 'action', ['ticks'], []),
  ]);
}

test('an edit changes only its own bytes, and undo brings them back', () => {
  const graph = open();
  graph.change(() => graph.put({ unit: 'sum', side: 'input', port: 'b' }, 2));
  assert.equal(graph.text, TEXT.replace('1e0', '1e0, "b": 2'));

  graph.travel(true);
  assert.equal(graph.text, TEXT);
  graph.travel(false);
  assert.match(graph.text, /"b": 2/);
});

test('a new unit goes on its own line, after the last comment', () => {
  const graph = open();
  assert.equal(graph.add('wait', [0, 12]), 'wait_2');
  const added = ', // last\n    {"id": "wait_2", "unit": "wait", "at": [0, 12]}';
  assert.equal(graph.text, TEXT.replace(' // last', added));
});

test('renaming and removing a unit mend the links to it', () => {
  const graph = open();
  graph.rename(graph.units[1], 'total');
  assert.deepEqual(graph.find('wait')?.in, { ticks: { from: 'total.value' } });

  graph.remove('wait');
  assert.match(
    graph.text,
    /first \*\/ {"id": "start", "unit": "on_start", "colour": "red"}, \/\/ go/,
  );
  assert.deepEqual(graph.links(), []);
});

test('a link needs opposite pins of one type', () => {
  const graph = open();
  const ticks = /** @type {const} */ ({ unit: 'wait', side: 'input', port: 'ticks' });

  assert.equal(graph.refusal({ unit: 'sum', side: 'output', port: 'value' }, ticks), '');
  assert.match(
    graph.refusal({ unit: 'start', side: 'output', port: 'who' }, ticks),
    /types differ/,
  );
  assert.match(graph.refusal({ unit: 'start', side: 'exit', port: 'then' }, ticks), /Link an exit/);
});

test('nesting gives each side the values that it reads, and moves units with their bytes', () => {
  const graph = open();
  nest(graph, [graph.units[2]], [0, 0]);
  assert.deepEqual(
    graph.units.map(({ id }) => id),
    ['start', 'nested'],
  );
  assert.match(graph.text, /"a": 1e0/);

  graph.path = ['nested'];
  assert.deepEqual(
    graph.units.map(({ id }) => id),
    ['enter', 'sum', 'wait', 'return'],
  );
  graph.travel(true);
  assert.throws(() => nest(graph, graph.units, [0, 0]), /An event/);
  assert.equal(graph.text, TEXT);
});

test('after any run of edits the text reads as the value', () => {
  let seed = 1;

  /** @param {number} bound */
  const below = (bound) => (seed = (seed * 48271) % 2147483647) % bound;

  /** @param {any} value */
  const containers = (value) => {
    /** @type {any[]} */
    const found = [value];
    for (const each of found) {
      found.push(...Object.values(each).filter((part) => part && typeof part === 'object'));
    }
    return found;
  };

  for (let round = 0; round < 300; round++) {
    let text = TEXT;
    for (let edit = 0; edit < 6; edit++) {
      const { value } = parse(text);
      const all = containers(value);
      const target = all[below(all.length)];
      const keys = Object.keys(target);
      const fresh = [null, '// "', [1, 2], { id: `u${edit}` }, {}][below(5)];

      if (Array.isArray(target)) {
        target.splice(below(keys.length + 1), below(2), ...(below(2) ? [fresh] : []));
      } else if (below(2) && keys.length > 0) {
        delete target[keys[below(keys.length)]];
      } else {
        target[`k${below(3)}`] = fresh;
      }

      const comments = text.match(/first|go|last/g);
      const hadUnits = target !== value && text.includes('"units"');
      text = rewrite(text, value);
      if (hadUnits) {
        assert.deepEqual(text.match(/first|go|last/g), comments, text);
      }
      assert.deepEqual(parse(text).value, value, text);
    }
  }
});
