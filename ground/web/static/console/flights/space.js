// A flight's valid readings in three dimensions, and against height.

import { INK, MUTED, css, scaleOf } from "../../shared/colours.js";
import { el, fill } from "../../shared/dom.js";
import { legendOf } from "../../shared/map/legend.js";
import { halfWidth } from "../../shared/map/plane.js";
import { Surface, label, stroke, ticksBetween, trace } from "../../shared/surface.js";
import { number, t, unitOf } from "../../shared/words.js";

const TURNS = { ArrowLeft: [-20, 0], ArrowRight: [20, 0], ArrowUp: [0, -20], ArrowDown: [0, 20] };
const PX_PER_RADIAN = 160;
const GROUND_LINES = 8;

export class Space {
  #points = [];
  #topM = 1;
  #bearing = -0.5;
  #tilt = 0.5;

  constructor(setup) {
    Object.assign(this, { setup, legend: el(".legend") });
    this.cloud = new Surface(t("Readings in 3D. Drag or use the arrow keys to turn."), (...size) =>
      this.#paintCloud(...size),
    );
    this.profile = new Surface(t("Readings by height"), (...size) => this.#paintProfile(...size));
    const { canvas } = this.cloud;
    canvas.tabIndex = 0;
    canvas.onpointermove = (event) => event.buttons && this.#turn(event.movementX, event.movementY);
    canvas.onkeydown = (event) => {
      if (!TURNS[event.key]) return;
      event.preventDefault();
      this.#turn(...TURNS[event.key]);
    };
    const frames = [this.cloud, this.profile].map((each) => el(".map-frame", {}, each.canvas));
    this.node = el("div", {}, el(".space", {}, frames), this.legend);
  }

  show(flown, channel, untilS = Infinity) {
    const scale = scaleOf(this.setup, channel);
    const points = channel in flown.series ? placed(flown, flown.series[channel]) : [];
    this.unit = unitOf(this.setup, channel);
    this.#topM = Math.max(10, ...points.map((each) => each.up)) * 1.1;
    this.#points = points
      .filter((each) => each.timeS <= untilS)
      .map((each) => ({ ...each, colour: css(scale.rgb(each.value)) }));
    const layer = { kind: "measured", channel, labels: flown.series[channel]?.labels ?? [] };
    fill(this.legend, legendOf(this.setup, { layer, scale }));
    this.cloud.redraw();
    this.profile.redraw();
  }

  #turn(dx, dy) {
    this.#bearing += dx / PX_PER_RADIAN;
    this.#tilt = Math.min(Math.PI / 2, Math.max(0, this.#tilt + dy / PX_PER_RADIAN));
    this.cloud.redraw();
  }

  #paintCloud(context, width, height) {
    const half = halfWidth(this.setup.site);
    const [stretch, pixels] = [
      (0.7 * half) / this.#topM,
      Math.min(width, 1.3 * height) / (3 * half),
    ];
    const [sin, cos] = [Math.sin(this.#bearing), Math.cos(this.#bearing)];
    const project = (east, north, up = 0) => {
      const away = east * sin + north * cos;
      const rise =
        away * Math.sin(this.#tilt) + (up - this.#topM / 2) * stretch * Math.cos(this.#tilt);
      return [width / 2 + (east * cos - north * sin) * pixels, height / 2 - rise * pixels, away];
    };
    for (let line = 0; line <= GROUND_LINES; line++) {
      const at = half * ((2 * line) / GROUND_LINES - 1);
      trace(context, [
        project(at, -half),
        project(at, half),
        null,
        project(-half, at),
        project(half, at),
      ]);
      stroke(context, "#a9b6c6", 1);
    }
    trace(context, [project(-half, -half), project(-half, -half, this.#topM)]);
    stroke(context, INK, 1.5);
    const drawn = this.#points.map((each) => [
      ...project(each.east, each.north, each.up),
      each.colour,
    ]);
    for (const [x, y, , colour] of drawn.sort((a, b) => b[2] - a[2])) dot(context, x, y, colour);
    for (const up of ticksBetween(0, this.#topM).slice(1))
      label(context, `${up} m  `, ...project(-half, -half, up).slice(0, 2), INK, "right");
    label(context, t("N"), ...project(0, 1.1 * half).slice(0, 2), INK);
    const note = drawn.length
      ? t("Heights × {factor}. Drag to turn.", { factor: number(stretch, 1) })
      : t("No valid reading has a height.");
    label(context, note, 10, 16, MUTED, "left");
  }

  #paintProfile(context, width, height) {
    const values = this.#points.map((each) => each.value);
    const [low, high] = [Math.min(0, ...values), Math.max(1, ...values) * 1.05];
    const x = (value) => 48 + ((value - low) / (high - low)) * (width - 62);
    const y = (up) => height - 42 - (up / this.#topM) * (height - 56);
    for (const up of ticksBetween(0, this.#topM)) {
      trace(context, [
        [x(low), y(up)],
        [x(high), y(up)],
      ]);
      stroke(context, "#a9b6c6", 1);
      label(context, `${up} m`, 42, y(up), MUTED, "right");
    }
    for (const value of ticksBetween(low, high))
      label(context, number(value), x(value), height - 28, MUTED);
    label(context, this.unit, width / 2, height - 11, MUTED);
    for (const each of this.#points) dot(context, x(each.value), y(each.up), each.colour);
  }
}

function placed({ time_s, easting_m, northing_m, alt_m }, series) {
  let at = 0;
  return series.time_s.flatMap((timeS, i) => {
    while (time_s[at + 1] <= timeS) at++;
    const point = {
      timeS,
      east: easting_m[at],
      north: northing_m[at],
      up: alt_m[at],
      value: series.value[i],
    };
    return series.valid[i] && Number.isFinite(point.up) ? [point] : [];
  });
}

function dot(context, x, y, colour) {
  context.beginPath();
  context.arc(x, y, 3, 0, 2 * Math.PI);
  context.fillStyle = colour;
  context.fill();
}
