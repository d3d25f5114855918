// What is written over a match: tags, markers, objectives, the feed, health and the crosshair.

import { h } from '../../../net/inspect/page/dom.js';
import { add, clamp } from '../../../net/inspect/page/maths.js';
import { teamColour } from '../../../net/inspect/page/widgets.js';
import { tiltOf } from './input.js';
import { bar, button, capitalised, teamName } from './widgets.js';

/** @import { Camera } from '../../../net/inspect/page/camera.js' */
/** @import { Child } from '../../../net/inspect/page/dom.js' */
/** @import { Drag, Input, Point } from './input.js' */
/** @import { Battle, NameTag, Objective, Own } from './types.js' */

/** @typedef {(key: string) => void} Press */

const MARKS = ['', '', '✓ ', '✗ ']; // By an objective's state.
const RADAR = { metres: 130, pixels: 62 };

/** @type {(point: Point) => string} */
const placed = ({ x, y }) => `translate:${x.toFixed(1)}px ${y.toFixed(1)}px`;

/** @type {(seconds: number) => string} */
const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, '0')}`;

/** @type {(tags: NameTag[], camera: Camera) => Child[]} */
function nameTags(tags, camera) {
  const project = camera.projector();

  return tags.map(({ at, height, name, team, health, hostile }) => {
    const seen = project(add(at, [0, 0, height * 1.25]));
    const isFar = seen.factor * height < 22;
    const isInView = seen.depth > 1 && seen.x > 0 && seen.x < camera.width && seen.y > 0;
    const props = { style: placed(seen), classes: { hostile, far: isFar } };
    return isInView && h('div.tag', props, h('span', null, name), bar(health, teamColour(team)));
  });
}

/** @type {(objective: Objective, camera: Camera) => Child} One out of view keeps to the edge. */
function marker({ at }, camera) {
  if (!at) {
    return null;
  }

  const { x, y, depth } = camera.projector()(add(at, [0, 0, camera.reach / 14]));
  const point = {
    x: clamp(depth > 0 ? x : (camera.width / 2 - x) * 1e3, 24, camera.width - 24),
    y: clamp(depth > 0 ? y : camera.height / 2, 24, camera.height - 24),
  };
  return h('div.marker', { style: placed(point) });
}

/** @param {Objective} objective */
function objectiveLine({ title, state, team, count, goal, seconds, progress }) {
  const figures = [goal > 0 && `${count} / ${goal}`, seconds > 0 && state === 1 && clock(seconds)];
  return h(
    'div.objective',
    { classes: { over: state > 1 } },
    h('span', null, MARKS[state], title),
    h('small', null, figures.filter(Boolean).join(' · ')),
    state === 1 && bar(progress, teamColour(team)),
  );
}

/** @type {(own: Own, tags: NameTag[]) => Child} Ahead is up. */
function radar({ at, heading }, tags) {
  const blips = tags.map((tag) => {
    const [east, north] = add(tag.at, at, -1);
    const angle = Math.atan2(north, east) - heading;
    const reach = Math.min(Math.hypot(east, north) / RADAR.metres, 1) * RADAR.pixels;
    const point = { x: -Math.sin(angle) * reach, y: -Math.cos(angle) * reach };
    return h('i', {
      classes: { hostile: tag.hostile },
      style: `${placed(point)};background:${teamColour(tag.team)}`,
    });
  });
  return h('div.radar', null, blips);
}

/** @param {Own} own */
function vitals({ health, speed, guns, wheels, blocks }) {
  const percent = (/** @type {number} */ share) => `${Math.ceil(share * 100)}%`;
  const parts =
    guns !== undefined &&
    `Guns ${percent(guns)} · Wheels ${percent(wheels ?? 0)} · ${blocks} blocks`;

  return h(
    'div.vitals',
    null,
    h('b', { 'aria-label': 'Health' }, percent(health)),
    h('span', { 'aria-label': 'Speed' }, `${Math.round(speed * 3.6)} km/h`),
    bar(health, health > 0.35 ? 'var(--good)' : 'var(--bad)'),
    h('small', { 'aria-label': 'Parts' }, parts),
  );
}

/** @type {(battle: Battle, press: Press) => Child} */
function respawn({ respawn: seconds = 0, choices = [] }, press) {
  const buttons = choices.map(({ name, chosen }, at) => {
    return button(`${at + 1} ${capitalised(name)}`, () => press(`Digit${at + 1}`), {
      'aria-pressed': String(chosen),
    });
  });
  const title = seconds > 0 ? `Back in ${Math.ceil(seconds)}` : 'Waiting for a machine';
  return h(
    'div.panel.respawn',
    null,
    h('h2', { role: 'status' }, title),
    h('div.row', null, buttons),
  );
}

/** @type {(drag: Drag, isSelecting: boolean) => Child} A finger's stick, or a selection's box. */
function dragShape(drag, isSelecting) {
  const { from, to } = drag;
  if (isSelecting) {
    const corner = { x: Math.min(from.x, to.x), y: Math.min(from.y, to.y) };
    const size = `width:${Math.abs(to.x - from.x)}px;height:${Math.abs(to.y - from.y)}px`;
    return (
      drag.far && drag.button === 0 && h('div.selection', { style: `${placed(corner)};${size}` })
    );
  }

  const [x, y] = tiltOf(drag);
  return (
    drag.isTouch &&
    h('div.stick', { style: placed(from) }, h('i', { style: placed({ x: x * 40, y: -y * 40 }) }))
  );
}

/** @type {(battle: Battle, camera: Camera, input: Input, crosshair: Point | false, press: Press) => Child} */
export function hud(battle, camera, input, crosshair, press) {
  const { own, tags = [], objectives = [], cutscene, hits = 0, wounds = 0, style } = battle;
  if (cutscene) {
    const skip = button('Skip (Enter)', () => press('Enter'));
    return h('div.cinema', null, h('p', null, cutscene.caption), skip);
  }

  const feed = battle.feed?.map(({ killer, killerTeam, victim, victimTeam }) => {
    return h(
      'div',
      null,
      killer && teamName(killer, killerTeam),
      killer ? ' ▸ ' : '✗ ',
      teamName(victim || 'A machine', victimTeam),
    );
  });
  const aim = { hot: battle.onEnemy && own?.inRange, loading: (own?.reload ?? 0) > 0.1 };

  // A new key makes a new element, which plays its animation afresh.
  return h(
    'div.hud',
    null,
    wounds > 0 && h('div.wound', { key: wounds }),
    h('div', null, nameTags(tags, camera)),
    h(
      'div',
      null,
      objectives.map((objective) => marker(objective, camera)),
    ),
    h('div.objectives', null, objectives.map(objectiveLine)),
    h('div.feed', { 'aria-label': 'Kills' }, feed ?? []),
    own && vitals(own),
    own && style === 'drive' && radar(own, tags),
    !own && style === 'drive' && respawn(battle, press),
    style === 'orders' &&
      h('div.vitals', { 'aria-label': 'Squads' }, `${battle.squads} squads selected`),
    style === 'strike' &&
      h(
        'div.vitals',
        { 'aria-label': 'Strike' },
        battle.recharge ? `Recharging: ${Math.ceil(battle.recharge)} s` : 'A strike is ready',
      ),
    own &&
      crosshair &&
      h(
        'div.crosshair',
        { style: placed(crosshair), classes: aim, 'data-hits': hits },
        hits > 0 && h('i', { key: hits }),
      ),
    h(
      'div',
      null,
      [...input.drags.values()].map((drag) => dragShape(drag, style === 'orders')),
    ),
    h(
      'div.corner',
      null,
      !battle.alone && h('small', null, `${battle.ping} ms`),
      input.hasTouched && style === 'drive' && button('Scuttle', () => press('KeyK')),
      input.hasTouched && button('Scores', () => press('Tab')),
      input.hasTouched && button('Pause', () => press('Escape')),
    ),
  );
}
