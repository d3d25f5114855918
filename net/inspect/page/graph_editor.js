// The script editor: which file is open, its toolbar, and its keys.

import { h, isDirty, isTyping, valueOf } from './dom.js';
import { graphsIn, isGraph } from './graph_document.js';
import { Draft } from './graph_draft.js';
import { nest } from './graph_nesting.js';
import { details, palette } from './graph_panels.js';
import { parse } from './jsonc.js';
import { empty, icon, iconButton } from './widgets.js';

/** @import { Sheet } from './graph_sheet.js' */
/** @import { Session } from './session.js' */
/** @import { GraphFile } from './types.js' */

/** @param {string} path */
function nameOf(path) {
  return path.split('/').pop() || 'graph.json';
}

export class GraphEditor {
  /** @type {Map<string, Draft>} By path. */
  drafts = new Map();
  chosen = sessionStorage.graph ?? '';
  query = '';

  /** @type {number | undefined} The match whose names were last asked for. */
  run;

  /** @param {Session} session */
  constructor(session) {
    this.session = session;

    addEventListener('beforeunload', (event) => {
      if (
        isDirty(document.activeElement) ||
        [...this.drafts.values()].some((draft) => draft.isUnsaved) ||
        this.files.some(({ tried }) => tried)
      ) {
        event.preventDefault();
      }
    });
  }

  wanted() {
    const { palette, time } = this.session.views;
    const isNew = !palette || this.run !== time?.run;
    this.run = time?.run;
    this.session.stale ||= isNew;
    return isNew ? ['palette', 'names'] : [];
  }

  /** @returns {GraphFile[]} With no scene to edit, they are what the world's scripts run. */
  get files() {
    const { session } = this;
    if (session.offers('graphs')) {
      return session.views.graphs?.files ?? [];
    }

    const assets = new Set(session.views.scripts?.map(({ graph }) => graph));
    return [...assets].flatMap((asset) => {
      const { name, text } = (asset && session.asset('graph', asset)) || {};
      const fixed = { revision: parseInt(asset, 16), tried: false, base: 0, trouble: '' };
      return text ? [{ path: name || asset, saved: text, running: text, ...fixed }] : [];
    });
  }

  /** The first script that runs a file, whose activity and variables are the ones shown. */
  scriptOf(/** @type {GraphFile} */ { running }) {
    const { session } = this;
    return session.views.scripts?.find(
      ({ graph }) => graph && session.asset('graph', graph)?.text === running,
    );
  }

  get draft() {
    return this.drafts.get(this.chosen);
  }

  /** @param {string} path */
  choose(path) {
    sessionStorage.graph = this.chosen = path;
    this.session.redraw();
  }

  /** Brings every draft up to date with its file, and opens the chosen one. */
  sync() {
    const { files, session } = this;
    files.forEach((file) => this.drafts.get(file.path)?.follow(file));

    const file = files.find(({ path }) => path === this.chosen) ?? files.at(0);
    if (!file || this.draft || !session.views.palette || !isGraph(Draft.textOf(file))) {
      return;
    }

    /** @param {string} relative */
    const openFile = (relative) => {
      const wanted = new URL(relative, `file:///${file.path}`).href;
      this.choose(
        this.files.find(({ path }) => new URL(`file:///${path}`).href === wanted)?.path ??
          file.path,
      );
    };

    const draft = this.drafts.get(file.path) ?? new Draft(session, file, openFile);
    this.drafts.set((this.chosen = file.path), draft);
    requestAnimationFrame(() => draft.sheet.reveal([]));
  }

  /** @param {Draft} draft */
  download({ graph, file }) {
    const link = document.createElement('a');
    link.href = URL.createObjectURL(new Blob([graph.text], { type: 'application/json' }));
    link.download = nameOf(file.path);
    link.click();
    URL.revokeObjectURL(link.href);
  }

  // ---- Commands ----

  /** @param {(sheet: Sheet) => void} edit It may throw, to say why it cannot be done. */
  apply(edit) {
    const sheet = this.draft?.sheet;
    if (sheet?.editable) {
      try {
        edit(sheet);
      } catch (error) {
        this.session.tell(/** @type {Error} */ (error).message, true);
      }
      sheet.changed();
    }
  }

