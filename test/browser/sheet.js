// Working the graph editor, on a scene with a wave, a script for its machines, and a mission.

import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ASHLAR, scratch, serve, until, visit } from './harness.js';
import { writeScene } from './scene.js';

/** @import { TestContext } from 'node:test' */
/** @import { Page } from 'playwright-core' */

export const MISSION = `{
  "variables": {"score": {"type": "number", "value": 5}},
  "units": [
    {"id": "start", "unit": "on_start", "at": [0, 0], "next": "send"}, /* begins */
    // The first wave.
    {"id": "send", "unit": "spawn_wave", "at": [252, 0], "in": {"wave": "hauler"}, "next": "pause"},
    {"id": "pause", "unit": "wait_ticks", "at": [0, 120], "in": {"ticks": 10}, "next": "count"},
    {"id": "count", "unit": "set_variable", "at": [0, 240], "in": {"variable": "score", "value": 7},
     "next": "win"},
    {"id": "win", "unit": "end_match", "at": [252, 264], "in": {"outcome": "won", "winner": 1}}
  ]
}
`;

const SCENE = {
  assets: { cube: 'cube.vox', mission: 'mission.json', driver: 'script.json' },
  entities: [
    { name: 'director', components: { ash_script: { graph: 'mission' } } },
    { name: 'pass', position: [50, 0, 0] },
    {
      name: 'hauler',
      position: [0, 0, 0],
      components: { ash_wave: { blueprint: 'cube', script: 'driver', team: 1 } },
    },
  ],
};

/** @param {Page} page */
export async function openScripts(page) {
  await page.getByRole('tab', { name: 'Scripts' }).click();
  await page.locator('.minimap').waitFor();
}

/**
 * @param {TestContext} t
 * @param {(page: Page, file: {path: string, read: () => string}) => Promise<void>} steps
 */
export async function editing(t, steps, mission = MISSION) {
  const folder = scratch(t);
  const scene = writeScene(folder);
  const path = join(folder, 'mission.json');
  writeFileSync(scene, JSON.stringify(SCENE));
  writeFileSync(path, mission);

  const { address } = await serve(t, ASHLAR, 'view', scene);
  await visit(address, async (page) => {
    page.on('dialog', (dialog) => dialog.accept());
    await openScripts(page);
    await steps(page, { path, read: () => readFileSync(path, 'utf8') });
  });
}

/** @type {(page: Page, id: string) => import('playwright-core').Locator} */
export function head(page, id) {
  return page.locator(`[data-unit='${id}'] header`);
}

/** @type {(page: Page, pin: string[]) => import('playwright-core').Locator} Unit, side and port. */
export function pinOf(page, pin) {
  return page.locator(`[data-pin='${JSON.stringify(pin)}']`);
}

/** @type {(page: Page, selector: string, count: number) => Promise<unknown>} */
export function counts(page, selector, count) {
  return until(async () => (await page.locator(selector).count()) === count);
}

/** @type {(page: Page, words: string, isSaid?: boolean) => Promise<void>} Of the state line. */
export function says(page, words, isSaid = true) {
  return page
    .locator('.state')
    .getByText(words)
    .waitFor({ state: isSaid ? 'attached' : 'detached' });
}

/** @type {(page: Page, name: 'Run' | 'Save') => Promise<void>} Waits until it has been done. */
export async function start(page, name) {
  await page.getByRole('button', { name, exact: true }).click();
  await page.locator('.notice', { hasText: /started again/i }).waitFor();
}
