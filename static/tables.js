// No table is cut off. One that is too wide for its frame shows each row as a block, with a label over each cell.

function labelCells(table) {
  const labels = [];
  for (const row of table.tHead?.rows ?? []) {
    const spread = [...row.cells].flatMap((cell) => Array(cell.colSpan).fill(cell.textContent.trim()));
    spread.forEach((text, column) => (labels[column] = [labels[column], text].filter(Boolean).join(", ")));
  }
  for (const cell of table.querySelectorAll("tbody td")) cell.dataset.label = labels[cell.cellIndex] ?? "";
}

const widths = new WeakMap();

const frames = new ResizeObserver((entries) => {
  for (const { target: frame, contentRect } of entries) {
    if (widths.get(frame) === contentRect.width) continue;
    widths.set(frame, contentRect.width);
    // In the next frame, since a change of height in here would be reported as a loop.
    requestAnimationFrame(() => {
      frame.classList.remove("stacked");
      if (frame.scrollWidth <= frame.clientWidth) return;
      labelCells(frame.querySelector("table"));
      frame.classList.add("stacked");
    });
  }
});

function watchTables() {
  for (const frame of document.querySelectorAll(".scroll:has(table)")) frames.observe(frame);
}

watchTables();
document.addEventListener("htmx:afterSettle", watchTables);