  /** @param {boolean} back */
  travel(back) {
    this.apply(({ graph }) => graph.travel(back));
  }

  removeSelected() {
    this.apply(({ graph, selected }) => selected.length > 0 && graph.remove(...selected));
  }

  duplicate() {
    this.apply((sheet) => sheet.chosen.length > 0 && sheet.paste(sheet.copy()));
  }

  nestSelected() {
    this.apply((sheet) => {
      const at = sheet.copy().find((unit) => sheet.graph.typeOf(unit).kind === 'action')?.at;
      sheet.selected = [nest(sheet.graph, sheet.chosen, at ?? [0, 0])];
    });
  }

  /** @param {ClipboardEvent} event Units travel as the text of a graph, so between tabs too. */
  onClipboard(event) {
    const sheet = this.draft?.sheet;
    if (!sheet || isTyping(event)) {
      return;
    }

    if (event.type === 'paste') {
      const text = event.clipboardData?.getData('text/plain') ?? '';
      const units = isGraph(text) ? (parse(text).value.units ?? []) : [];
      this.apply(() => units.length > 0 && sheet.paste(units));
    } else if (sheet.chosen.length > 0) {
      event.clipboardData?.setData('text/plain', JSON.stringify({ units: sheet.copy() }));
      event.preventDefault();
    }
    if (event.type === 'cut') {
      this.removeSelected();
    }
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const key = `${event.ctrlKey || event.metaKey ? 'Ctrl+' : ''}${event.key.toLowerCase()}`;
    const { draft, session } = this;

    /** @type {Record<string, (() => unknown) | undefined>} */
    const actions = {
      'Ctrl+s': () => {
        /** @type {HTMLElement} */ (event.target).blur(); // Commits what is being typed.
        return draft?.sheet.editable && draft.start(!!session.views.graphs?.savable);
      },
      ...(!isTyping(event) &&
        draft && {
          'Ctrl+z': () => this.travel(!event.shiftKey),
          'Ctrl+y': () => this.travel(false),
          'Ctrl+d': () => this.duplicate(),
          'Ctrl+g': () => this.nestSelected(),
          'Ctrl+a': () => (draft.sheet.selected = draft.graph.units.map(({ id }) => id)),
          escape: () => (draft.sheet.selected = []),
          delete: () => this.removeSelected(),
          backspace: () => this.removeSelected(),
          a: () => draft.sheet.frame(),
        }),
    };
    actions[key]?.();
    session.redraw();
    return !!actions[key];
  }

  // ---- The view ----

  /** @param {Draft} draft */
  pickers({ sheet, graph, file }) {
    const files = this.files.map(({ path, tried }) => {
      const mark = tried || this.drafts.get(path)?.isUnsaved ? ' •' : '';
      return h('option', { value: path, title: path }, nameOf(path) + mark);
    });
    const paths = graphsIn(graph.root).map(({ path }) => path);
    const graphs = paths.map((path) =>
      h('option', { value: path.join('/') }, path.join('/') || 'top graph'),
    );

    const ofFile = {
      'aria-label': 'File',
      title: file.path,
      value: file.path,
      onchange: (/** @type {Event} */ event) => this.choose(valueOf(event)),
    };
    const ofGraph = {
      'aria-label': 'Graph',
      value: graph.path.join('/'),
      onchange: (/** @type {Event} */ event) =>
        sheet.reveal(paths.find((path) => path.join('/') === valueOf(event)) ?? []),
    };
    return [h('select.file', ofFile, files), graphs.length > 1 && h('select', ofGraph, graphs)];
  }

