// A canvas that fills its box, stays sharp, and is painted at most once a frame.

import { el } from "./dom.js";

const FONT = `600 12px ${getComputedStyle(document.documentElement).fontFamily}`;

export class Surface {
  #waiting = false;

  /** `paint` gets a context that counts in CSS pixels, and the width and height. */
  constructor(label, paint, leastDensity = 1) {
    this.canvas = el("canvas.surface", { role: "img", "aria-label": label });
    Object.assign(this, { paint, leastDensity, width: 0, height: 0 });
    new ResizeObserver(([{ contentRect }]) => {
      Object.assign(this, { width: contentRect.width, height: contentRect.height });
      this.#paintNow();
    }).observe(this.canvas);
  }

  redraw() {
    if (this.#waiting) return;
    this.#waiting = true;
    requestAnimationFrame(() => {
      this.#waiting = false;
      this.#paintNow();
    });
  }

  #paintNow() {
    const { canvas, width, height } = this;
    if (!width || !height) return;
    const density = Math.max(devicePixelRatio, this.leastDensity);
    const [across, down] = [width, height].map((side) => Math.round(side * density));
    if (canvas.width !== across || canvas.height !== down) {
      Object.assign(canvas, { width: across, height: down });
    }
    const context = canvas.getContext("2d");
    context.save();
    context.scale(density, density);
    context.clearRect(0, 0, width, height);
    Object.assign(context, { font: FONT, lineJoin: "round", textBaseline: "middle" });
    this.paint(context, width, height);
    context.restore();
  }
}

/** A line through [x, y] points. A null point breaks it. */
export function trace(context, points) {
  context.beginPath();
  let drawing = false;
  for (const point of points) {
    if (point) context[drawing ? "lineTo" : "moveTo"](point[0], point[1]);
    drawing = Boolean(point);
  }
}

export function stroke(context, colour, width, dash = []) {
  Object.assign(context, { strokeStyle: colour, lineWidth: width });
  context.setLineDash(dash);
  context.stroke();
  context.setLineDash([]);
}

/** With a white edge, to be read on any colour. */
export function label(context, text, x, y, colour, align = "center") {
  Object.assign(context, {
    textAlign: align,
    fillStyle: colour,
    strokeStyle: "#fff",
    lineWidth: 3.5,
  });
  context.strokeText(text, x, y);
  context.fillText(text, x, y);
}

/** The largest of 1, 2 and 5 times a power of ten that fits. */
export function roundStep(most) {
  const power = 10 ** Math.floor(Math.log10(most));
  return power * ([5, 2].find((digit) => digit * power <= most) ?? 1);
}

export function ticksBetween(low, high) {
  const step = roundStep((high - low) / 2.5);
  const first = Math.ceil(low / step);
  return Array.from(
    { length: Math.floor(high / step + 1e-9) - first + 1 },
    (_, i) => (first + i) * step,
  );
}
