// Names and health bars, painted flat over the 3D view.

import { add } from './maths.js';
import { teamColour } from './widgets.js';

/** @import { Camera } from './camera.js' */
/** @import { Actor } from './stage.js' */
/** @import { Body } from './types.js' */
/** @typedef {{body: Body, x: number, y: number, radius: number, chosen: boolean}} Spot */

const MOST_NAMES = 80;
const NAME_HEIGHT = 17;
const LEAST_NAMED_RADIUS = 4; // In pixels.

/** @type {(pen: CanvasRenderingContext2D, spot: Spot) => void} */
function paintHealth(pen, { body, x, y, radius }) {
  const width = Math.round(Math.min(Math.max(radius * 1.2, 6), 44));
  const height = width > 12 ? 3 : 2;
  const left = Math.round(x - width / 2);

  pen.fillStyle = '#0b0d12cc';
  pen.fillRect(left - 1, y - 1, width + 2, height + 2);
  pen.fillStyle = teamColour(body.team);
  pen.fillRect(left, y, width * Math.min(body.health ?? 0, 1), height);
}

/** @type {(pen: CanvasRenderingContext2D, spot: Spot) => void} Finds the selection in a crowd. */
function paintPointer(pen, { x, y }) {
  pen.fillStyle = '#f5b14c';
  pen.fill(new Path2D(`M${x} ${y - 3}l-6 -9h12z`));
}

/** @type {(pen: CanvasRenderingContext2D, spots: Spot[]) => void} The first of two that clash wins. */
function paintNames(pen, spots) {
  /** @type {{x: number, y: number, width: number}[]} */
  const taken = [];

  for (const { body, x, y, chosen } of spots.slice(0, MOST_NAMES)) {
    const name = body.name ?? '';
    const width = pen.measureText(name).width + 12;
    const clashes = taken.some((other) => {
      return (
        Math.abs(other.x - x) < (other.width + width) / 2 && Math.abs(other.y - y) < NAME_HEIGHT
      );
    });
    if (clashes) {
      continue;
    }

    const isPlace = body.health === undefined && !chosen;
    taken.push({ x, y, width });
    pen.fillStyle = chosen ? '#f5b14c' : isPlace ? '#0b0d1255' : '#0b0d12b8';
    pen.beginPath();
    pen.roundRect(x - width / 2, y - NAME_HEIGHT - 4, width, NAME_HEIGHT, 4);
    pen.fill();
    pen.fillStyle = chosen ? '#1c1405' : isPlace ? '#a6b0c0' : '#dfe4ec';
    pen.fillText(name, x, y - NAME_HEIGHT / 2);
  }
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Camera} camera
 * @param {Actor[]} actors
 * @param {string} selected
 */
export function paintLabels(canvas, camera, actors, selected) {
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, camera.width, camera.height);
  pen.font = `600 11px ${getComputedStyle(canvas).fontFamily}`;
  pen.textAlign = 'center';

  const project = camera.projector();
  const spots = actors.flatMap(({ body, centre, half }) => {
    const { x, y, depth, factor } = project(add(centre, [0, 0, half[2]]));
    const top = Math.round(y - 6 - Math.min(half[0], half[1]) * factor * 0.4);
    const radius = Math.hypot(half[0], half[1]) * factor;
    return depth > 0 ? { body, x, y: top, radius, chosen: body.id === selected } : [];
  });

  const hurt = spots.filter(({ body, chosen }) => body.health && (body.health < 1 || chosen));
  hurt.forEach((spot) => paintHealth(pen, spot));
  spots
    .filter(({ body, chosen }) => chosen && !body.name)
    .forEach((spot) => paintPointer(pen, spot));

  // The name of a bare place would only hide a machine that stands on it.
  const machines = spots.filter(({ body }) => body.model);

  /** @param {Spot} spot */
  const isCovered = ({ body, x, y }) => {
    return (
      !body.model && machines.some((m) => Math.hypot(m.x - x, m.y + m.radius / 2 - y) < m.radius)
    );
  };

  const named = spots.filter((spot) => {
    const { body, chosen, radius } = spot;
    return (
      body.name &&
      (chosen || ((body.shape || body.model) && radius > LEAST_NAMED_RADIUS && !isCovered(spot)))
    );
  });
  paintNames(
    pen,
    named.sort((a, b) => Number(b.chosen) - Number(a.chosen) || b.radius - a.radius),
  );
}
