// The script editor: which graph is open, and checking, running and saving it.

import { h, isTyping, valueOf } from './dom.js';
import { GraphDocument } from './graph_document.js';
import { details, palette } from './graph_panels.js';
import { Sheet } from './graph_sheet.js';
import { empty, icon, iconButton } from './widgets.js';

/** @import { Session } from './session.js' */
/** @import { Fault, Script } from './types.js' */

/**
 * @typedef {object} Draft
 * @property {Sheet} sheet
 * @property {string} file
 * @property {string} asset What it was opened from.
 * @property {Set<string>} tried The versions of it that have been run and not saved.
 * @property {string} base What its file held when it was opened or saved.
 * @property {Fault[]} faults
 */

/**
 * @param {any} graph
 * @returns {string[]} The paths of the nested graphs that are written in this file.
 */
function nestedPaths(graph) {
  return Object.entries(graph.graphs ?? {})
    .filter(([, nested]) => typeof nested === 'object')
    .flatMap(([name, nested]) => [name, ...nestedPaths(nested).map((path) => `${name}/${path}`)]);
}

export class GraphEditor {
  /** @type {Map<string, Draft>} By script entity. */
  drafts = new Map();
  chosen = '';
  query = '';

  /** @param {Session} session */
  constructor(session) {
    this.session = session;

    addEventListener('beforeunload', (event) => {
      if ([...this.drafts.values()].some((draft) => this.isUnsaved(draft))) {
        event.preventDefault();
      }
    });
  }

  wanted() {
    return this.session.views.palette ? [] : ['palette'];
  }

  get script() {
    const { scripts = [] } = this.session.views;
    return scripts.find(({ id }) => id === this.chosen) ?? scripts.at(0);
  }

  get draft() {
    return this.drafts.get(this.script?.id ?? '');
  }

  /** @param {Draft} draft */
  isUnsaved({ sheet }) {
    return sheet.graph.text !== sheet.graph.savedText;
  }

  /** @param {Script} script Opens what the script now runs, unless that would lose edits. */
  open({ id, graph: asset }) {
    const { session, draft: old } = this;
    if (old && (old.asset === asset || old.tried.has(asset) || this.isUnsaved(old))) {
      return;
    }

    const source = session.asset('graph', asset);
    if (!source || !session.views.palette || old?.sheet.graph.text === source.text) {
      return;
    }

    const graph = new GraphDocument(source.text, session.views.palette.units);
    const sheet = new Sheet(session, graph, () => this.check(id));
    this.drafts.set(id, {
      sheet,
      file: source.name,
      asset,
      base: asset,
      tried: new Set(),
      faults: [],
    });
    requestAnimationFrame(() => sheet.frame());
  }

  /** @param {string} id */
  async check(id) {
    const draft = this.drafts.get(id);
    const text = draft?.sheet.graph.text;
    this.session.redraw();

    const answer = await this.session.act('check_graph', { id }, text);
    if (draft && answer && text === draft.sheet.graph.text) {
      draft.faults = answer.faults;
      this.session.redraw();
    }
  }

  /** @param {boolean} save Both start the match again, with the graph as it is now. */
  async run(save) {
    const { session, draft, script } = this;
    if (!draft?.sheet.editable || !script) {
      return;
    }

    const { graph } = draft.sheet;
    const { text } = graph;
    const parameters = { id: script.id, asset: draft.base };
    const answer = await session.act(save ? 'save_graph' : 'run_graph', parameters, text);
    if (!answer) {
      return;
    }

    session.control({ paused: 0 });
    if (save) {
      graph.savedText = text;
      draft.base = answer.graph;
    } else {
      draft.tried.add(answer.graph);
    }
    session.tell(
      save ? `Saved ${draft.file}, and started again.` : 'Started again with this graph.',
    );
  }

  /** @param {Draft} draft */
  download({ sheet, file }) {
    const link = document.createElement('a');
    link.href = URL.createObjectURL(new Blob([sheet.graph.text], { type: 'application/json' }));
    link.download = file.split('/').pop() || 'graph.json';
    link.click();
    URL.revokeObjectURL(link.href);
  }

  /** @param {(sheet: Sheet) => void} edit */
  apply(edit) {
    const sheet = this.draft?.sheet;
    if (sheet?.editable) {
      edit(sheet);
      sheet.changed();
    }
  }

  /** @param {boolean} back */
  travel(back) {
    this.apply(({ graph }) => graph.travel(back));
  }

