// One row of a mask, as the sorted columns where the lesion starts and stops: [3, 7] is the pixels 3 to 6.
// Rows are never altered, so masks and undo steps share them.

export const NONE = Object.freeze([]);

function combine(a, b, keep) {
  const row = [];
  for (let i = 0, j = 0; i < a.length || j < b.length; ) {
    const x = Math.min(a[i] ?? Infinity, b[j] ?? Infinity);
    while (a[i] === x) i++;
    while (b[j] === x) j++;
    if (keep(i & 1, j & 1) !== (row.length & 1)) row.push(x);
  }
  return row;
}

export const union = (a, b) => (!b.length ? a : !a.length ? b : combine(a, b, (p, q) => p | q));
export const subtract = (a, b) => (!a.length || !b.length ? a : combine(a, b, (p, q) => p & ~q));
export const intersect = (a, b) => (!a.length || !b.length ? NONE : combine(a, b, (p, q) => p & q));

/** Move each run's ends, keep them within `width`, and join the runs that then touch. */
export function moveEnds(row, width, start, stop = start) {
  const moved = [];
  for (let i = 0; i < row.length; i += 2) {
    const left = Math.max(0, start(row[i]));
    const right = Math.min(width, stop(row[i + 1]));
    if (left >= right) continue;
    if (left <= moved.at(-1)) moved[moved.length - 1] = right;
    else moved.push(left, right);
  }
  return moved;
}
