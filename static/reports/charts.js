// Say what a chart's point or range holds, and let the arrow keys walk through them.

const STEPS = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };

function showTip({ target }) {
  const tip = document.getElementById("tip");
  const spot = target.closest?.(".spots a");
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

for (const type of ["pointerover", "focusin", "scroll"]) document.addEventListener(type, showTip);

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
