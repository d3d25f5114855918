// The selected entity: every reflected field, editable while paused, and its behaviour tree.

import { agentView } from './agent.js';
import { h, valueOf } from './dom.js';
import { describe, entityLink } from './entities.js';
import { count, empty, icon, iconButton } from './widgets.js';

/** @import { Child } from './dom.js' */
/** @import { Session } from './session.js' */
/** @import { Component, ComponentValue, Entity, Place, Scalar } from './types.js' */

// In the order of their bits in ecs.h.
const FLAGS = ['sparse', 'transient', 'local', 'buffer', 'resource', 'rule', 'replicated'];
const READ_ONLY = ['transient', 'local', 'rule'];
const LEADING = ['ash_transform', 'ash_health']; // The last comes first, and the rest by name.
const ELEMENTS_PER_PAGE = 64;

/** @param {Component} component */
function flagsOf(component) {
  return FLAGS.filter((_, bit) => component.flags & (1 << bit));
}

/** @param {Place & {id: string}} place */
function keyOf({ id, component, field, element, index }) {
  return [id, component, field, element, index].join(' ');
}

/** @param {Scalar} value */
function brief(value) {
  const fractional = typeof value === 'number' && !Number.isInteger(value);
  const digits = Math.min(Math.max(Math.ceil(Math.log10(Math.abs(Number(value)))) + 2, 3), 9);
  return String(fractional ? Number(value.toPrecision(digits)) : value);
}

export class Inspector {
  /** @type {Map<string, boolean>} The sections that were opened or closed by hand. */
  opened = new Map();
  focused = ''; // The field that shows all its digits.

  /**
   * @param {Session} session
   * @param {() => void} follow Turns the camera to the selection.
   */
  constructor(session, follow) {
    this.session = session;
    this.follow = follow;
  }

  wanted() {
    return ['entity', 'agent'];
  }

  /**
   * @param {Place} place
   * @param {string} text
   */
  edit(place, text) {
    this.session.act('edit', { ...place, id: this.session.answeredId }, text);
  }

  /** The edits that wait are no part of an earlier tick. */
  get waiting() {
    const { time } = this.session.views;
    return time && time.tick === time.last ? time.edits : [];
  }

  /**
   * @param {Place} place
   * @param {string} type
   * @param {Scalar} held
   * @param {boolean} editable
   * @returns {Child}
   */
  value(place, type, held, editable) {
    const { session } = this;
    const key = keyOf({ ...place, id: session.answeredId });
    const pending = this.waiting.findLast((edit) => keyOf(edit) === key);
    const value = pending ? pending.value : held;
    const shared = {
      'aria-label': `${place.component}.${place.field}[${place.index}]`,
      classes: { pending: pending !== undefined },
    };

    if (type === 'bool') {
      const onchange = () => this.edit(place, String(!value));
      return h('input', {
        ...shared,
        type: 'checkbox',
        checked: value,
        disabled: !editable,
        onchange,
      });
    }
    if (type === 'asset' || (value === null && !editable)) {
      return h('code.fixed', null, value === null ? 'none' : String(value));
    }

    const link = value !== null && this.link(type, String(value));
    if (link && !editable) {
      return link;
    }

    const input = h('input', {
      ...shared,
      type: 'text',
      spellcheck: 'false',
      readonly: !editable,
      placeholder: type === 'text' ? '' : 'none',
      title: `${type} ${value ?? ''}`,
      value: this.focused === key ? String(value ?? '') : brief(value ?? ''),
      onfocus: (/** @type {Event} */ event) => {
        const field = /** @type {HTMLInputElement} */ (event.target);
        this.focused = key;
        field.value = String(value ?? '');
        field.select();
      },
      onblur: () => {
        this.focused = '';
        session.redraw();
      },
      onchange: (/** @type {Event} */ event) => this.edit(place, valueOf(event)),
    });
    return link ? h('span.linked', null, link, input) : input;
  }

  /**
   * @param {string} type
   * @param {string} handle
   */
  link(type, handle) {
    const onclick = () => this.session.search(`group:${handle}`);
    return type === 'group'
      ? h('button.link', { onclick }, `group ${handle}`)
      : type === 'entity' && entityLink(this.session, handle);
  }

  /**
   * @param {Component} component
   * @param {Scalar[][]} values
   * @param {number} element
   */
  fields(component, values, element) {
    const editable =
      this.session.canEdit &&
      component.name !== 'ash_family' &&
      !flagsOf(component).some((flag) => READ_ONLY.includes(flag));

    return component.fields.map(({ name, type }, at) => {
      const cells = values[at].map((value, index) => {
        const place = { component: component.name, field: name, element, index };
        return this.value(place, type, value, editable);
      });
      const style = `--columns:${Math.min(cells.length, 4)}`;
      return h(
        'div.field',
        null,
        h('span', { title: name }, name),
        h('div.values', { style }, cells),
      );
    });
  }

