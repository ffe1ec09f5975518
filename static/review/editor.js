// The editor's page: connects the tools, the keys and the server to the work in hand.

import { toast } from "../site.js";
import { Clicks } from "./clicks.js";
import { byId, choice, connectControls, slider, toggle } from "./controls.js";
import { askLength } from "./dialogs.js";
import { listen } from "./gestures.js";
import { typing } from "./keys.js";
import { area, blank, merge, sizeOf } from "./masks.js";
import { Pane } from "./pane.js";
import { Photo } from "./photo.js";
import * as reshape from "./reshape.js";
import { union } from "./run-lengths.js";
import { attempt, busy, save } from "./saving.js";
import { get, post, preload } from "./server.js";
import { rectangle, withPolygon } from "./shapes.js";
import { Brush, Drag, Freehand, Polygon } from "./tools.js";
import { View } from "./view.js";
import { Work, startFrom } from "./work.js";

const setup = JSON.parse(byId("setup").textContent);
const photo = new Photo(setup.photo);
const masks = new Map(), mainParts = new Map();
const onClick = (selector, action) =>
  document.querySelectorAll(selector).forEach((button) => button.addEventListener("click", () => busy() || action(button)));

async function load(source) {
  if (!source) return blank(setup.width, setup.height);
  if (!masks.has(source.url)) masks.set(source.url, await get(source.url));
  return masks.get(source.url);
}

const first = await load(setup.start).catch((error) => {
  toast(`The outline cannot be loaded. ${error.message}`);
  throw error;
});
const work = new Work(setup.draft, startFrom(setup.start, first), setup.reference?.id);
const pane = new Pane(byId("pane"), photo, new View(photo), paint);

// Tools

let radius, pointer;
slider("brush", (power) => {
  radius = 2 ** power;
  pane.redraw();
});
const guides = toggle("guides", refresh, { lasting: true }), cuts = toggle("cut", refresh);
const polygon = new Polygon(pane, work, cuts);
const clicks = new Clicks(pane, work, setup.refine);
const tools = {
  clicks,
  brush: new Brush(pane, work, () => radius, false),
  eraser: new Brush(pane, work, () => radius, true),
  freehand: new Freehand(pane, work, cuts),
  polygon,
  box: new Drag(pane, work, (...ends) => attempt(() => segmentBox(...ends), "The box was not outlined."), { boxed: true }),
  ruler: new Drag(pane, work, (...ends) => attempt(() => setScale(...ends), "The scale was not set."), { boxed: false }),
};
const toolName = choice("tool", () => {
  polygon.close();
  refresh();
});
listen(pane, () => (busy() && !(clicks.waiting.length && toolName() === "clicks") ? null : tools[toolName()]));
for (const type of ["pointerdown", "pointermove", "pointerup", "pointercancel", "pointerleave"]) {
  pane.element.addEventListener(type, (event) => {
    pointer = type === "pointerleave" ? null : event;
    if (type === "pointerup") refresh();
    else pane.redraw();
  });
}

async function segmentBox(...ends) {
  const [[left, right], [top, bottom]] = ["x", "y"].map((axis) => ends.map((end) => Math.round(end[axis])).sort((a, b) => a - b));
  const found = await post(setup.box, { box: [left, top, right, bottom].join(), size: sizeOf(work.mask) });
  if (!area(found)) throw new Error("The network finds no lesion in it.");
  const cleared = withPolygon(work.mask, rectangle({ x: left, y: top }, { x: right, y: bottom }), true);
  work.change({ mask: merge(cleared, found, union), assisted: true });
}

async function setScale(from, to) {
  const { width, height } = work.mask;
  const pixels = Math.hypot(((to.x - from.x) * photo.width) / width, ((to.y - from.y) * photo.height) / height);
  const millimetres = await askLength(setup.scale * pixels);
  if (millimetres) ({ scale: setup.scale } = await post(setup.ruler, { millimetres, pixels }));
  refresh();
}

// Buttons and keys

onClick("[data-reshape]", ({ dataset }) => work.change({ mask: reshape[dataset.reshape](work.mask) }));
onClick("#undo", () => {
  if (!polygon.canUndo) return work.move(-1);
  if (!polygon.points.length) document.querySelector('[data-tool="polygon"]').click();
  polygon.undo();
  refresh();
});
onClick("#redo", () => work.move(1));
onClick("#smaller, #larger", ({ id }) => {
  byId("brush").stepUp(id === "larger" ? 2 : -2);
  byId("brush").dispatchEvent(new Event("input"));
});

