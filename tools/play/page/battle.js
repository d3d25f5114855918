// A match: its lobby, its frames, its pause and its end.

import { h } from '../../../net/inspect/page/dom.js';
import { add } from '../../../net/inspect/page/maths.js';
import { hud } from './hud.js';
import { DESERT } from './scene.js';
import { Scoreboard } from './scoreboard.js';
import { STYLES, crosshairOf } from './styles.js';
import { button, capitalised, download, nameplate, teamName, toggle } from './widgets.js';

/** @import { Camera } from '../../../net/inspect/page/camera.js' */
/** @import { App, Picture } from './app.js' */
/** @import { Style } from './styles.js' */
/** @import { Battle, Reply } from './types.js' */

const HELP_SECONDS = 14;

/** @type {(camera: Camera, shot: {eye: number[], at: number[]}) => void} */
function film(camera, { eye, at }) {
  const [x, y, z] = add(eye, at, -1);
  const [yaw, pitch] = [Math.atan2(y, x), Math.atan2(z, Math.hypot(x, y))];
  Object.assign(camera, {
    target: at,
    distance: Math.hypot(x, y, z) || 1,
    yaw,
    pitch,
    focalLength: 2,
    leastReach: 130,
  });
}

export class BattleScreen {
  /** @type {Battle | undefined} */
  battle;

  /** @type {Style | undefined} */
  style;

  /** @type {object} What a button has asked of the next frame. */
  wishes = {};

  scoreboard = new Scoreboard();
  isPaused = false;
  showsScores = false;
  played = 0;

  /** @param {App} app */
  constructor(app) {
    this.app = app;
    document.onvisibilitychange = () => (this.isPaused ||= document.hidden && !!this.battle?.style);
  }

  request() {
    const { app, battle, wishes } = this;
    const { input } = app;
    const isOver = !!battle?.outcome;

    this.wishes = {};
    this.isPaused = this.isPaused !== input.pressed.has('Escape') && !isOver;
    input.capturesKeys = !!battle?.style && !this.isPaused && !isOver;
    this.showsScores = input.capturesKeys && this.showsScores !== input.pressed.has('Tab');

    return {
      do: 'battle',
      ...(battle && input.capturesKeys && this.style?.read(input, app.scene.camera, battle)),
      paused: this.isPaused,
      hurries: input.has('KeyF'),
      scores: this.showsScores,
      skips: input.pressed.has('Enter'),
      ...wishes,
    };
  }

  /** @type {(reply: Reply | null, seconds: number) => Picture} */
  update(reply, seconds) {
    const { scene } = this.app;
    const battle = (this.battle = reply?.battle ?? this.battle);

    if (battle?.style && !(this.style instanceof STYLES[battle.style])) {
      this.style = new STYLES[battle.style]();
    }
    if (battle?.cutscene) {
      film(scene.camera, battle.cutscene);
      this.style = undefined;
    } else if (battle?.style) {
      this.style?.follow(scene, battle, seconds);
      this.played += seconds;
    }
    if (reply?.download.length) {
      download(`${battle?.title}.replay`, reply.download);
    }

    scene.canvas.style.cursor =
      this.app.input.capturesKeys && crosshairOf(this.style) ? 'none' : '';
    return scene.compose(reply?.things ?? new Float32Array(), DESERT, battle?.bounds);
  }

  /** @param {'menu' | 'forge'} next */
  async leave(next) {
    sessionStorage.removeItem('battle');
    this.app.screen = null;
    this.app.scene.canvas.style.cursor = '';
    await this.app.ask({ do: 'leave' });
    this.app.go(next);
  }

  /** @param {Battle} battle */
  exits({ alone }) {
    return [
      alone && button('Save the recording', () => (this.wishes = { saves: true })),
      button('Leave', () => this.leave('menu')),
    ];
  }

