// The mask being edited, with its undo steps and its draft.

import { equal, resample } from "./masks.js";

const MOST_STEPS = 200;

/** A step is { mask, start, boxed }: the pixels, the source that they began as, and whether the network drew some. */
export class Work extends EventTarget {
  #steps;
  #at = 0;
  #written = null;
  /** False if the browser has no room for the draft. */
  kept = true;

  /** `first` is the step that needs no draft, and `basedOn` the id of the reference that a save would replace. */
  constructor(key, first, basedOn) {
    super();
    Object.assign(this, { key, first, basedOn });
    this.#steps = [first];
    // The tab's own copy comes first, so that two tabs on one case each get their own draft back.
    this.#written = sessionStorage.getItem(key) ?? localStorage.getItem(key);
    const draft = JSON.parse(this.#written);
    if (draft) {
      this.#at = this.#steps.push(this.#sized(draft.step)) - 1;
      if (this.changed) this.basedOn = draft.basedOn;
      else this.dropDraft();
    }
  }

  get step() {
    return this.#steps[this.#at];
  }

  get mask() {
    return this.step.mask;
  }

  get changed() {
    return !equal(this.mask, this.first.mask);
  }

  can(move) {
    return this.#at + move in this.#steps;
  }

  /** Undo with -1, and redo with 1. */
  move(move) {
    if (this.can(move)) this.#at += move;
    this.#keep();
  }

  change(changes) {
    const step = this.#sized({ ...this.step, ...changes });
    if (equal(step.mask, this.mask) && step.start === this.step.start) return;
    this.#steps = [...this.#steps.slice(0, this.#at + 1), step].slice(-MOST_STEPS);
    this.#at = this.#steps.length - 1;
    this.#keep();
  }

  /** Go on from a reference that someone else has saved, which may be of another size. */
  rebase(first, basedOn) {
    Object.assign(this, { first, basedOn });
    this.#steps = this.#steps.map((step) => this.#sized(step));
    this.#keep();
  }

  dropDraft() {
    sessionStorage.removeItem(this.key);
    if (localStorage.getItem(this.key) === this.#written) localStorage.removeItem(this.key);
    this.kept = true;
  }

  #sized(step) {
    const { width, height } = this.first.mask;
    return step.mask.width === width && step.mask.height === height ? step : { ...step, mask: resample(step.mask, width, height) };
  }

  #keep() {
    this.dropDraft();
    if (this.changed) {
      this.#written = JSON.stringify({ step: this.step, basedOn: this.basedOn });
      try {
        for (const storage of [sessionStorage, localStorage]) storage.setItem(this.key, this.#written);
      } catch {
        this.kept = false;
      }
    }
    this.dispatchEvent(new Event("change"));
  }
}
