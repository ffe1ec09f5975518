// The controls that the viewer and the editor share: opacity, the bare photo, zoom and the list of keys.

import { listKeys, typing } from "./keys.js";
import { bounds } from "./masks.js";

const PAN = { ArrowLeft: [80, 0], ArrowRight: [-80, 0], ArrowUp: [0, 80], ArrowDown: [0, -80] };

export const byId = (id) => document.getElementById(id);

/** Let the buttons with `data-<name>` act as one choice, which outlives the page. Returns a function that reads it. */
export function choice(name, changed = () => {}) {
  const buttons = [...document.querySelectorAll(`button[data-${name}]:enabled`)];
  let chosen = buttons.find((button) => button.dataset[name] === sessionStorage.getItem(name)) ?? buttons[0];
  const mark = () => buttons.forEach((button) => (button.ariaPressed = button === chosen));
  for (const button of buttons) {
    button.addEventListener("click", () => {
      chosen = button;
      if (!("passing" in button.dataset)) sessionStorage.setItem(name, button.dataset[name]);
      mark();
      changed();
    });
  }
  mark();
  return () => chosen.dataset[name];
}

/** Let a button switch something on and off. Returns a function that reads it. */
export function toggle(id, changed, { lasting = false } = {}) {
  const button = byId(id);
  const on = () => button.ariaPressed === "true";
  button.ariaPressed = sessionStorage.getItem(id) ?? button.ariaPressed;
  button.addEventListener("click", () => {
    button.ariaPressed = !on();
    if (lasting) sessionStorage.setItem(id, button.ariaPressed);
    changed();
  });
  return on;
}

/** Keep a slider's value from page to page, and call `changed` with it now and whenever it moves. */
export function slider(id, changed) {
  const input = byId(id);
  input.value = sessionStorage.getItem(id) ?? input.value;
  input.addEventListener("input", () => {
    sessionStorage.setItem(id, input.value);
    changed(input.valueAsNumber);
  });
  changed(input.valueAsNumber);
}

/** `lesions()` returns the masks to zoom to. */
export function connectControls(pane, lesions) {
  const { view } = pane;
  slider("opacity", (opacity) => document.body.style.setProperty("--opacity", opacity));

  const bare = (held) => document.body.classList.toggle("bare", held);
  const isBareKey = (event) => event.key?.toLowerCase() === byId("bare").dataset.hold && !typing(event);
  byId("bare").addEventListener("pointerdown", () => bare(true));
  for (const type of ["pointerup", "pointerleave", "pointercancel"]) byId("bare").addEventListener(type, () => bare(false));
  addEventListener("keyup", (event) => isBareKey(event) && bare(false));
  addEventListener("blur", () => bare(false));
  addEventListener("keydown", (event) => {
    if (isBareKey(event) && !event.ctrlKey && !event.metaKey) bare(true);
    else if (event.shiftKey && event.key in PAN && !typing(event)) view.pan(pane.box, ...PAN[event.key]);
  });

  byId("zoom-in").addEventListener("click", () => view.zoomBy(pane.box, 1.5));
  byId("zoom-out").addEventListener("click", () => view.zoomBy(pane.box, 1 / 1.5));
  byId("zoom-lesion").addEventListener("click", () => view.frame(pane.box, bounds(lesions())));
  byId("zoom-fit").addEventListener("click", () => view.fit());
  byId("show-keys").addEventListener("click", () => byId("keys").showModal());
  listKeys(byId("keys").querySelector("dl"));
}
