// One file in the editor. The game owns what is saved and what runs, and tells the page. A draft
// owns only the text on its sheet, and which revision of the file that was made from.

import { GraphDocument, isGraph } from './graph_document.js';
import { Sheet } from './graph_sheet.js';

/** @import { Session } from './session.js' */
/** @import { Fault, GraphFile } from './types.js' */

export class Draft {
  /** @type {{message: string, unit: string, port: string}[]} What the last check found. */
  checked = [];
  checking = false;
  busy = false;
  theirs = ''; // An edit that another tab has run, while this one had edits of its own.

  /**
   * @param {Session} session
   * @param {GraphFile} file
   * @param {(path: string) => void} openFile
   */
  constructor(session, file, openFile) {
    const { palette, components } = session.views;

    this.session = session;
    this.file = file;
    this.base = file.tried ? file.base : file.revision;
    this.graph = new GraphDocument(Draft.textOf(file), palette?.units ?? [], components);
    this.sheet = new Sheet(session, this.graph, () => this.check(), openFile);
    this.check();
  }

  /** @param {GraphFile} file */
  static textOf({ tried, running, saved }) {
    return tried || !isGraph(saved) ? running : saved;
  }

  get isUnsaved() {
    return this.graph.text !== this.file.saved;
  }

  get isInConflict() {
    return this.base !== this.file.revision;
  }

  /** @param {GraphFile} file A sheet with no edits of its own follows its file, and other tabs. */
  follow(file) {
    const wasClean = !this.isUnsaved && !this.isInConflict;
    const followed = this.graph.text === Draft.textOf(this.file);
    const isNews = file.tried && ![this.file.running, this.graph.text].includes(file.running);
    this.file = file;

    if (isNews && !this.busy) {
      this.theirs = file.running;
      return followed ? this.takeTheirs() : undefined;
    }
    if (this.isInConflict && (wasClean || !this.isUnsaved) && isGraph(file.saved)) {
      this.takeSaved();
    }
  }

  takeTheirs() {
    this.base = this.file.base;
    this.graph.replace(this.theirs);
    this.theirs = '';
    this.check();
  }

  takeSaved() {
    this.base = this.file.revision;
    this.graph.replace(this.file.saved);
    this.check();
  }

  /** Goes back to the file, which Undo can reverse, and stops running an edit in its place. */
  revert() {
    this.theirs = '';
    this.takeSaved();
    if (this.file.tried) {
      this.start(false);
    }
  }

  /** One check is in flight at a time, and the last is of the text as it ends up. */
  async check() {
    const { session, graph } = this;
    session.redraw();
    if (this.checking || !session.offers('check_graph')) {
      return;
    }

    this.checking = true;
    for (let text = ''; text !== graph.text;) {
      text = graph.text;
      this.checked = (await session.act('check_graph', { q: this.file.path }, text))?.faults ?? [];
    }
    this.checking = false;
  }

  /** @param {boolean} save Both start the match again, with the graph as it is now. */
  async start(save) {
    const { session, file } = this;
    const { text } = this.graph;
    if (this.busy) {
      return;
    }
    if (this.theirs) {
      session.tell('Another tab has run an edit of this file. Keep yours, or take that one.', true);
      return;
    }

    this.busy = true;
    const parameters = { q: file.path, asset: this.base.toString(16) };
    if (await session.act(save ? 'save_graph' : 'run_graph', parameters, text)) {
      // The sheet may have been edited again meanwhile, and is then made from what was saved.
      await session.fetch(['graphs']).catch(() => {});
      this.file = session.views.graphs?.files.find(({ path }) => path === file.path) ?? file;
      this.base = this.file.saved === text ? this.file.revision : this.base;

      session.control({ paused: 0 });
      session.tell(
        save ? `Saved ${file.path}, and started again.` : 'Started again with this graph.',
      );
    }
    this.busy = false;
  }

  /** @returns {Fault[]} Those of the check, and those that the running graph has met. */
  get faults() {
    const { graph, file } = this;
    const met = [...new Set(this.session.views.match?.faults)]
      .filter((message) => message.startsWith(`${file.path}:`) && graph.text === file.running)
      .map((message) => ({
        message,
        unit: message.match(/: unit "(.*?)" \(/)?.[1] ?? '',
        port: '',
      }));

    return [...this.checked, ...met].map(({ message, unit, port }) => {
      const isHere = message.startsWith(`${file.path}:`);
      const line = parseInt(message.slice(file.path.length + 1));
      return isHere
        ? { message, unit, port, path: graph.pathOf(unit, line) }
        : { message, unit: '', port: '', path: [] };
    });
  }
}
