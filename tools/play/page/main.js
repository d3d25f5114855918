// Starts the game, and runs its frames: read the input, ask the game, show its answer.

import { h, render } from '../../../net/inspect/page/dom.js';
import { App } from './app.js';
import { BattleScreen } from './battle.js';
import { startEngine } from './engine.js';
import { ForgeScreen } from './forge.js';
import { GarageScreen } from './garage.js';
import { MenuScreen } from './menu.js';
import { button, capitalised } from './widgets.js';

const SCREENS = {
  menu: MenuScreen,
  garage: GarageScreen,
  forge: ForgeScreen,
  battle: BattleScreen,
};

const root = /** @type {HTMLElement} */ (document.querySelector('main'));
const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector('canvas'));

/** @param {App} app */
function messageOf(app) {
  const dismiss = button('OK', () => (app.message = ''));
  return app.message && h('div.message', { role: 'alert' }, capitalised(app.message), dismiss);
}

/** @type {(app: App, seconds: number) => Promise<void>} */
async function frame(app, seconds) {
  const { screen, scene, input } = app;
  const began = performance.now();
  [scene.camera.width, scene.camera.height] = [innerWidth, innerHeight];

  input.readGamepad();
  const request = screen?.request();
  input.endFrame();

  const reply = request ? await app.ask(request) : null;
  if (screen && screen === app.screen) {
    const picture = screen.update(reply, seconds);
    render(root, [h('div.screen', { key: screen }, screen.view()), messageOf(app)]);

    // For a browser's profiler: all of a frame but the drawing.
    performance.clearMeasures();
    performance.measure('frame', { start: began });
    scene.draw(picture);
  }
}

async function run() {
  const app = new App(canvas, await startEngine());
  const { error } = await app.ask({ do: 'hello' });
  if (error) {
    throw new Error(error);
  }

  app.go = (name) => {
    app.message = '';
    app.input.capturesKeys = false;
    app.scene.clearGround();
    app.screen = new SCREENS[name](app);
  };
  app.go(app.menu.inBattle ? 'battle' : 'menu');

  // A reload takes its seat on a server back.
  const last = JSON.parse(sessionStorage.battle ?? 'null');
  if (!app.menu.inBattle && last?.do === 'join') {
    await app.fight(last);
  } else if (!app.menu.inBattle && app.menu.address && !sessionStorage.secret) {
    await app.fight({ do: 'join', address: app.menu.address });
  }

  for (let then = performance.now(); ;) {
    const now = await new Promise(requestAnimationFrame);
    await frame(app, Math.min(Math.max(now - then, 0) / 1000, 0.25));
    then = now;
  }
}

// A new token is a new run of `ashlar play`.
addEventListener('hashchange', () => location.reload());

run().catch((/** @type {Error} */ error) => {
  const advice = h('p', null, 'Your machines and your inventory are safe.');
  const reload = button('Try again', () => location.reload());
  render(root, [
    h(
      'div.panel.centre',
      { role: 'alert' },
      h('h2', null, capitalised(error.message)),
      advice,
      reload,
    ),
  ]);
});

export {};
