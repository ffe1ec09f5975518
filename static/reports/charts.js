// Say what a chart's point or range holds, and let the arrow keys walk through them.

const STEPS = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };

/** The spot that an event means. Where points overlap, that is the nearest, not the one drawn last. */
function spotOf({ target, clientX: x, clientY: y }) {
  const spot = target.closest?.(".spots a");
  if (!spot || !(x || y)) return spot; // The keyboard gives no place.
  const distance = (point) => {
    const { left, top, width, height } = point.getBoundingClientRect();
    return Math.hypot(left + width / 2 - x, top + height / 2 - y);
  };
  const points = document.elementsFromPoint(x, y).filter((each) => each.matches(".spots circle"));
  return points.toSorted((a, b) => distance(a) - distance(b))[0]?.parentNode ?? spot;
}

document.addEventListener("click", (event) => {
  const spot = spotOf(event);
  if (!spot || spot.contains(event.target)) return;
  event.preventDefault();
  window.open(spot.getAttribute("href"), event.ctrlKey || event.metaKey ? "_blank" : "_self");
});

function showTip(event) {
  const tip = document.getElementById("tip");
  const spot = spotOf(event);
  if (!tip) return;
  tip.hidden = !spot;
  if (!spot) return;
  tip.textContent = spot.getAttribute("aria-label");
  tip.style.left = "0";
  const { left, top, width } = spot.getBoundingClientRect();
  const furthest = document.documentElement.clientWidth - tip.offsetWidth - 4;
  tip.style.left = `${Math.max(4, Math.min(left + (width - tip.offsetWidth) / 2, furthest))}px`;
  tip.style.top = `${top - tip.offsetHeight - 6}px`;
}

for (const type of ["pointermove", "focusin", "scroll"]) document.addEventListener(type, showTip);

document.addEventListener("keydown", (event) => {
  const spots = [...(event.target.closest(".drawing")?.querySelectorAll(".spots a") ?? [])];
  if (!(event.key in STEPS) || !spots.length) return;
  event.preventDefault();
  spots.at((spots.indexOf(event.target) + STEPS[event.key]) % spots.length).focus();
});

// The two rivals' menus stand beside the charts, outside the form that they belong to.
document.addEventListener("change", ({ target }) => {
  if (!target.matches("select[form]")) return;
  target.form.action = "#versus";
  target.form.requestSubmit();
});
