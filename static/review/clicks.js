// The click tool. A click says that its spot lies on the wrong side of the outline, and a drag from the outline says
// where the border belongs. The server moves the whole outline to agree.

import { holds, sizeOf } from "./masks.js";
import { attempt } from "./saving.js";
import { asFile, post } from "./server.js";
import { stroke } from "./shapes.js";
import { SNAP, Tool, apart } from "./tools.js";

const DOUBLE_CLICK_MS = 400;
/** After so many clicks, the outline that they made is the start of the next ones. */
const MOST_CLICKS = 50;

export class Clicks extends Tool {
  /** Clicks that the server has yet to answer, as [x, y, isLesion]. */
  waiting = [];
  #press = null;
  #last = { time: -Infinity };

  constructor(pane, work, url) {
    super(pane, work);
    this.url = url;
  }

  down(event) {
    const point = this.at(event), reach = SNAP * this.scale * (event.pointerType === "touch" ? 2 : 1);
    const sides = new Set(stroke(point, point, reach).map((each) => holds(this.work.mask, each)));
    this.#press = { first: event, latest: event, onBorder: sides.size > 1, dragged: false };
  }

  move(event) {
    const press = this.#press, { first, latest } = press;
    press.dragged ||= Math.hypot(event.clientX - first.clientX, event.clientY - first.clientY) > SNAP;
    if (!press.dragged) return;
    if (press.onBorder) this.points = [this.at(first), this.at(event)];
    else this.pane.view.pan(this.pane.box, event.clientX - latest.clientX, event.clientY - latest.clientY);
    press.latest = event;
  }

  up(event) {
    const { onBorder, dragged, first } = this.#press, { mask } = this.work, point = this.at(dragged ? event : first);
    this.cancel();
    const [x, y] = [[point.x, mask.width], [point.y, mask.height]].map(([at, size]) => Math.min(Math.max(Math.floor(at), 0), size - 1));
    const repeated = event.timeStamp - this.#last.time < DOUBLE_CLICK_MS && apart(point, this.#last) < SNAP * this.scale;
    this.#last = { ...point, time: event.timeStamp };
    if (dragged ? !onBorder : repeated || apart(point, { x, y }) > 2) return;
    this.waiting.push([x, y, dragged ? null : !holds(mask, point)]);
    attempt(() => this.#answer(), "The click was not applied.");
  }

  /** Have the server look at the photo now, so that the first click is as quick as the rest. */
  prepare() {
    return this.#ask(this.#sofar).catch(() => {});
  }

  get #sofar() {
    const { clicks, mask, drawn } = this.work.step;
    return clicks?.points.length < MOST_CLICKS ? clicks : { mask, drawn, points: [] };
  }

  #ask({ mask, drawn, points }) {
    return post(this.url, { size: sizeOf(mask), mask: asFile(mask), drawn: drawn && asFile(drawn), clicks: JSON.stringify(points) });
  }

  /** Clicks that come meanwhile are taken in turn, each as a step of its own. */
  async #answer() {
    try {
      for (; this.waiting.length; this.waiting.shift()) {
        const clicks = { ...this.#sofar, points: [...this.#sofar.points, this.waiting[0]] };
        this.work.change({ mask: await this.#ask(clicks), clicks, assisted: true });
      }
    } finally {
      this.waiting.length = 0;
      this.pane.redraw();
    }
  }

  paint() {
    if (this.points.length) this.line(this.points, true);
    const arm = 4 * this.scale;
    for (const [column, row, isLesion] of [...(this.work.step.clicks?.points ?? []), ...this.waiting]) {
      const [x, y] = [column + 0.5, row + 0.5];
      if (isLesion === null) this.line(stroke({ x, y }, { x, y }, arm * 0.7), false, true);
      else this.line([{ x: x - arm, y }, { x: x + arm, y }, ...(isLesion ? [{ x, y }, { x, y: y - arm }, { x, y: y + arm }] : [])], !isLesion);
    }
  }
}