  removeSelected() {
    this.apply(({ graph, selected }) => graph.find(selected) && graph.remove(selected));
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const key = `${event.ctrlKey || event.metaKey ? 'Ctrl+' : ''}${event.key.toLowerCase()}`;

    /** @type {Record<string, (() => unknown) | undefined>} */
    const actions = {
      'Ctrl+s': () => {
        /** @type {HTMLElement} */ (event.target).blur(); // Commits what is being typed.
        this.run(!!this.session.views.match?.savable);
      },
      ...(!isTyping(event) && {
        'Ctrl+z': () => this.travel(!event.shiftKey),
        'Ctrl+y': () => this.travel(false),
        delete: () => this.removeSelected(),
        backspace: () => this.removeSelected(),
        a: () => this.draft?.sheet.frame(),
      }),
    };
    actions[key]?.();
    return !!actions[key];
  }

  /**
   * @param {Sheet} sheet
   * @param {string} path
   * @param {string} [id] A unit to go to.
   */
  reveal(sheet, path, id = '') {
    const known = nestedPaths(sheet.graph.root).includes(path);
    sheet.graph.path = known ? path.split('/') : [];
    sheet.arranged.clear();
    sheet.selected = id;

    const unit = sheet.graph.find(id);
    sheet.frame(unit && [unit]);
  }

  /** @param {Draft} draft */
  pickers({ sheet, file }) {
    const scripts = (this.session.views.scripts ?? []).map(({ id, name }) => {
      return h('option', { value: id }, name || id);
    });
    const paths = nestedPaths(sheet.graph.root).map((value) => h('option', { value }, value));

    const script = {
      'aria-label': 'Script',
      value: this.script?.id,
      onchange: (/** @type {Event} */ event) => {
        this.chosen = valueOf(event);
        this.session.redraw();
      },
    };
    const nested = {
      'aria-label': 'Graph',
      value: sheet.graph.path.join('/'),
      onchange: (/** @type {Event} */ event) => this.reveal(sheet, valueOf(event)),
    };

    return [
      scripts.length > 1 && h('select', script, scripts),
      h('strong.file', { title: file }, file.split('/').pop()),
      paths.length > 0 && h('select', nested, h('option', { value: '' }, 'top graph'), paths),
    ];
  }

  /** @param {Draft} draft */
  toolbar(draft) {
    const { sheet, faults } = draft;
    const { editable, graph } = sheet;
    const savable = this.session.views.match?.savable;
    const disabled = faults.length > 0;

    const problems = `${faults.length} ${faults.length === 1 ? 'problem' : 'problems'}`;
    const state = disabled
      ? problems
      : this.isUnsaved(draft)
        ? 'Not saved'
        : editable
          ? ''
          : 'Read-only';
    const run = {
      disabled,
      onclick: () => this.run(false),
      title: 'Start again with this graph, and leave its file as it is',
    };
    const save = {
      disabled: disabled || !savable,
      onclick: () => this.run(true),
      title: savable
        ? 'Save, and start again (Ctrl+S)'
        : 'This graph is built in. View a scene file to save.',
    };

    return h(
      'div.toolbar',
      null,
      this.pickers(draft),
      h('span.state', { classes: { bad: disabled } }, state),
      iconButton('undo', 'Undo', () => this.travel(true), {
        disabled: !graph.done.length,
        keys: 'Ctrl+Z',
      }),
      iconButton('redo', 'Redo', () => this.travel(false), {
        disabled: !graph.undone.length,
        keys: 'Ctrl+Y',
      }),
      iconButton('trash', 'Delete unit', () => this.removeSelected(), {
        disabled: !editable || !graph.find(sheet.selected),
        keys: 'Delete',
      }),
      iconButton('graph', 'Tidy', () => sheet.tidy(), { disabled: !editable }),
      iconButton('frame', 'Frame everything', () => sheet.frame(), { keys: 'A' }),
      iconButton('download', 'Download', () => this.download(draft)),
      editable && h(savable ? 'button.plain' : 'button.primary', run, icon('play'), 'Run'),
      editable && h(savable ? 'button.primary' : 'button.plain', save, 'Save'),
    );
  }

  view() {
    const { session, script } = this;
    if (script) {
      this.open(script);
    }

    const { draft } = this;
    if (!script || !draft) {
      const none = session.views.scripts?.length === 0;
      return h(
        'main.blank',
        null,
        none && empty('No scripts', 'No entity of this world has an ash_script.'),
      );
    }

    const { sheet, faults } = draft;
    const path = sheet.graph.path.join('/');
    const here = script.activity.filter(({ graph }) => graph === path);
    sheet.editable = session.canControl && session.offers('run_graph');
    sheet.faults = faults.filter(({ graph }) => graph === path);
    sheet.activity = new Map(here.map((activity) => [activity.unit, activity]));

    return h(
      'main.scripts',
      null,
      palette(sheet, this.query, (query) => {
        this.query = query;
        session.redraw();
      }),
      h('div.middle', null, this.toolbar(draft), sheet.view()),
      details(sheet, faults, ({ graph, unit }) => this.reveal(sheet, graph, unit)),
    );
  }
}
