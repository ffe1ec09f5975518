// A photo at rising sizes. The full one is fetched when a pane first zooms past the preview.

import { toast } from "../site.js";
import { request } from "./server.js";

export class Photo extends EventTarget {
  #bitmaps = [];
  #full;

  constructor({ width, height, thumbnail, preview, full }) {
    super();
    Object.assign(this, { width, height });
    this.#load(thumbnail);
    this.ready = this.#load(preview).then(() => {
      this.#full = full;
      this.dispatchEvent(new Event("change"));
    });
  }

  /** The smallest copy at hand that is at least `width` wide, or else the largest. */
  atLeast(width) {
    const enough = this.#bitmaps.find((bitmap) => bitmap.width >= width);
    if (!enough && this.#full) {
      this.#load(this.#full);
      this.#full = null;
    }
    return enough ?? this.#bitmaps.at(-1);
  }

  async #load(url) {
    try {
      this.#bitmaps.push(await createImageBitmap(await (await request(url)).blob()));
      this.#bitmaps.sort((a, b) => a.width - b.width);
      this.dispatchEvent(new Event("change"));
    } catch (error) {
      toast(`The photo cannot be shown. ${error.message}`);
    }
  }
}
