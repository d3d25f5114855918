// JSON with comments and trailing commas, rewritten in place. Whatever an edit does not touch keeps
// its bytes: comments, layout, unknown keys, and numbers that a double would round.

/**
 * @typedef {object} Syntax
 * @property {any} value
 * @property {number} start
 * @property {number} end
 * @property {Member[]} [members] Of an object or an array.
 * @property {string} [tail] What stands between the last member and the closing bracket.
 *
 * @typedef {object} Member
 * @property {string} key
 * @property {Syntax} node
 * @property {string} lead The space and comments before it.
 * @property {string} head Its key and colon.
 * @property {string} gap Between its value and its comma.
 * @property {string} remark A comment that follows on its line.
 * @property {boolean} comma
 */

const SPACE = /(?:\s+|\/\/[^\n]*|\/\*[^]*?\*\/)*/y;
const REMARK =
  /(?:(?:[ \t]*\/\*(?:(?!\*\/).)*\*\/)*[ \t]*(?:\/\/[^\r\n]*|(?<=\*\/[ \t]*)(?=\r?\n)))?/y;
const SCALAR = /"(?:[^"\\]|\\.)*"|[-+.\w]+/y;

/** @type {WeakMap<object, {text: string, start: number}>} Where each object or array was read. */
const origins = new WeakMap();

class Parser {
  at = 0;

  /** @param {string} text */
  constructor(text) {
    this.text = text;
  }

  /** @param {RegExp} pattern */
  take(pattern) {
    pattern.lastIndex = this.at;
    const taken = pattern.exec(this.text)?.[0] ?? '';
    this.at += taken.length;
    return taken;
  }

  /**
   * @param {boolean} keyed
   * @param {string} lead
   * @returns {Member}
   */
  member(keyed, lead) {
    const start = this.at;
    const key = keyed ? JSON.parse(this.take(SCALAR)) : '';
    if (keyed) {
      [SPACE, /:/y, SPACE].forEach((pattern) => this.take(pattern));
    }

    const head = this.text.slice(start, this.at);
    const node = this.value();
    const gap = this.take(SPACE);
    const comma = this.take(/,/y) !== '';
    this.at = comma ? this.at : node.end;
    return { key, node, lead, head, gap: comma ? gap : '', remark: this.take(REMARK), comma };
  }

  /** @returns {Syntax} */
  value() {
    const start = this.at;
    const bracket = this.take(/[[{]/y);
    if (!bracket) {
      return { value: JSON.parse(this.take(SCALAR)), start, end: this.at };
    }

    const members = [];
    let tail = this.take(SPACE);
    while (!this.take(/[\]}]/y)) {
      members.push(this.member(bracket === '{', tail));
      tail = this.take(SPACE);
    }

    const value =
      bracket === '['
        ? members.map(({ node }) => node.value)
        : Object.fromEntries(members.map(({ key, node }) => [key, node.value]));
    origins.set(value, { text: this.text, start });
    return { value, start, end: this.at, members, tail };
  }
}

/** @param {string} text Throws a SyntaxError if it is malformed. */
export function parse(text) {
  const parser = new Parser(text);
  parser.take(SPACE);
  return parser.value();
}

/** @param {object} value One that was parsed. */
export function lineOf(value) {
  const { text = '', start = 0 } = origins.get(value) ?? {};
  return text.slice(0, start).split('\n').length;
}

/**
 * @param {any} value
 * @param {string} [indent] The break before the line that it starts on.
 * @returns {string} As it was, if it has been moved. Otherwise only what holds units takes lines.
 */
function written(value, indent = '\n') {
  if (value === null || typeof value !== 'object') {
    return JSON.stringify(value);
  }

  const origin = origins.get(value);
  if (origin) {
    const parser = Object.assign(new Parser(origin.text), { at: origin.start });
    return rewritten(origin.text, parser.value(), value);
  }

  const inner = `${indent}  `;
  const [open, close] = Array.isArray(value) ? '[]' : '{}';
  const members = Object.entries(value).map(([key, item]) => {
    return (open === '[' ? '' : `${written(key)}: `) + written(item, inner);
  });

  return holdsUnits(value)
    ? `${open}${inner}${members.join(`,${inner}`)}${indent}${close}`
    : `${open}${members.join(', ')}${close}`;
}

/** @type {(value: any) => boolean} */
function holdsUnits(value) {
  return (
    !!value &&
    typeof value === 'object' &&
    Object.values(value).some((item) => item?.unit || holdsUnits(item))
  );
}

