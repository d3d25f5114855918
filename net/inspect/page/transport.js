// The bar at the foot of the page: pause, step, speed and the timeline.

import { h, valueOf } from './dom.js';
import { clock, count, iconButton } from './widgets.js';

/** @import { Session } from './session.js' */
/** @import { Time } from './types.js' */

const SPEEDS = [10, 25, 50, 100, 200, 400, 800, 1600];
const RULER_SECONDS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600];

/** @type {Time} */
const NO_TIME = {
  ...{ run: 0, tick: 0, first: 0, last: 0, rate: 60, speed: 100 },
  ...{ paused: true, live: false, trouble: '', edits: [] },
};

export class Transport {
  /** @type {number | null} Where the handle is held, which the world takes a moment to reach. */
  held = null;

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
  }

  get time() {
    return this.session.views.time ?? NO_TIME;
  }

  toggle() {
    const { paused, live, tick, first, last } = this.time;
    const rewinds = paused && !live && tick === last;
    this.session.control({ paused: paused ? 0 : 1, ...(rewinds && { tick: first }) });
  }

  back() {
    this.session.control({ back: 1 });
  }

  step() {
    const { live, tick, last, edits } = this.time;
    const { match } = this.session.views;

    if (
      live &&
      tick === last &&
      this.session.queued.length === 0 &&
      match?.outcome &&
      edits.length === 0
    ) {
      this.session.tell('The match is over. Restart plays it again.');
    }
    this.session.control({ step: 1 });
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const target = /** @type {Element} */ (event.target);
    const onTimeline = target.matches('[type=range]');

    /** @type {Record<string, (() => void) | false | undefined>} */
    const actions = {
      ' ': !target.matches('button, [type=checkbox]') && (() => this.toggle()),
      ',': () => this.back(),
      '.': () => this.step(),
      ArrowLeft: onTimeline && (() => this.back()),
      ArrowRight: onTimeline && (() => this.step()),
    };

    const action = actions[event.key];
    if (action) {
      action();
    }
    return !!action;
  }

  ruler() {
    const { first, last, rate } = this.time;
    const seconds = (last - first) / rate;
    const gap = rate * (RULER_SECONDS.find((step) => seconds / step < 12) ?? seconds / 4);

    const marks = [];
    for (let tick = Math.ceil(first / gap) * gap; tick < last; tick += gap) {
      const style = `left:${((tick - first) / (last - first)) * 100}%`;
      marks.push(h('span', { style }, clock(tick / rate)));
    }
    return h('div.ruler', null, marks);
  }

  timeline() {
    const { first, last } = this.time;
    const tick = this.held ?? this.time.tick;

    const slider = h('input', {
      type: 'range',
      'aria-label': 'Timeline',
      min: first,
      max: last,
      value: tick,
      disabled: !this.session.canControl || first === last,
      style: `--played:${last > first ? ((tick - first) / (last - first)) * 100 : 0}%`,
      oninput: (/** @type {Event} */ event) => {
        this.held = Number(valueOf(event));
        this.session.control({ tick: this.held });
      },
      onchange: () => (this.held = null),
      onpointerup: () => (this.held = null), // A drag that ends where it began is no change.
    });
    return h('div.timeline', null, this.ruler(), slider);
  }

  view() {
    const { session, time } = this;
    const disabled = !session.canControl;

    const speeds = [...new Set([...SPEEDS, time.speed])].sort((a, b) => a - b);
    const speed = {
      'aria-label': 'Speed',
      disabled,
      value: time.speed,
      onchange: (/** @type {Event} */ event) => session.control({ speed: valueOf(event) }),
    };
    const latest = {
      disabled: disabled || time.tick === time.last,
      onclick: () => session.control({ tick: time.last, paused: time.paused ? 1 : 0 }),
    };

    return h(
      'footer.transport',
      null,
      iconButton('back', 'Step back', () => this.back(), {
        disabled: disabled || time.tick === time.first,
        keys: ',',
      }),
      iconButton(
        time.paused ? 'play' : 'pause',
        time.paused ? 'Play' : 'Pause',
        () => this.toggle(),
        {
          disabled,
          keys: 'Space',
        },
      ),
      iconButton('step', 'Step', () => this.step(), { disabled, keys: '.' }),
      h(
        'select',
        speed,
        speeds.map((value) => h('option', { value }, `${value / 100}×`)),
      ),
      this.timeline(),
      h(
        'div.clock',
        null,
        h('strong', null, clock(time.tick / time.rate)),
        h('span', null, 'tick ', h('output', { 'aria-label': 'Tick' }, count(time.tick))),
      ),
      h('button.plain', latest, time.live ? 'Latest' : 'End'),
    );
  }
}
