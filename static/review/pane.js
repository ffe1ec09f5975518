// A photo with masks over it. Both canvases have the pane's size, so a frame costs the same for any photo.

import { contours } from "./contours.js";
import { resample } from "./masks.js";

/** Masks are traced a little past the pane, so that its edge is not taken for theirs. */
const MARGIN = 4;

const tokens = getComputedStyle(document.documentElement);

export class Pane {
  #photoMoved = true;
  #frame = 0;

  /** `paint(pane)` draws the overlay. */
  constructor(element, photo, view, paint) {
    Object.assign(this, { element, photo, view, paint });
    [this.under, this.context] = [0, 1].map(() => element.appendChild(document.createElement("canvas")).getContext("2d"));
    const moved = () => {
      this.#photoMoved = true;
      this.redraw();
    };
    view.addEventListener("change", moved);
    photo.addEventListener("change", moved);
    new ResizeObserver(moved).observe(element);
  }

  get box() {
    return this.element.getBoundingClientRect();
  }

  /** Where a pointer event lies on the photo, as fractions of its width and height. */
  locate({ clientX, clientY }) {
    const box = this.box, at = this.view.place(box);
    return { x: (clientX - box.left - at.left) / at.width, y: (clientY - box.top - at.top) / at.height };
  }

  redraw() {
    this.#frame ||= requestAnimationFrame(() => this.#draw());
  }

  /** A mask of any size as this pane shows it now. */
  onScreen(mask) {
    const { width, height } = this.context.canvas;
    const at = { ...this.at, left: this.at.left + MARGIN, top: this.at.top + MARGIN };
    return resample(mask, width + 2 * MARGIN, height + 2 * MARGIN, at);
  }

  /** Draw what `onScreen` gave in the colour of a design token. `fill` is an opacity, and `line` a width. */
  show(mask, token, { fill = 0, line = 2, dashed = false, halo = false } = {}) {
    const { context } = this, path = contours(mask);
    context.save();
    context.translate(-MARGIN, -MARGIN);
    context.lineJoin = "bevel";
    if (halo) {
      Object.assign(context, { strokeStyle: tokens.getPropertyValue("--halo"), lineWidth: (line + 1.5) * devicePixelRatio });
      context.stroke(path);
    }
    context.fillStyle = context.strokeStyle = tokens.getPropertyValue(`--${token}`);
    context.lineWidth = line * devicePixelRatio;
    if (dashed) context.setLineDash([7 * devicePixelRatio, 4 * devicePixelRatio]);
    if (line) context.stroke(path);
    context.globalAlpha = fill;
    if (fill) context.fill(path, "evenodd");
    context.restore();
  }

  /** Join points, given as fractions of the photo, with a line that shows on any skin. */
  line(points, token, closed) {
    const { context, at } = this;
    context.beginPath();
    for (const { x, y } of points) context.lineTo(at.left + x * at.width, at.top + y * at.height);
    if (closed) context.closePath();
    for (const [colour, width] of [["halo", 3], [token, 1.5]]) {
      Object.assign(context, { strokeStyle: tokens.getPropertyValue(`--${colour}`), lineWidth: width * devicePixelRatio, lineJoin: "round" });
      context.stroke();
    }
  }

  #draw() {
    this.#frame = 0;
    const box = this.box;
    const size = { width: Math.round(box.width * devicePixelRatio), height: Math.round(box.height * devicePixelRatio) };
    if (!size.width || !size.height) return;
    this.at = this.view.place(size);
    for (const context of this.#photoMoved ? [this.under, this.context] : [this.context]) {
      if (context.canvas.width !== size.width || context.canvas.height !== size.height) Object.assign(context.canvas, size);
      context.clearRect(0, 0, size.width, size.height);
    }
    const bitmap = this.#photoMoved && this.photo.atLeast(this.at.width);
    if (bitmap) this.under.drawImage(bitmap, this.at.left, this.at.top, this.at.width, this.at.height);
    this.#photoMoved = false;
    this.paint(this);
  }
}
