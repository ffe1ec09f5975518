// The case page: a pane for each method, all in step.

import { toast } from "../site.js";
import { byId, choice, connectControls } from "./controls.js";
import { listen } from "./gestures.js";
import { blank, merge } from "./masks.js";
import { Pane } from "./pane.js";
import { Photo } from "./photo.js";
import { intersect, subtract } from "./run-lengths.js";
import { get, preload } from "./server.js";
import { View } from "./view.js";

const setup = JSON.parse(byId("setup").textContent);
const photo = new Photo(setup.photo);
const view = new View(photo);
const masks = new Map([[null, blank(1, 1)]]);
const mode = choice("mode", refresh);

function paint(pane, resultUrl) {
  const [reference, result] = [setup.reference, resultUrl].map((url) => masks.has(url) && pane.onScreen(masks.get(url)));
  if (mode() !== "errors") {
    const fill = mode() === "fills" ? 0.35 : 0;
    if (result) pane.show(result, "prediction", { fill });
    if (reference) pane.show(reference, "reference", { fill, dashed: true });
  } else if (reference && result) {
    pane.show(merge(reference, result, intersect), "agreed", { fill: 0.5, line: 0 });
    pane.show(merge(reference, result, subtract), "missed", { fill: 0.7, line: 0 });
    pane.show(merge(result, reference, subtract), "extra", { fill: 0.7, line: 0 });
  }
}

function refresh() {
  byId("error-legend").hidden = mode() !== "errors";
  byId("outline-legend").hidden = mode() === "errors";
  for (const pane of panes) pane.redraw();
}

const panes = [...document.querySelectorAll(".pane")].map(
  (element, index) => new Pane(element, photo, view, (pane) => paint(pane, setup.results[index] ?? null)),
);
for (const pane of panes) listen(pane);
connectControls(panes[0], () => (setup.reference ? [setup.reference] : setup.results).flatMap((url) => masks.get(url) ?? []));
refresh();

const loading = [setup.reference, ...setup.results].filter(Boolean).map(async (url) => {
  masks.set(url, await get(url));
  refresh();
});
await Promise.all([photo.ready, ...loading]).catch((error) => toast(`A mask cannot be shown. ${error.message}`));
document.body.dataset.ready = "";
preload(setup.preload);
