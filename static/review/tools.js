// The drawing tools. Each takes pointer events, shows its work in progress, and changes the mask once, when it ends.
//
// A tool has `down`, `move`, `up` and `cancel`, and may have `mask` (shown in place of the stored one) and `paint`.

import { rectangle, stroke, withPolygon } from "./shapes.js";

/** A click this near a polygon's first or last corner, in screen pixels, closes it. */
export const SNAP = 9;

const RIGHT_BUTTON = 2, ERASER_END = 32;

/** The right button, a pen's eraser end and Alt each turn adding into removing, and back. */
const opposite = (event) => event.altKey || Boolean(event.buttons & (RIGHT_BUTTON | ERASER_END));

export const apart = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);

export class Tool {
  points = [];

  constructor(pane, work) {
    Object.assign(this, { pane, work });
  }

  /** Where an event lies in the mask's pixels. */
  at(event) {
    const { x, y } = this.pane.locate(event);
    return { x: x * this.work.mask.width, y: y * this.work.mask.height };
  }

  /** How many of the mask's pixels a screen pixel spans. */
  get scale() {
    return this.work.mask.width / this.pane.view.place(this.pane.box).width;
  }

  cancel() {
    this.points = [];
    this.mask = null;
  }

  line(points, cut = false, closed = false) {
    const { width, height } = this.work.mask;
    this.pane.line(points.map(({ x, y }) => ({ x: x / width, y: y / height })), cut ? "cutting" : "drawing", closed);
  }
}

export class Brush extends Tool {
  /** `size()` is the radius on the screen, so that zooming in gives a finer brush. */
  constructor(pane, work, size, erases) {
    super(pane, work);
    Object.assign(this, { size, erases });
  }

  get radius() {
    return Math.max(0.75, this.size() * this.scale); // Never so fine as to miss every pixel's centre.
  }

  down(event) {
    this.cut = this.erases !== opposite(event);
    [this.mask, this.last] = [this.work.mask, this.at(event)];
    this.move(event);
  }

  move(event) {
    const point = this.at(event);
    this.mask = withPolygon(this.mask, stroke(this.last, point, this.radius), this.cut);
    this.last = point;
  }

  up() {
    this.work.draw(this.mask);
    this.cancel();
  }

  paint(pointer) {
    if (pointer) this.line(stroke(this.at(pointer), this.at(pointer), this.radius), this.mask ? this.cut : this.erases, true);
  }
}

export class Freehand extends Tool {
  constructor(pane, work, cuts) {
    super(pane, work);
    this.cuts = cuts;
  }

  down(event) {
    this.cut = this.cuts() !== opposite(event);
    this.points = [this.at(event)];
  }

  move(event) {
    this.points.push(this.at(event));
  }

  up() {
    this.work.draw(withPolygon(this.work.mask, this.points, this.cut));
    this.cancel();
  }

  paint() {
    this.line(this.points, this.cut, true);
  }
}

export class Polygon extends Tool {
  #givenUp = null;

  constructor(pane, work, cuts) {
    super(pane, work);
    this.cuts = cuts;
  }

  down(event) {
    if (!this.points.length) this.opposite = opposite(event);
  }

  move() {}

  /** A corner is set on release, so a pinch sets none and gives up nothing. */
  cancel() {}

  up(event) {
    const point = this.at(event), { points } = this;
    const closes = points.length > 2 && [points[0], points.at(-1)].some((each) => apart(each, point) < SNAP * this.scale);
    if (closes) this.close();
    else points.push(point);
  }

  close() {
    if (this.points.length) this.work.draw(withPolygon(this.work.mask, this.points.splice(0), this.cuts() !== this.opposite));
  }

  giveUp() {
    this.#givenUp = { points: this.points.splice(0), step: this.work.step };
  }

  /** Whether the last thing done was to set a corner, or to give a polygon up. */
  get canUndo() {
    return this.points.length > 0 || this.#givenUp?.step === this.work.step;
  }

  undo() {
    if (!this.points.pop()) [this.points, this.#givenUp] = [this.#givenUp.points, null];
  }

  paint(pointer) {
    if (!this.points.length) return;
    const cut = this.cuts() !== this.opposite;
    this.line(pointer ? [...this.points, this.at(pointer)] : this.points, cut);
    for (const point of this.points) this.line(stroke(point, point, (point === this.points[0] ? 6 : 2) * this.scale), cut, true);
  }
}

/** A box or a ruler: two points, which stay on show until `done(from, to)` has finished. */
export class Drag extends Tool {
  constructor(pane, work, done, { boxed }) {
    super(pane, work);
    Object.assign(this, { done, boxed });
  }

  down(event) {
    this.points = [this.at(event), this.at(event)];
  }

  move(event) {
    this.points[1] = this.at(event);
  }

  async up() {
    if (apart(...this.points) > SNAP * this.scale) await this.done(...this.points);
    this.cancel();
    this.pane.redraw();
  }

  paint() {
    if (this.points.length) this.line(this.boxed ? rectangle(...this.points) : this.points, !this.boxed, this.boxed);
  }
}
