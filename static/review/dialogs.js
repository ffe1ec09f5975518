// The editor's questions.

import { byId } from "./controls.js";
import { listen } from "./gestures.js";
import { Pane } from "./pane.js";
import { View } from "./view.js";

/** Show a dialog, and resolve to the value of the button that closed it. */
function ask(dialog) {
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue), { once: true }));
}

let compared, panes;

/** Show two people's masks side by side, each with the other's as a thin line. Resolves to "mine", "theirs" or "". */
export function chooseBetween(photo, author, theirs, mine) {
  compared = [{ mask: theirs, token: "reference", dashed: true }, { mask: mine, token: "drawing" }];
  const view = new View(photo);
  panes ??= [...byId("conflict").querySelectorAll(".pane")].map((element, index) => {
    const pane = new Pane(element, photo, view, () => {
      const [own, other] = index ? compared.toReversed() : compared;
      pane.show(pane.onScreen(other.mask), other.token, { line: 1, dashed: other.dashed });
      pane.show(pane.onScreen(own.mask), own.token, { fill: 0.25, dashed: own.dashed });
    });
    listen(pane);
    return pane;
  });
  byId("conflict-author").textContent = author;
  return ask(byId("conflict"));
}

/** Resolve to the millimetres that the user types, or to "" if they cancel. `known` is what the present scale gives. */
export async function askLength(known) {
  const input = byId("length").querySelector("input");
  input.value = known ? known.toFixed(2) : "";
  const answer = ask(byId("length"));
  input.select();
  return (await answer) && input.value;
}
