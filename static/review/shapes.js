// Add shapes to a mask, or cut them out. A pixel belongs to a shape if its centre does; no other pixel changes.

import { moveEnds, subtract, union } from "./run-lengths.js";

const ARC_STEPS = 16;

/** `points` are in the mask's pixels. Where an outline crosses itself, all that it encloses counts. */
export function withPolygon(mask, points, cut = false) {
  const crossings = new Map();
  points.forEach((from, index) => {
    const to = points[(index + 1) % points.length];
    const stop = Math.min(mask.height, Math.ceil(Math.max(from.y, to.y) - 0.5));
    for (let y = Math.max(0, Math.ceil(Math.min(from.y, to.y) - 0.5)); y < stop; y++) {
      if (!crossings.has(y)) crossings.set(y, []);
      const x = from.x + ((y + 0.5 - from.y) * (to.x - from.x)) / (to.y - from.y);
      crossings.get(y).push({ x, turn: Math.sign(to.y - from.y) });
    }
  });
  const rows = mask.rows.slice();
  for (const [y, row] of crossings) {
    const ends = [];
    let winding = 0;
    for (const { x, turn } of row.sort((a, b) => a.x - b.x)) {
      if (winding === 0 || winding + turn === 0) ends.push(x);
      winding += turn;
    }
    rows[y] = (cut ? subtract : union)(rows[y], moveEnds(ends, mask.width, (x) => Math.ceil(x - 0.5)));
  }
  return { ...mask, rows };
}

/** The outline of a round brush that moves in a straight line. */
export function stroke(from, to, radius) {
  const heading = Math.atan2(to.y - from.y, to.x - from.x);
  const half = ({ x, y }, start) =>
    Array.from({ length: ARC_STEPS + 1 }, (_, step) => {
      const angle = start + (Math.PI * step) / ARC_STEPS;
      return { x: x + radius * Math.cos(angle), y: y + radius * Math.sin(angle) };
    });
  return [...half(to, heading - Math.PI / 2), ...half(from, heading + Math.PI / 2)];
}

export const rectangle = (a, b) => [a, { x: b.x, y: a.y }, b, { x: a.x, y: b.y }];
