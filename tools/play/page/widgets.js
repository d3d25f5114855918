// Small parts that several screens have.

import { h } from '../../../net/inspect/page/dom.js';
import { teamColour } from '../../../net/inspect/page/widgets.js';

/** @import { Child } from '../../../net/inspect/page/dom.js' */
/** @import { Amounts, Looks } from './types.js' */

/** How many there are to choose from. A number past the last goes round again. */
export const LOOKS = { avatar: 24, frame: 6, banner: 8 };

/** @type {(rgb: number) => string} */
export const cssColour = (rgb) => `#${rgb.toString(16).padStart(6, '0')}`;

/** @type {(text: string) => string} */
export const capitalised = (text) =>
  text.replace(/^[a-z](?!\S*[:./]\S|\S*:)/, (first) => first.toUpperCase());

/** @type {(amounts: Amounts, times?: number) => string} */
export function listOf(amounts, times = 1) {
  return Object.entries(amounts)
    .map(([item, count]) => `${count * times} ${item}`)
    .join(', ');
}

/** @type {(label: Child, onclick: () => unknown, props?: Record<string, unknown>) => Child} */
export function button(label, onclick, props) {
  return h('button', { type: 'button', onclick, ...props }, label);
}

/** @type {(label: Child, isOn: boolean, onclick: () => unknown) => Child} */
export function toggle(label, isOn, onclick) {
  return button(label, onclick, { 'aria-pressed': String(isOn) });
}

/** @type {(share: number, colour: string) => Child} */
export function bar(share, colour) {
  return h('span.bar', null, h('i', { style: `width:${share * 100}%;background:${colour}` }));
}

/** @type {(name: string, team: number) => Child} */
export function teamName(name, team) {
  return h('b', { style: `color:${teamColour(team)}` }, name);
}

/** @param {Looks} looks A face of five by five blocks, which its number decides. */
export function avatar(looks) {
  const number = looks.avatar % LOOKS.avatar;
  const bits = (Math.imul(number + 3, 0x9e3779b1) >>> 9) | 0x90;
  const blocks = Array.from({ length: 25 }, (_, at) => {
    const [x, y] = [at % 5, Math.floor(at / 5)];
    return (bits >> (y * 3 + Math.min(x, 4 - x))) & 1 ? `M${x + 1} ${y + 1}h1v1h-1z` : '';
  });

  const face = h('path', { d: blocks.join(''), fill: `hsl(${number * 47} 80% 68%)` });
  return h(
    `span.avatar.frame${looks.frame % LOOKS.frame}`,
    null,
    h('svg', { viewBox: '0 0 7 7' }, face),
  );
}

/** @param {Looks} looks */
export function nameplate(looks) {
  const hue = (looks.banner % LOOKS.banner) * 45 + 215;
  const style = `background:linear-gradient(100deg,hsl(${hue} 55% 32%),transparent)`;
  return h('span.nameplate', { style }, avatar(looks), h('span', null, looks.name));
}

/** @type {(name: string, bytes: Uint8Array<ArrayBuffer>) => void} */
export function download(name, bytes) {
  const link = document.createElement('a');
  link.href = URL.createObjectURL(new Blob([bytes]));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
