// The page's shell: the header, the two modes, and the keys that work everywhere.

import { Dock } from './dock.js';
import { h, isTyping, render } from './dom.js';
import { entityList } from './entities.js';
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

async function restart() {
  const ended = session.views.match?.outcome; // Then the pause was not the user's.
  if ((await session.act('restart')) && ended) {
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
    match?.outcome && h('span.pill.outcome', null, icon('flag'), match.outcome),
    session.offers('restart') && h('button.plain', again, icon('restart'), 'Restart'),
    h(`span.pill.standing.${kind}`, { role: 'status' }, h('i'), words),
  );
}

function worldMode() {
  return h(
    'main.world',
    { hidden: editing },
    entityList(session),
    h('div.middle', null, viewport.view(), dock.view()),
    inspector.view(),
  );
}

function draw() {
  drawing = false;

  const { notice, views } = session;
  const trouble = session.lost || views.time?.trouble || views.match?.trouble;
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
addEventListener('resize', redraw);
addEventListener('hashchange', () => location.reload());

redraw();
session.run(() => {
  const fast = editing ? ['scripts'] : [...viewport.wanted(), ...inspector.wanted()];
  const slow = editing ? editor.wanted() : ['search', 'terrain', ...dock.wanted()];
  return { fast, slow: [...slow, 'components', 'match'] };
});