  /**
   * @param {Component} component
   * @param {ComponentValue} value
   */
  elements(component, { count: total, from, elements }) {
    if (!flagsOf(component).includes('buffer')) {
      return this.fields(component, elements[0], 0);
    }

    /** @param {number} start */
    const page = (start) => {
      const onclick = () => {
        this.session.bufferStart = start;
        this.session.refresh();
      };
      const shown = start >= 0 && start < total && !this.session.source.exported;
      return shown && h('button.plain.more', { onclick }, `From element ${count(start)}`);
    };

    const rows = elements.map((values, at) => {
      const fields = h('div', null, this.fields(component, values, from + at));
      return h('div.element', null, h('code', null, from + at), fields);
    });
    return [page(from - ELEMENTS_PER_PAGE), ...rows, page(from + ELEMENTS_PER_PAGE)];
  }

  /**
   * @param {string} title
   * @param {string[]} badges
   * @param {boolean} openAtFirst
   * @param {() => Child[]} content
   */
  section(title, badges, openAtFirst, content) {
    const open = this.opened.get(title) ?? openAtFirst;
    const onclick = () => {
      this.opened.set(title, !open);
      this.session.redraw();
    };

    const head = [icon('down'), h('span', null, title), ...badges.map((b) => h('small', null, b))];
    return h(
      'section.card',
      { key: title },
      h('button.card-head', { 'aria-expanded': String(open), onclick }, head),
      open && h('div.card-body', null, content()),
    );
  }

  /** @param {Entity} entity */
  components(entity) {
    const { agent, components = [] } = this.session.views;
    const known = new Map(components.map((component) => [component.name, component]));

    /** @param {ComponentValue} value */
    const rank = ({ name }) => -LEADING.indexOf(name);
    const values = [...entity.values].sort((first, second) => rank(first) - rank(second));

    const cards = values.flatMap((value) => {
      const component = known.get(value.name);
      if (!component?.fields.length) {
        return [];
      }

      const flags = flagsOf(component).filter((flag) => flag !== 'resource');
      const badges = flags.map((flag) => (flag === 'buffer' ? `buffer of ${value.count}` : flag));
      const open = flags.includes('buffer')
        ? value.count > 0 && value.count <= 2
        : value.name !== 'ash_family';
      return this.section(value.name, badges, open, () => this.elements(component, value));
    });

    const tags = entity.values.filter(({ name }) => !known.get(name)?.fields.length);
    const leading = cards.splice(0, values.filter(({ name }) => LEADING.includes(name)).length);
    return [
      ...leading,
      h(
        'div.tags',
        null,
        tags.map(({ name }) => h('span.chip', null, name)),
      ),
      agent && this.section('Behaviour tree', [], true, () => agentView(this.session, agent)),
      ...cards,
    ];
  }

  /** @param {Entity} entity */
  head(entity) {
    const { session } = this;
    const body = session.views.scene?.bodies.find(({ id }) => id === entity.id);
    const { label, kind } = describe(entity);
    const showBlocks = () => session.search(`group:${body?.group}`);

    const facts = h(
      'p',
      null,
      h('code', null, entity.id),
      entity.group && this.link('group', entity.group),
      body?.group &&
        !session.source.exported &&
        h('button.link', { onclick: showBlocks }, 'blocks'),
      !entity.active && h('span', null, 'inactive'),
      entity.parked && h('span', null, 'parked'),
    );
    return h(
      'div.subject',
      null,
      icon(kind),
      h('div', null, h('h3', null, label), facts),
      body && iconButton('target', 'Follow', this.follow, { keys: 'F' }),
      iconButton('close', 'Deselect', () => session.select(''), { keys: 'Esc' }),
    );
  }

  hint() {
    const { session } = this;
    const waiting = new Set(this.waiting.map(keyOf)).size;
    if (waiting > 0 && !session.views.match?.broken) {
      const onclick = () => session.control({ step: 1 });
      const edits = waiting === 1 ? 'One edit waits' : `${waiting} edits wait`;
      return h(
        'p.hint.pending',
        null,
        `${edits} for the next tick.`,
        h('button.link', { onclick }, 'Step now'),
      );
    }

    const words = session.canEdit
      ? 'Edits are recorded as inputs.'
      : session.views.match?.broken
        ? 'The match has stopped. Restart it to edit.'
        : 'Pause at the latest tick to edit.';
    return session.canControl && session.views.time?.live && h('p.hint', null, words);
  }

  view() {
    const { selected, answeredId, views, isSilent, lost } = this.session;
    const isAnswered = answeredId === selected;
    const entity = selected && (isAnswered || !(isSilent || lost)) ? views.entity : undefined;
    const nothing = !selected
      ? empty('Nothing selected', 'Click something in the world or in the list.')
      : isAnswered
        ? empty(`No entity ${selected}`, 'It does not exist at this tick.')
        : empty(`Entity ${selected}`, 'Waiting for the game to answer.');

    return h(
      'aside.side.inspector',
      null,
      entity ? this.head(entity) : h('h2', null, 'Inspector'),
      h('div.scroll', { key: entity?.id }, entity ? this.components(entity) : nothing),
      (entity || this.waiting.length > 0) && this.hint(),
    );
  }
}
