// The mask being edited, with its undo steps and its draft.

import { blank, equal, merge, resample } from "./masks.js";
import { subtract, union } from "./run-lengths.js";

const MOST_STEPS = 200;

/** The step that begins with a source's mask. Of a reference, it is not known which pixels a hand has set. */
export const startFrom = (start, mask) => ({ mask, start, assisted: false, drawn: start?.kind === "reference" ? null : blank(mask.width, mask.height) });

/**
 * A step has the `mask`, the source `start` that it began as, whether the network `assisted`, the pixels that were
 * `drawn` by hand, and the `clicks` that led to it from the last step of another kind.
 */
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
    const step = this.#sized({ ...this.step, clicks: null, ...changes });
    if (equal(step.mask, this.mask) && step.start === this.step.start) return;
    this.#steps = [...this.#steps.slice(0, this.#at + 1), step].slice(-MOST_STEPS);
    this.#at = this.#steps.length - 1;
    this.#keep();
  }

  /** Change the mask by hand. */
  draw(mask) {
    const touched = merge(mask, this.mask, (a, b) => union(subtract(a, b), subtract(b, a)));
    this.change({ mask, drawn: this.step.drawn && merge(this.step.drawn, touched, union) });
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
    return step.mask.width === width && step.mask.height === height ? step : { ...step, mask: resample(step.mask, width, height), drawn: null, clicks: null };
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
