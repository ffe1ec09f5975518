// Changes to a whole mask. Their reach is a share of the photo, so a key does the same at any resolution.

import { NONE, moveEnds, subtract, union } from "./run-lengths.js";

const reach = ({ width, height }, share) => Math.max(1, Math.round(share * Math.max(width, height)));
const STEP = 0.005, SMOOTHING = 0.012;

const invert = (mask) => ({ ...mask, rows: mask.rows.map((row) => subtract([0, mask.width], row)) });

/** Add every pixel within `radius` of the mask. */
export function grow(mask, radius = reach(mask, STEP)) {
  const rows = mask.rows.map((row, y) => {
    for (let dy = -radius; dy <= radius; dy++) {
      const other = mask.rows[y + dy], dx = Math.floor(Math.sqrt(radius * radius - dy * dy));
      if (other?.length) row = union(row, moveEnds(other, mask.width, (x) => x - dx, (x) => x + dx));
    }
    return row;
  });
  return { ...mask, rows };
}

/** A lesion that runs off the photo stays on its edge. */
export const shrink = (mask, radius) => invert(grow(invert(mask), radius));

/** Give each pixel the value that most of the square round it has. */
export function smooth(mask, radius = reach(mask, SMOOTHING)) {
  const { width, height } = mask;
  const steps = new Int32Array(width + 1), sums = new Int32Array(width + 1);
  let ends = 0;
  const count = (y, sign) => {
    const row = mask.rows[Math.min(Math.max(y, 0), height - 1)];
    row.forEach((x, i) => (steps[x] += i & 1 ? -sign : sign));
    ends += sign * row.length;
  };
  for (let y = -radius - 1; y < radius; y++) count(y, 1);
  const rows = mask.rows.map((_, y) => {
    count(y + radius, 1);
    count(y - radius - 1, -1);
    if (!ends) return NONE;
    for (let x = 0, column = 0; x < width; x++) sums[x + 1] = sums[x] + (column += steps[x]);
    const row = [];
    for (let x = 0; x < width; x++) {
      const left = Math.max(0, x - radius), right = Math.min(width, x + radius + 1);
      const most = 2 * (sums[right] - sums[left]) > (right - left) * (2 * radius + 1);
      if (most !== Boolean(row.length & 1)) row.push(x);
    }
    return row.length & 1 ? [...row, width] : row;
  });
  return { ...mask, rows };
}

/** Group a mask's runs into parts that share an edge. Returns each part as a list of { y, left, right }. */
function parts({ rows }) {
  const runs = [];
  const root = (run) => {
    while (run.parent !== run) run = run.parent = run.parent.parent;
    return run;
  };
  let above = [];
  rows.forEach((row, y) => {
    const present = [];
    for (let i = 0, first = 0; i < row.length; i += 2) {
      const run = { y, left: row[i], right: row[i + 1] };
      run.parent = run;
      while (above[first]?.right <= run.left) first++;
      for (let j = first; above[j]?.left < run.right; j++) {
        const joined = root(above[j]);
        root(run).parent = joined;
      }
      present.push(run);
      runs.push(run);
    }
    above = present;
  });
  return [...Map.groupBy(runs, root).values()];
}

function withRuns(mask, runs, how) {
  const rows = mask.rows.slice();
  for (const { y, left, right } of runs) rows[y] = how(rows[y], [left, right]);
  return { ...mask, rows };
}

export function fillHoles(mask) {
  const onEdge = ({ y, left, right }) => !y || y === mask.height - 1 || !left || right === mask.width;
  return withRuns(mask, parts(invert(mask)).filter((part) => !part.some(onEdge)).flat(), union);
}

export function keepLargest(mask) {
  const sized = parts(mask).map((part) => ({ part, area: part.reduce((sum, run) => sum + run.right - run.left, 0) }));
  return withRuns(mask, sized.sort((a, b) => b.area - a.area).slice(1).flatMap(({ part }) => part), subtract);
}
