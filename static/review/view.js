// Which part of a photo is shown. Panes that share a view move in step.

const MOST_SCREEN_PIXELS = 40;
const FRAMED_SHARE = 0.7;

export class View extends EventTarget {
  /** The middle of the pane as fractions of the photo, and the zoom, which is 1 where the photo just fits. */
  x = 0.5;
  y = 0.5;
  zoom = 1;

  constructor({ width, height }) {
    super();
    Object.assign(this, { width, height });
  }

  /** Where the whole photo lies in a pane of the size `box`. */
  place(box) {
    const scale = this.zoom * Math.min(box.width / this.width, box.height / this.height);
    const width = this.width * scale, height = this.height * scale;
    return { left: box.width / 2 - this.x * width, top: box.height / 2 - this.y * height, width, height };
  }

  pan(box, dx, dy) {
    const { width, height } = this.place(box);
    this.#move(this.x - dx / width, this.y - dy / height, this.zoom);
  }

  /** Zoom, keeping still the point of the pane at `x`, `y`. */
  zoomBy(box, factor, x = box.width / 2, y = box.height / 2) {
    const { width, height } = this.place(box);
    const most = Math.max(1, (MOST_SCREEN_PIXELS * this.width * this.zoom) / width);
    const zoom = Math.min(Math.max(this.zoom * factor, 1), most);
    const share = 1 - this.zoom / zoom;
    if (zoom === 1) this.fit();
    else this.#move(this.x + (share * (x - box.width / 2)) / width, this.y + (share * (y - box.height / 2)) / height, zoom);
  }

  /** Show a rectangle of the photo, with some skin round it. */
  frame(box, { left, top, right, bottom }) {
    this.fit();
    if (left > right) return;
    const { width, height } = this.place(box);
    this.zoomBy(box, FRAMED_SHARE * Math.min(box.width / width / (right - left), box.height / height / (bottom - top)));
    if (this.zoom > 1) this.#move((left + right) / 2, (top + bottom) / 2, this.zoom);
  }

  fit() {
    this.#move(0.5, 0.5, 1);
  }

  #move(x, y, zoom) {
    Object.assign(this, { x: Math.min(Math.max(x, 0), 1), y: Math.min(Math.max(y, 0), 1), zoom });
    this.dispatchEvent(new Event("change"));
  }
}