/**
 * Pairs each part of the new value with the member that it came from, if any. A renamed key keeps
 * its place.
 * @param {string} text
 * @param {Member[]} members
 * @param {any} value
 * @returns {{key?: string, item: any, member?: Member}[]}
 */
function paired(text, members, value) {
  const byStart = new Map(members.map((member) => [member.node.start, member]));

  /** @param {any} item */
  const sourceOf = (item) => {
    const origin = origins.get(item);
    return origin?.text === text ? byStart.get(origin.start) : undefined;
  };

  if (Array.isArray(value)) {
    return value.map((item, at) => {
      const isPlain = !members[at]?.node.members && typeof item !== 'object';
      return { item, member: sourceOf(item) ?? (isPlain ? members[at] : undefined) };
    });
  }

  const parts = Object.entries(value).map(([key, item]) => {
    const source = sourceOf(item);
    const renamed = source && !Object.hasOwn(value, source.key) ? source : undefined;
    return { key, item, member: members.findLast((member) => member.key === key) ?? renamed };
  });
  return parts.sort(
    (a, b) => (a.member?.node.start ?? text.length) - (b.member?.node.start ?? text.length),
  );
}

/** @param {Member} member What must outlive it: the comments around it, each on its own line. */
function commentsOf({ lead, gap, remark }) {
  const indent = lead.match(/\r?\n[ \t]*(?=[^\n]*$)/)?.[0] ?? ' ';
  const after = [gap, remark].filter((part) => part.trim()).map((part) => indent + part.trim());
  return [lead.trimEnd(), ...after].filter(Boolean);
}

/** @param {string[]} pieces Nothing may end up on the line of a comment. */
function joined(pieces) {
  const endsInComment =
    /^(?:"(?:[^"\\]|\\.)*"|\/\*(?:(?!\*\/)[^])*\*\/|\/\/[^\n]*\n|[^"/])*\/\/[^\n]*$/;

  return pieces
    .map((piece, at) => {
      const isOpen = pieces[at - 1]?.includes('//') && endsInComment.test(pieces[at - 1]);
      return isOpen && !/^\r?\n/.test(piece) ? `\n${piece}` : piece;
    })
    .join('');
}

/**
 * @param {string} text
 * @param {Syntax} node
 * @param {any} value
 * @returns {string}
 */
function rewritten(text, node, value) {
  const { members, tail } = node;
  if (JSON.stringify(node.value) === JSON.stringify(value)) {
    return text.slice(node.start, node.end);
  }

  const isArray = Array.isArray(value);
  if (!members || !value || typeof value !== 'object' || isArray !== Array.isArray(node.value)) {
    return written(value);
  }

  // A new member is indented like the last one. Units go on lines of their own.
  const last = members.at(-1);
  const indent = last?.lead.match(/\r?\n[ \t]*(?=[^\n]*$)/)?.[0] ?? (value[0]?.id ? '\n    ' : ' ');

  const parts = paired(text, members, value);
  const kept = new Set(parts.map(({ member }) => member));
  const removed = members.filter((member) => !kept.has(member));

  /** @param {number} start Takes the comments of the members that were removed before there. */
  const orphans = (start) => {
    const count = removed.filter((member) => member.node.start < start).length;
    return removed.splice(0, count).flatMap(commentsOf);
  };

  const pieces = parts.flatMap(({ key, item, member }, at) => {
    const comma = at < parts.length - 1 || last?.comma ? ',' : '';
    const head = key === undefined ? '' : `${written(key)}: `;
    if (!member) {
      return `${at === 0 && indent === ' ' ? '' : indent}${head}${written(item, indent === ' ' ? '\n  ' : indent)}${comma}`;
    }

    const body = (key === member.key ? member.head : head) + rewritten(text, member.node, item);
    return [...orphans(member.node.start), member.lead + body + member.gap + comma + member.remark];
  });

  const [open, close] = isArray ? '[]' : '{}';
  return joined([open, ...pieces, ...orphans(Infinity), tail + close]);
}

/**
 * Gives text that reads as `value`, and is as like `text` as can be. Units and other objects are
 * known by identity, so `value` should be that of `parse(text)`, changed in place.
 * @param {string} text
 * @param {unknown} value
 */
export function rewrite(text, value) {
  const root = parse(text);
  return text.slice(0, root.start) + rewritten(text, root, value) + text.slice(root.end);
}
