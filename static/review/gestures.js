// Mouse, pen and touch on a pane. One pointer works the tool, if there is one; anything else pans and zooms.

import { typing } from "./keys.js";

const MIDDLE_BUTTON = 1;
/** Some browsers count a wheel's turn in lines. */
const PIXELS_A_LINE = 30;

let spaceHeld = false;

for (const type of ["keydown", "keyup"]) {
  addEventListener(type, (event) => {
    if (event.key !== " " || typing(event)) return;
    spaceHeld = type === "keydown";
    if (document.querySelector(".pane:hover")) event.preventDefault();
  });
}
addEventListener("blur", () => (spaceHeld = false));

/** The middle of some pointers, and how far apart the first two are. */
function grip(pointers) {
  const [a, b = a] = pointers.values();
  const span = Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
  return { x: (a.clientX + b.clientX) / 2, y: (a.clientY + b.clientY) / 2, span };
}

/** `currentTool()` may return an object with `down`, `move` and `up`, which take events, and `cancel`. */
export function listen(pane, currentTool = () => null) {
  const { element, view } = pane;
  const pointers = new Map();
  let drawing = null, penSeen = false;

  element.addEventListener("pointerdown", (event) => {
    const touch = event.pointerType === "touch";
    if (drawing && !(touch && drawing.touch)) return; // A palm resting beside the pen.
    penSeen ||= event.pointerType === "pen";
    document.activeElement?.blur();
    element.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, event);
    drawing?.tool.cancel(); // A second finger: the first was the start of a pinch.
    const draws = pointers.size === 1 && event.button !== MIDDLE_BUTTON && !spaceHeld && !(touch && penSeen);
    const tool = draws && currentTool();
    drawing = tool ? { tool, touch } : null;
    drawing?.tool.down(event);
  });

  element.addEventListener("pointermove", (event) => {
    if (!pointers.has(event.pointerId)) return;
    const before = grip(pointers);
    pointers.set(event.pointerId, event);
    if (drawing) {
      const events = event.getCoalescedEvents?.() ?? [];
      for (const each of events.length ? events : [event]) drawing.tool.move(each);
      return;
    }
    const now = grip(pointers), box = pane.box;
    view.pan(box, now.x - before.x, now.y - before.y);
    if (before.span && now.span) view.zoomBy(box, now.span / before.span, now.x - box.left, now.y - box.top);
  });

  for (const type of ["pointerup", "pointercancel"]) {
    element.addEventListener(type, (event) => {
      if (!pointers.delete(event.pointerId) || !drawing) return;
      const { tool } = drawing;
      drawing = null;
      if (type === "pointerup") tool.up(event);
      else tool.cancel();
    });
  }

  element.addEventListener("contextmenu", (event) => currentTool() && event.preventDefault());

  const zoomByWheel = (event) => {
    if (view.zoom === 1 && event.deltaY > 0 && !event.ctrlKey) return; // With nothing to zoom out of, the page scrolls.
    event.preventDefault();
    const box = pane.box, pixels = event.deltaY * (event.deltaMode ? PIXELS_A_LINE : 1);
    const factor = 2 ** (-pixels / (event.ctrlKey ? 100 : 300)); // A touchpad's pinch comes as small steps with Ctrl.
    view.zoomBy(box, factor, event.clientX - box.left, event.clientY - box.top);
  };
  element.addEventListener("wheel", zoomByWheel, { passive: false });
}