  /** @param {Battle} battle */
  lobby(battle) {
    const { members = [], teams = 0 } = battle;
    const me = members.find(({ player }) => player === battle.player);
    const rows = members.map((member) => {
      const team = teamName(member.team ? `Team ${member.team}` : '', member.team);
      return h(
        'div.member',
        null,
        nameplate(member),
        team,
        h('small', null, member.ready ? 'Ready' : 'Not ready'),
      );
    });
    const sides = Array.from({ length: teams }, (_, at) => {
      return toggle(`Team ${at + 1}`, me?.team === at + 1, () => (this.wishes = { team: at + 1 }));
    });
    const ready = toggle('Ready', !!me?.ready, () => (this.wishes = { ready: !me?.ready }));

    return [
      h('h1', null, capitalised(battle.title)),
      ...rows,
      h('p', null, 'The match starts when enough players are ready.'),
      h('div.row.large', null, teams > 1 ? sides : [], ready, this.exits(battle)),
    ];
  }

  /** @param {Battle} battle */
  ending(battle) {
    const reward = battle.rewards?.map(({ item, count }) => `${count} ${item}`).join(', ');
    const forge = button('To the forge', () => this.leave('forge'), { classes: { primary: true } });

    return [
      h('h1', { 'aria-label': 'Outcome' }, capitalised(battle.outcome ?? '')),
      reward && h('p.reward', null, `You earn ${reward}.`),
      this.scoreboard.view(battle),
      h('div.row.large', null, reward && forge, this.exits(battle)),
      battle.hash &&
        h('small', { 'aria-label': 'Hash' }, `Its recording replays to the hash ${battle.hash}.`),
    ];
  }

  /** @param {Battle} battle */
  failure(battle) {
    const last = JSON.parse(sessionStorage.battle ?? 'null');
    const again = !battle.alone && last && button('Join again', () => this.app.fight(last));

    return [
      h('h2', { role: 'alert' }, `${capitalised(battle.failure)}.`),
      h('p', null, 'Your machines and your inventory are safe.'),
      h('div.row.large', null, again, this.exits(battle)),
    ];
  }

  /** @param {Battle} battle */
  pause(battle) {
    const resume = button('Go on', () => (this.isPaused = false), { classes: { primary: true } });
    return [
      h('h1', null, battle.alone ? 'Paused' : 'The match goes on'),
      this.help(battle),
      h('div.row.large', null, resume, this.exits(battle)),
    ];
  }

  /** @param {Battle} battle */
  help(battle) {
    const pairs = [
      ...(this.style?.help ?? []),
      ['Tab', 'scores'],
      ...(battle.alone ? [['F', 'hold to hurry']] : []),
      ['Esc', 'pause or leave'],
    ];
    return h(
      'div.help',
      null,
      pairs.flatMap(([keys, act]) => [h('kbd', null, keys), h('span', null, act)]),
    );
  }

  /** @param {Battle} battle */
  dialog(battle) {
    if (battle.stage === 'closed') {
      return this.failure(battle);
    }
    if (
      battle.stage === 'connecting' ||
      (battle.stage === 'lobby' && (battle.alone || battle.resumes > 0))
    ) {
      const title = battle.resumes > 0 ? 'The connection was lost. Trying again.' : 'Connecting';
      return [
        h('h2', { role: 'status' }, title),
        h('div.row', null, this.exits({ ...battle, alone: false })),
      ];
    }
    if (battle.stage === 'lobby') {
      return this.lobby(battle);
    }
    if (battle.outcome) {
      return this.ending(battle);
    }
    return this.isPaused ? this.pause(battle) : this.showsScores && [this.scoreboard.view(battle)];
  }

  view() {
    const { app, battle } = this;
    const dialog = battle && this.dialog(battle);
    const press = (/** @type {string} */ key) => app.input.pressed.add(key);
    const isFresh =
      this.played < HELP_SECONDS && !dialog && !battle?.cutscene && !app.input.hasTouched;

    return [
      battle?.style &&
        !battle.outcome &&
        hud(battle, app.scene.camera, app.input, !dialog && crosshairOf(this.style), press),
      battle && isFresh && h('div.panel.hints', null, this.help(battle)),
      dialog && h('div.panel.centre', null, dialog),
    ];
  }
}
