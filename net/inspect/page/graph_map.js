// The small map in the sheet's corner. Dragging on it moves the view.

import { h } from './dom.js';
import { add, boundsOf } from './maths.js';

/** @import { Sheet } from './graph_sheet.js' */

const SIZE = [168, 112];

/** @param {Sheet} sheet */
export function mapView(sheet) {
  const { units } = sheet.graph;
  if (units.length === 0) {
    return null;
  }

  const boxes = units.map((unit) => sheet.boxOf(unit));
  const { low, size } = boundsOf(boxes);
  const scale = Math.min(SIZE[0] / size[0], SIZE[1] / size[1], 0.1);
  const corner = add(add(low, size, 0.5), SIZE, -0.5 / scale);

  /** @param {number[]} box */
  const styleOf = ([left, top, right, bottom]) => {
    const [x, y] = [(left - corner[0]) * scale, (top - corner[1]) * scale];
    return `translate:${x}px ${y}px;width:${(right - left) * scale}px;height:${(bottom - top) * scale}px`;
  };

  /** @param {PointerEvent} event */
  const onpointerdown = (event) => {
    const map = /** @type {Element} */ (event.currentTarget).getBoundingClientRect();

    /** @param {PointerEvent} moved */
    const look = ({ clientX, clientY }) => {
      const point = add(corner, [clientX - map.left, clientY - map.top], 1 / scale);
      sheet.offset = add([sheet.bounds.width / 2, sheet.bounds.height / 2], point, -sheet.zoom);
    };
    look(event);
    sheet.drag(event, look);
  };

  const marks = units.map((unit, at) => {
    const faulty = sheet.faults.some((fault) => fault.unit === unit.id);
    return h(`i.${sheet.graph.typeOf(unit).kind}`, {
      style: styleOf(boxes[at]),
      classes: { faulty },
    });
  });

  const { left, top, right, bottom } = sheet.bounds;
  const seen = [
    ...sheet.pointAt({ clientX: left, clientY: top }),
    ...sheet.pointAt({ clientX: right, clientY: bottom }),
  ];
  const props = { role: 'img', 'aria-label': 'Map of the graph', onpointerdown };
  return h('div.minimap', props, h('b', { style: styleOf(seen) }), marks);
}
