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
const REMARK = /(?:[ \t]*\/\/[^\r\n]*)?/y;
const SCALAR = /"(?:[^"\\]|\\.)*"|[-+.\w]+/y;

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
    return { value, start, end: this.at, members, tail };
  }
}

/** @param {string} text Throws a SyntaxError if it is malformed. */
export function parse(text) {
  const parser = new Parser(text);
  parser.take(SPACE);
  return parser.value();
}

/**
 * @param {any} value
 * @returns {string} On one line.
 */
function written(value) {
  if (Array.isArray(value)) {
    return `[${value.map(written).join(', ')}]`;
  }
  if (value === null || typeof value !== 'object') {
    return JSON.stringify(value);
  }
  return `{${Object.keys(value)
    .map((key) => `${written(key)}: ${written(value[key])}`)
    .join(', ')}}`;
}

/**
 * Pairs each part of the new value with the member that it came from: by key, id or position.
 * @param {Member[]} members
 * @param {any} value
 * @returns {[string, any, Member | undefined][]}
 */
function paired(members, value) {
  if (!Array.isArray(value)) {
    const kept = members.filter(({ key }) => Object.hasOwn(value, key));
    const added = Object.keys(value).filter((key) => !members.some((member) => member.key === key));
    const keys = [...kept.map(({ key }) => key), ...added];
    return keys.map((key, at) => [`${written(key)}: `, value[key], kept[at]]);
  }

  const byId = new Map(members.map((member) => [member.node.value?.id, member]));
  const inPlace = value.length === members.length;
  return value.map((item, at) => [
    '',
    item,
    inPlace || !item?.id ? members[at] : byId.get(item.id),
  ]);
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

  const parts = paired(members, value).map(([head, item, member], at, all) => {
    const comma = at < all.length - 1 || last?.comma ? ',' : '';
    if (!member) {
      const broken = all[at - 1]?.[2]?.remark && indent === ' ' ? '\n' : indent;
      return `${at === 0 && indent === ' ' ? '' : broken}${head}${written(item)}${comma}`;
    }

    const body = rewritten(text, member.node, item);
    return member.lead + member.head + body + member.gap + comma + member.remark;
  });

  // Nothing may end up on the line of a comment, whichever members were removed.
  const pieces = [...parts, (tail ?? '') + (isArray ? ']' : '}')];
  const remarks = paired(members, value).map(([, , member]) => member?.remark);
  const joined = pieces.map((piece, at) =>
    remarks[at - 1] && !/^\r?\n/.test(piece) ? `\n${piece}` : piece,
  );
  return (isArray ? '[' : '{') + joined.join('');
}

/**
 * Gives text that reads as `value`, and is as like `text` as can be.
 * @param {string} text
 * @param {unknown} value
 */
export function rewrite(text, value) {
  const root = parse(text);
  return text.slice(0, root.start) + rewritten(text, root, value) + text.slice(root.end);
}
