// The page's shell: the header, the two modes, and the keys that work everywhere.

import { Dock } from './dock.js';
import { h, isTyping, leaveField, render } from './dom.js';
import { EntityList } from './entities.js';
import { GraphEditor } from './graph_editor.js';
import { Inspector } from './inspector.js';
import { Session } from './session.js';
import { ExportedSource, ServerSource } from './source.js';
import { Transport } from './transport.js';
import { Viewport } from './viewport.js';
import { icon, tab } from './widgets.js';

const exported = document.getElementById('exported')?.textContent;
const session = new Session(exported ? new ExportedSource(exported) : new ServerSource(), redraw);
const root = document.body.appendChild(document.createElement('div'));
root.className = 'app';

const viewport = new Viewport(session);
const inspector = new Inspector(session, () => viewport.follow());
const entities = new EntityList(session);
const dock = new Dock(session);
const transport = new Transport(session);
const editor = new GraphEditor(session);

let editing = false;
let drawing = false;
let revealed = '';

function redraw() {
  if (!drawing) {
    drawing = true;
    requestAnimationFrame(draw);
  }
}

/** @returns {[string, string]} A class, and the words for it. */
function standing() {
  const { time, about } = session.views;
  if (session.isSilent && !session.lost) {
    return ['lost', 'Not answering'];
  }
  if (session.lost || !time) {
    return session.lost ? ['lost', 'Disconnected'] : ['past', 'Connecting'];
  }
  if (!time.live) {
    return ['past', session.source.exported ? 'Exported' : 'Recording'];
  }
  if (time.tick < time.last) {
    return ['past', 'History'];
  }
  return time.paused ? ['paused', 'Paused'] : ['live', about?.watchOnly ? 'Watching' : 'Live'];
}

/** @param {boolean} graph */
function setMode(graph) {
  editing = graph;
  session.refresh();
}

/** @param {MouseEvent} event */
async function restart({ detail }) {
  const ended = session.views.match?.outcome; // Then the pause was not the user's.
  if (detail < 2 && (await session.act('restart')) && ended) {
    session.control({ paused: 0 });
  }
}

function header() {
  const { about, match } = session.views;
  const [kind, words] = standing();
  const again = { onclick: restart, title: 'Start the match again' };

  return h(
    'header.top',
    null,
    h('h1', { title: about && `Version ${about.version}` }, icon('logo'), 'Ashlar'),
    h('span.title', null, about?.title),
    h(
      'nav.modes',
      { role: 'tablist' },
      tab('World', !editing, () => setMode(false), 'cube'),
      session.offers('scripts') && tab('Scripts', editing, () => setMode(true), 'graph'),
    ),
    match?.outcome &&
      h(
        'span.pill.outcome',
        null,
        icon('flag'),
        match.outcome,
        match.winner && h('small', null, `${match.winner} wins`),
      ),
    session.offers('restart') && h('button.plain', again, icon('restart'), 'Restart'),
    h(`span.pill.standing.${kind}`, { role: 'status' }, h('i'), words),
  );
}

function worldMode() {
  return h(
    'main.world',
    { hidden: editing },
    entities.view(),
    h('div.middle', null, viewport.view(), dock.view()),
    inspector.view(),
  );
}

function draw() {
  drawing = false;

  const { notice, views } = session;
  const silence =
    session.isSilent && 'The game is not answering. It may be busy, or stopped in a debugger.';
  const trouble = session.lost || silence || views.time?.trouble || views.match?.trouble;
  document.title = views.about?.title ? `${views.about.title} · Ashlar` : 'Ashlar';

  render(root, [
    header(),
    trouble && h('div.banner', { role: 'alert' }, icon('warning'), trouble),
    worldMode(),
    editing && editor.view(),
    transport.view(),
    notice && h('div.notice', { role: 'alert', classes: { bad: notice.bad } }, notice.text),
  ]);

  if (session.selected !== revealed) {
    revealed = session.selected;
    root.querySelector('.row[aria-selected=true]')?.scrollIntoView({ block: 'nearest' });
  }
  if (!editing) {
    viewport.paint();
    dock.paint();
  }
}

addEventListener('keydown', (event) => {
  if (leaveField(event)) {
    redraw();
    return;
  }
  if (editing && editor.onKey(event)) {
    event.preventDefault();
    return;
  }

  const modified = event.ctrlKey || event.metaKey || event.altKey;
  if (modified || isTyping(event)) {
    return;
  }

  if (event.key === '/') {
    /** @type {HTMLElement | null} */ (root.querySelector('main:not([hidden]) input'))?.focus();
  } else if (!transport.onKey(event) && (editing || !viewport.onKey(event))) {
    return;
  }
  event.preventDefault();
});

addEventListener('keydown', () => session.dismiss(), { capture: true });
addEventListener('pointerdown', () => session.dismiss(), { capture: true });
// What was worked with the mouse does not keep the keys, so that Space still pauses.
addEventListener('click', ({ target, detail }) => {
  if (detail > 0) {
    /** @type {HTMLElement | null} */ (
      /** @type {Element} */ (target).closest('button, [type=checkbox]')
    )?.blur();
  }
});
addEventListener('change', ({ target }) => {
  if (target instanceof HTMLSelectElement && target.matches(':hover')) {
    target.blur();
  }
});
for (const type of /** @type {const} */ (['copy', 'cut', 'paste'])) {
  document.addEventListener(type, (event) => editing && editor.onClipboard(event));
}
addEventListener('resize', redraw);
addEventListener('hashchange', () => location.reload());

redraw();
session.run(() => {
  const fast = editing ? ['scripts'] : [...viewport.wanted(), ...inspector.wanted()];
  const slow = editing ? editor.wanted() : ['search', 'terrain', ...dock.wanted()];
  return { fast, slow: [...slow, 'components', 'match'], watched: editing ? ['graphs'] : [] };
});
