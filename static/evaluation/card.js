// One photo's card: redrawn by whichever method is pressed, and corrected by clicks.

import { failure, posting, toast } from "../site.js";

const drop = document.getElementById("drop");
const DRAG_PIXELS = 8;
const DOUBLE_CLICK_MS = 400;
export const LOGGED_OUT = "You have been logged out. Log in again in another tab, then retry.";

export async function send(url, fields) {
  const limit = Number(drop.dataset.mostBytes);
  if (fields.photo?.size > limit) throw new Error(`The file is over the limit of ${limit / 2 ** 20} MB.`);
  const body = new FormData(document.getElementById("crop"));
  for (const [name, value] of Object.entries(fields)) body.set(name, value);
  const response = await fetch(url, posting(body));
  if (response.redirected) throw new Error(LOGGED_OUT);
  if (!response.ok) throw await failure(response);
  return response;
}

export class Card {
  element = document.getElementById("card").content.firstElementChild.cloneNode(true);
  /** The method and lesion whose outline is on show, if any is. */
  shown = null;
  #asked = null;
  /** Each is [x, y, isLesion], in the photo's pixels. */
  #clicks = [];
  #turn = Promise.resolve();
  #press = null;
  #lastUp = { timeStamp: -Infinity };

  /** `changed()` is told when the card gains or loses its outline, or is removed. */
  constructor(file, changed) {
    Object.assign(this, { file, changed });
    this.#find("strong").textContent = file.name;
    this.element.addEventListener("click", ({ target: { dataset } }) => {
      if (dataset.method) this.outline(dataset.method);
      if (dataset.lesion) this.outline(this.shown.method, dataset.lesion);
      if (dataset.download) this.#save(dataset.download).catch((error) => toast(error.message));
      if ("undo" in dataset) this.#change((clicks) => clicks.slice(0, -1));
      if ("remove" in dataset) this.remove();
    });
    this.element.addEventListener("pointerdown", (event) => this.#down(event));
    this.element.addEventListener("pointerup", (event) => this.#up(event));
    // A finger on the outline drags it; anywhere else it scrolls the page.
    this.element.addEventListener("touchmove", (event) => this.#press?.onBorder && event.preventDefault(), { passive: false });
  }

  /** What the server needs to make this card's outline again, once every click has been answered. */
  async fields() {
    await this.#turn;
    return { photo: this.file, ...this.shown, clicks: JSON.stringify(this.#clicks) };
  }

  remove() {
    this.element.remove();
    this.shown = this.#asked = null;
    this.changed();
  }

  async outline(method, lesion = 1) {
    if (!this.element.isConnected) return;
    if (this.#clicks.length && !confirm("Start again from this outline, without your clicks?")) return;
    const asked = (this.#asked = { method, lesion }), answer = this.#find("[data-answer]");
    for (const button of this.element.querySelectorAll("[data-method]")) button.ariaPressed = button.dataset.method === method;
    this.element.ariaBusy = true;
    const outcome = await send(drop.dataset.url, { photo: this.file, ...asked }).then((response) => response.text(), (error) => error);
    if (this.#asked !== asked) return;
    if (outcome instanceof Error) {
      answer.replaceChildren(Object.assign(document.createElement("p"), { className: "notice error", textContent: outcome.message }));
    } else {
      const focused = answer.contains(document.activeElement);
      answer.innerHTML = outcome;
      if (focused) answer.querySelector("[aria-pressed=true]")?.focus();
    }
    [this.shown, this.#clicks] = [outcome instanceof Error ? null : asked, []];
    this.element.ariaBusy = false;
    this.changed();
  }

  #find(selector) {
    return this.element.querySelector(selector);
  }

  get #path() {
    return this.#find("path.prediction:not(.other)");
  }

  /** Where a place on the screen lies on the photo, as fractions of its sides. */
  #locate(x, y) {
    return new DOMPoint(x, y).matrixTransform(this.#path.getScreenCTM().inverse());
  }

  #down(event) {
    const { target, clientX, clientY } = event;
    this.#press = null;
    if (!target.closest("svg") || target.dataset.lesion || event.button || !event.isPrimary || this.element.ariaBusy === "true") return;
    const reach = DRAG_PIXELS * (event.pointerType === "touch" ? 2 : 1);
    const around = [[reach, 0], [-reach, 0], [0, reach], [0, -reach]].map(([dx, dy]) => this.#locate(clientX + dx, clientY + dy));
    this.#press = { clientX, clientY, onBorder: new Set(around.map((point) => this.#path.isPointInFill(point))).size > 1 };
  }

  #up(event) {
    const press = this.#press, from = (other) => Math.hypot(event.clientX - other.clientX, event.clientY - other.clientY);
    if (!press) return;
    const dragged = from(press) > DRAG_PIXELS, point = this.#locate(event.clientX, event.clientY);
    const repeated = event.timeStamp - this.#lastUp.timeStamp < DOUBLE_CLICK_MS && from(this.#lastUp) < DRAG_PIXELS;
    [this.#press, this.#lastUp] = [null, event];
    if ((dragged ? !press.onBorder : repeated) || Math.min(point.x, point.y) < 0 || Math.max(point.x, point.y) >= 1) return;
    const { width, height } = this.#find("svg").viewBox.baseVal;
    const click = [Math.floor(point.x * width), Math.floor(point.y * height), dragged ? null : !this.#path.isPointInFill(point)];
    this.#change((clicks) => [...clicks, click]);
  }

  /** Changes are sent in turn, so that a quick second click is not lost. */
  #change(change) {
    const { shown } = this;
    const apply = async () => {
      if (this.shown !== shown) return;
      const clicks = change(this.#clicks);
      const fields = { ...shown, token: this.#find("[data-token]").dataset.token, clicks: JSON.stringify(clicks) };
      const ask = async (more) => (await (await send(drop.dataset.refine, { ...fields, ...more })).json()).outline;
      const outline = (await ask()) ?? (await ask({ photo: this.file }));
      if (this.shown !== shown) return;
      this.#clicks = clicks;
      this.#path.setAttribute("d", outline.map((ring) => `M${ring}Z`).join(""));
      this.#find("[data-verdict]").hidden = clicks.length > 0;
      this.#find("[data-undo]").hidden = !clicks.length;
      this.#find("[data-undo]").textContent = `Undo click ${clicks.length}`;
    };
    this.#turn = this.#turn.then(apply).catch((error) => toast(`The click was not applied. ${error.message}`));
  }

  async #save(download) {
    const blob = await (await send(drop.dataset.url, { ...(await this.fields()), download })).blob();
    const ending = { mask: "segmentation.png", overlay: "overlay.jpg", crop: "crop.png" }[download];
    const href = URL.createObjectURL(blob);
    Object.assign(document.createElement("a"), { href, download: `${this.file.name.replace(/\.\w+$/, "")}_${ending}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }
}
