// What the page knows of the world, and the loop that keeps it fresh. Only one request for views
// is ever in flight, so a slow page sees fewer ticks and builds up no backlog.

/** @import { Parameters, Source, Views } from './types.js' */

const SLOW_VIEW_MS = 500;
const SLOW_FRAME_MS = 60;
const IDLE_MS = 200;
const RETRY_MS = 2000;
const SILENCE_MS = 2500;
const NOTICE_MS = 6000;

/**
 * The views on show: for every tick, for now and then, and for what changes even in a pause.
 * @typedef {{fast: string[], slow: string[], watched: string[]}} Wanted
 */

export const RESULTS_PER_PAGE = 150;

export class Session {
  /** @type {Views & Record<string, any>} */
  views = {};

  /** @type {Record<string, string>} The message of each view that failed. */
  failures = {};

  /** @type {Map<string, any>} */
  assets = new Map();

  /** @type {Parameters[]} Controls that are yet to be sent, in order. */
  queued = [];

  /** @type {{text: string, bad: boolean} | null} */
  notice = null;

  selected = '';
  bufferStart = 0;
  query = '';
  answered = ''; // The query that the list of entities is of.
  answeredId = ''; // The selection that the entity's view is of.
  isSilent = false; // A request has waited too long, as for a game that is in a debugger.
  limit = RESULTS_PER_PAGE;
  lost = ''; // Why the source does not answer.
  stale = true;
  slowAt = 0;
  wake = () => {};

  /**
   * @param {Source} source
   * @param {() => void} redraw
   */
  constructor(source, redraw) {
    this.source = source;
    this.redraw = redraw;
  }

  /** @param {string} name */
  offers(name) {
    return this.views.about?.views[name] !== undefined;
  }

  get canControl() {
    return !!this.views.about && !this.views.about.watchOnly && !this.lost;
  }

  get canEdit() {
    const { time, match } = this.views;
    return (
      this.canControl && !!time?.live && time.paused && time.tick === time.last && !match?.broken
    );
  }

  /** Asks for every view again, now. */
  refresh() {
    this.stale = true;
    this.wake();
    this.redraw();
  }

  /** @param {string} id An entity, or "" for none. */
  select(id) {
    this.selected = id;
    this.bufferStart = 0;
    this.refresh();
  }

  /** @param {string} query */
  search(query) {
    this.query = query;
    this.limit = RESULTS_PER_PAGE;
    this.refresh();
  }

  /**
   * Good news goes by itself. Bad news stays until the next click or key, so that it can be read.
   * @param {string} text
   * @param {boolean} [bad]
   */
  tell(text, bad = false) {
    const notice = (this.notice = { text, bad });
    this.redraw();

    if (!bad) {
      setTimeout(() => this.notice === notice && this.dismiss(), NOTICE_MS);
    }
  }

  dismiss() {
    if (this.notice) {
      this.notice = null;
      this.redraw();
    }
  }

  /**
   * Gives a view of an asset, or undefined until it has come.
   * @param {string} name
   * @param {string} asset
   */
  asset(name, asset) {
    const key = `${name}/${asset}`;
    if (!this.assets.has(key) && !this.lost) {
      this.assets.set(key, undefined);
      this.source.get([name], { asset }).then(
        (answer) => {
          if (answer[name]) {
            this.assets.set(key, answer[name].error ? undefined : answer[name]);
            this.redraw();
          } else {
            this.assets.delete(key); // A seek took it away before the request arrived.
          }
        },
        () => this.assets.delete(key),
      );
    }
    return this.assets.get(key);
  }

  /**
   * Posts an action. If it is refused, shows why and gives null.
   * @param {string} name
   * @param {Parameters} [parameters]
   * @param {string} [body]
   */
  async act(name, parameters, body) {
    const answer = await this.source.post(name, parameters, body).catch((error) => {
      return { error: error.message };
    });

    if (answer?.error) {
      this.tell(answer.error, true);
    }
    this.refresh();
    return answer?.error ? null : (answer ?? {});
  }

  /**
   * Pauses, steps or seeks. While one is under way, steps add up, and a seek replaces the last.
   * @param {Parameters} parameters
   */
  control(parameters) {
    if (!this.canControl) {
      return;
    }

    const last = this.queued.at(-1);
    const kind = Object.keys(parameters).join();
    if (!last || Object.keys(last).join() !== kind) {
      this.queued.push(parameters);
    } else if (kind === 'step' || kind === 'back') {
      last[kind] = Number(last[kind]) + Number(parameters[kind]);
    } else {
      Object.assign(last, parameters);
    }
    this.refresh();
  }

  /** @param {string[]} names */
  async fetch(names) {
    const before = this.views.time;
    const parameters = {
      id: this.selected,
      q: this.query,
      limit: this.limit,
      from: this.bufferStart,
    };

    const answer = await this.source.get(names, parameters);
    for (const [name, value] of Object.entries(answer)) {
      this.failures[name] = value?.error ?? '';
      this.views[name] = value?.error ? undefined : (value ?? undefined);
    }

    if ('search' in answer) {
      this.answered = parameters.q;
    }

    if ('entity' in answer) {
      this.answeredId = parameters.id;
    }

    const { time } = this.views;

    // One more full round follows any change, so that a paused page shows one tick throughout.
    const changed = JSON.stringify(time) !== JSON.stringify(before);
    this.stale ||= changed && !!time?.paused;
    return changed;
  }

  /** @param {Wanted} wanted */
  async poll({ fast, slow, watched }) {
    if (!this.views.about || this.lost) {
      await this.fetch(['about', 'time']);
      this.stale = true;
    }

    while (this.queued.length > 0) {
      await this.act('control', this.queued.shift());
    }

    const running = !this.views.time?.paused;
    const isDue = this.stale || performance.now() - this.slowAt > SLOW_VIEW_MS;
    const all = this.stale || (running && isDue);
    const names = [
      ...(all || running ? fast : []),
      ...(all ? slow : []),
      ...(isDue ? watched : []),
    ];
    this.slowAt = isDue ? performance.now() : this.slowAt;
    this.stale = false;

    const changed = await this.fetch(['time', ...names.filter((name) => this.offers(name))]);
    this.lost = '';
    if (changed || all || (isDue && watched.length > 0)) {
      this.redraw();
    }
  }

  /** @param {number} milliseconds Or until the next refresh. */
  rest(milliseconds) {
    return new Promise((resolve) => {
      this.wake = () => resolve(null);
      setTimeout(this.wake, milliseconds);
    });
  }

  /** @param {() => Wanted} wanted */
  async run(wanted) {
    for (;;) {
      const start = performance.now();
      const watchdog = setTimeout(() => {
        this.isSilent = true;
        this.redraw();
      }, SILENCE_MS);

      await this.poll(wanted()).catch((error) => {
        this.lost = error.message;
        this.redraw();
      });
      clearTimeout(watchdog);
      if (this.isSilent) {
        this.isSilent = false;
        this.redraw();
      }

      if (this.lost || (this.views.time?.paused && !this.stale)) {
        await this.rest(this.lost ? RETRY_MS : IDLE_MS);
        continue;
      }

      // Where drawing is slow, as with no GPU, leave as long again for the game and for clicks.
      await new Promise(requestAnimationFrame);
      const spent = performance.now() - start;
      if (spent > SLOW_FRAME_MS && !this.stale) {
        await this.rest(Math.min(spent, SLOW_VIEW_MS));
      }
    }
  }
}
