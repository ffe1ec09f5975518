// Masks as { width, height, rows }, each row run-length encoded. Work follows the outline's length, not the photo's area.

import { NONE, moveEnds } from "./run-lengths.js";

export const blank = (width, height) => ({ width, height, rows: Array(height).fill(NONE) });

export const sizeOf = ({ width, height }) => `${width}x${height}`;

/** Combine two masks of one size with `union`, `subtract` or `intersect`. */
export const merge = (a, b, how) => ({ ...a, rows: a.rows.map((row, y) => how(row, b.rows[y])) });

export const area = ({ rows }) => rows.reduce((sum, row) => row.reduce((n, x, i) => (i & 1 ? n + x : n - x), sum), 0);

export const holds = ({ rows }, { x, y }) => (rows[Math.floor(y)] ?? NONE).filter((edge) => edge <= x).length % 2 === 1;

/** The rectangle round some masks' lesions, as fractions of the photo. Without any lesion, `left` exceeds `right`. */
export function bounds(masks) {
  let [left, top, right, bottom] = [1, 1, 0, 0];
  for (const { width, height, rows } of masks) {
    rows.forEach((row, y) => {
      if (!row.length) return;
      [left, right] = [Math.min(left, row[0] / width), Math.max(right, row.at(-1) / width)];
      [top, bottom] = [Math.min(top, y / height), Math.max(bottom, (y + 1) / height)];
    });
  }
  return { left, top, right, bottom };
}

export function equal(a, b) {
  const sameRow = (row, y) => row.length === b.rows[y].length && row.every((x, i) => x === b.rows[y][i]);
  return a.width === b.width && a.height === b.height && a.rows.every(sameRow);
}

/** Return the mask as a picture of `width` × `height` shows it when it is stretched over the rectangle `at`. */
export function resample(mask, width, height, at = { left: 0, top: 0, width, height }) {
  const column = (x) => Math.round(at.left + (x * at.width) / mask.width);
  const rows = Array.from({ length: height }, (_, y) => {
    const row = mask.rows[Math.floor(((y + 0.5 - at.top) * mask.height) / at.height)];
    return row?.length ? moveEnds(row, width, column) : NONE;
  });
  return { width, height, rows };
}