const sourceOf = ({ dataset }) => (dataset.source === "reference" ? setup.reference : setup.sources[dataset.source]) ?? null;
const begin = (start) => attempt(async () => work.change(startFrom(start, await load(start))), "That outline cannot be loaded.");
onClick("[data-source]", (button) => begin(sourceOf(button)));
byId("method")?.addEventListener("change", ({ target }) => {
  if (target.value) begin(setup.methods[target.value]);
  target.value = "";
  target.blur();
});

const OPEN_POLYGON_KEYS = { Enter: () => polygon.close(), Escape: () => polygon.giveUp(), Backspace: () => polygon.points.pop() };
const polygonKeys = (event) => {
  if (!polygon.points.length || !(event.key in OPEN_POLYGON_KEYS) || typing(event)) return;
  event.preventDefault();
  OPEN_POLYGON_KEYS[event.key]();
  refresh();
};
addEventListener("keydown", polygonKeys, { capture: true });

function adopt(source, mask) {
  Object.assign(setup, { reference: source, width: mask.width, height: mask.height });
  if (source) masks.set(source.url, mask);
}

function leave() {
  location.replace(setup.after);
  return true;
}

onClick("#save, #accept", () => {
  polygon.close();
  if (!area(work.mask) && !confirm("Nothing is outlined. Record that this photo shows no lesion?")) return;
  const fields = { announce: !byId("left"), guided: [...masks.keys()].some((url) => url !== setup.reference?.url) };
  attempt(async () => (await save(work, setup.save, photo, adopt, fields)) && leave(), "Not saved yet; your work is still here.");
});
onClick("#flag", () => attempt(async () => (await post(setup.flag)) && leave(), "Not flagged."));
addEventListener("beforeunload", (event) => (!work.kept || polygon.points.length > 2) && event.preventDefault());

// Display

const GUIDE_COLOURS = 6;
const isGuide = (source) => mainParts.has(source) && masks.get(source.url) !== work.mask;

function paint() {
  const tool = tools[toolName()];
  if (guides()) {
    setup.sources.forEach((source, index) => {
      if (!isGuide(source)) return;
      pane.show(pane.onScreen(mainParts.get(source)), `guide-${index % GUIDE_COLOURS}`, { line: 1.25, dashed: source.kind === "reference" });
    });
    const reference = masks.get(setup.reference?.url);
    if (reference && reference !== work.mask) pane.show(pane.onScreen(reference), "reference", { line: 1.25, dashed: true });
  }
  // Filled only while painting: a tint would falsify the colours by which a border is judged.
  pane.show(pane.onScreen(tool?.mask ?? work.mask), "drawing", { fill: tool?.mask ? 0.15 : 0, line: 1.75, halo: true });
  tool?.paint(pointer);
}

function refresh() {
  const { mask, start, assisted } = work.step, { changed } = work;
  const share = area(mask) / mask.width / mask.height;
  const millimetres = setup.scale && `${(share * photo.width * photo.height * setup.scale ** 2).toFixed(1)} mm²`;
  byId("area").textContent = millimetres || `${(100 * share).toFixed(1)}% of the photo`;
  byId("drafted").textContent = !changed ? "" : work.kept ? "Unsaved; a draft is kept in this browser ·" : "Unsaved, and too large for a draft ·";
  byId("hint").textContent = document.querySelector(`[data-tool="${toolName()}"]`).dataset.hint;
  for (const button of document.querySelectorAll("[data-source]")) button.ariaPressed = sourceOf(button)?.url === start?.url;
  const named = [setup.reference, ...setup.sources, start].find((source) => source?.url === start?.url);
  byId("drawing-name").textContent = (mask === masks.get(start?.url) && named?.label) || "Your outline";
  for (const name of document.querySelectorAll("[data-guide]")) name.hidden = !guides() || !isGuide(setup.sources[name.dataset.guide]);
  byId("reference-name").hidden = !setup.reference || mask === masks.get(setup.reference.url);
  byId("derived").hidden = !(assisted || (start && start.kind !== "reference"));
  byId("undo").disabled = !work.can(-1) && !polygon.canUndo;
  byId("redo").disabled = !work.can(1);
  byId("save").disabled = Boolean(work.first.start) && !changed && polygon.points.length < 3;
  pane.element.classList.toggle("moving", toolName() === "move");
  pane.redraw();
}

work.addEventListener("change", refresh);
connectControls(pane, () => [work.mask]);
refresh();

// No case is decided before its photo has been seen.
await photo.ready;
for (const button of document.querySelectorAll("#accept, #flag")) button.disabled = false;
document.body.dataset.ready = "";
// A guide is a mask's largest part alone: one method's specks would hide the photo.
const loadGuide = async (source) => mainParts.set(source, reshape.fillHoles(reshape.keepLargest(await load(source))));
await Promise.allSettled(setup.sources.map((source) => loadGuide(source).then(refresh)));
if (toolName() === "clicks") await clicks.prepare();
preload(setup.preload);