  /** @param {Draft} draft */
  toolbar(draft) {
    const { sheet, graph } = draft;
    const { editable } = sheet;
    const savable = this.session.views.graphs?.savable;
    const unselected = { disabled: !editable || sheet.chosen.length === 0 };

    /** @type {(save: boolean, title: string) => object} The second click of two is not another. */
    const starter = (save, title) => ({
      title,
      disabled: save && !savable,
      onclick: (/** @type {MouseEvent} */ event) => event.detail < 2 && draft.start(save),
    });
    const run = starter(false, 'Start again with this graph, and leave its file as it is');
    const save = starter(
      true,
      savable
        ? 'Save, and start again (Ctrl+S)'
        : 'This graph is built in. View a scene file to save.',
    );

    return h(
      'div.toolbar',
      null,
      this.pickers(draft),
      h('span.gap'),
      iconButton('undo', 'Undo', () => this.travel(true), {
        disabled: !graph.done.length,
        keys: 'Ctrl+Z',
      }),
      iconButton('redo', 'Redo', () => this.travel(false), {
        disabled: !graph.undone.length,
        keys: 'Ctrl+Y',
      }),
      iconButton('copy', 'Duplicate', () => this.duplicate(), { ...unselected, keys: 'Ctrl+D' }),
      iconButton('nest', 'Make a nested graph', () => this.nestSelected(), {
        ...unselected,
        keys: 'Ctrl+G',
      }),
      iconButton('trash', 'Delete unit', () => this.removeSelected(), {
        ...unselected,
        keys: 'Delete',
      }),
      iconButton('graph', 'Tidy', () => sheet.tidy(), { disabled: !editable }),
      iconButton('frame', 'Frame everything', () => sheet.frame(), { keys: 'A' }),
      iconButton('download', 'Download', () => this.download(draft)),
      editable && h(savable ? 'button.plain' : 'button.primary', run, icon('play'), 'Run'),
      editable && h(savable ? 'button.primary' : 'button.plain', save, 'Save'),
    );
  }

  /**
   * @param {Draft} draft
   * @param {number} problems
   */
  standing(draft, problems) {
    const { file, graph, sheet, isInConflict, isUnsaved } = draft;
    const keep = () => {
      draft.base = file.revision;
      draft.theirs = '';
      this.session.redraw();
    };

    const changed = `The file has changed on disk${isGraph(file.saved) ? '' : ', and is no graph now'}`;
    const words = [
      problems > 0 && h('span.bad', null, `${problems} ${problems === 1 ? 'problem' : 'problems'}`),
      (file.trouble || isInConflict) && h('span.bad', null, file.trouble || changed),
      draft.theirs && h('span.bad', null, 'Another tab has run an edit'),
      draft.theirs && h('button.link', { onclick: () => draft.takeTheirs() }, 'Take it'),
      isUnsaved && h('span', null, 'Not saved'),
      graph.text !== file.running && h('span', null, 'Not running yet'),
      !sheet.editable && h('span', null, 'Read-only'),
      (isInConflict || draft.theirs) && h('button.link', { onclick: keep }, 'Keep mine'),
      isUnsaved &&
        isGraph(file.saved) &&
        h('button.link', { onclick: () => draft.revert() }, 'Go back to the file'),
    ];
    return h('div.state', { role: 'status' }, words);
  }

  blank() {
    const { session } = this;
    const { graphs, scripts } = session.views;
    const onclick = (/** @type {MouseEvent} */ event) =>
      event.detail < 2 && session.act('create_graph');
    const isEmpty = (graphs?.files ?? scripts)?.length === 0;

    return h(
      'main.blank',
      null,
      isEmpty &&
        h(
          'div',
          null,
          empty(
            'No scripts',
            graphs?.savable
              ? 'A new graph is saved beside the scene, which gets an entity to run it.'
              : 'No entity of this world has an ash_script.',
          ),
          graphs?.savable && h('button.primary', { onclick }, 'Start a graph'),
        ),
    );
  }

  view() {
    this.sync();
    const { session, draft } = this;
    if (!draft) {
      return this.blank();
    }

    const { sheet, faults } = draft;
    const path = draft.graph.path.join('/');
    const { activity = [], variables = [] } = this.scriptOf(draft.file) ?? {};
    sheet.editable = session.canControl && session.offers('run_graph');
    sheet.faults = faults.filter((fault) => fault.path.join('/') === path);
    sheet.activity = new Map(
      activity.filter(({ graph }) => graph === path).map((each) => [each.unit, each]),
    );

    return h(
      'main.scripts',
      null,
      palette(sheet, this.query, (query) => {
        this.query = query;
        session.redraw();
      }),
      h('div.middle', null, this.toolbar(draft), this.standing(draft, faults.length), sheet.view()),
      details(
        sheet,
        faults,
        variables.filter(({ graph }) => graph === path),
      ),
    );
  }
}
