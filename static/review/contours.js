// The outline of a mask along its pixels' edges, as closed rings, so that it can be dashed and filled.

/** Each run has two upright edges. On the line between two rows, their ends join in pairs from left to right. */
function linkEdges(rows) {
  const xs = [], ys = [], above = [], below = [];
  let previous = [];
  for (let y = 0; y <= rows.length; y++) {
    const present = (rows[y] ?? []).map((x) => (ys.push(y), xs.push(x) - 1));
    const ends = previous.concat(present).sort((a, b) => xs[a] - xs[b]);
    ends.forEach((edge, i) => ((ys[edge] === y ? above : below)[edge] = ends[i ^ 1]));
    previous = present;
  }
  return { xs, ys, above, below };
}

export function contours({ rows }) {
  const { xs, ys, above, below } = linkEdges(rows);
  const path = new Path2D();
  const seen = new Uint8Array(xs.length);
  for (let first = 0; first < xs.length; first++) {
    if (seen[first]) continue;
    path.moveTo(xs[first], ys[first] + 0.5);
    for (let edge = first, down = true; !seen[edge]; ) {
      seen[edge] = 1;
      const next = (down ? below : above)[edge];
      const turns = ys[next] === ys[edge];
      // A step of one pixel is drawn as a slope, which keeps a diagonal from looking ragged.
      if (turns || Math.abs(xs[next] - xs[edge]) > 1) {
        path.lineTo(xs[edge], ys[edge] + down);
        path.lineTo(xs[next], ys[edge] + down);
      } else if (xs[next] !== xs[edge]) {
        path.lineTo(xs[edge], ys[edge] + 0.5);
        path.lineTo(xs[next], ys[next] + 0.5);
      }
      if (turns) down = !down;
      edge = next;
    }
    path.closePath();
  }
  return path;
}
