// The map of the console, the website and the report.

import { INK, scaleOf, stretchedScale } from "../colours.js";
import { el, fill, setText } from "../dom.js";
import { Surface, stroke, trace } from "../surface.js";
import { number, t } from "../words.js";
import { drawGrid, gridImage } from "./grid.js";
import { describeCell, legendOf } from "./legend.js";
import { drawLine, drawPin, drawScaleAndNorth, drawWind } from "./marks.js";
import { cellAt, halfWidth, toGeographic, toLocal } from "./plane.js";
import { Tiles } from "./tiles.js";
import { Viewport } from "./viewport.js";

const PRINT_DENSITY = 3;
const OVER_TILES = 0.72;

export class SiteMap {
  /** Draws above the grid, given the context and the viewport. */
  overlay = () => {};
  onPick = () => {};
  #shown = {};
  #pointed = null;
  #stretched = false;
  #legend = el("figcaption.legend");
  #notice = el("p.map-notice", { role: "status" });
  #readout = el("output.map-readout");

  /** A `still` map is for print. `sources` also outlines where each hotspot's air came from. */
  constructor(setup, { still = false, sources = true } = {}) {
    Object.assign(this, { setup, sources });
    const paint = (context) => this.#paint(context);
    this.surface = new Surface(t("Map of the site"), paint, still ? PRINT_DENSITY : 1);
    this.view = new Viewport(this.surface, 2 * halfWidth(setup.site));
    this.tiles = setup.tiles && new Tiles(setup.tiles, setup.site, () => this.redraw());
    if (!still)
      this.view.listen(
        (place) => this.#point(place),
        (place) => this.onPick(place),
      );
    const credit =
      setup.tiles?.credit && el("small.map-credit", {}, setup.tiles.credit.replace(/<[^>]*>/g, ""));
    const parts = [
      this.surface.canvas,
      !still && this.#buttons(),
      this.#notice,
      this.#readout,
      credit,
    ];
    this.node = el("figure.map", {}, el(".map-frame", {}, parts), this.#legend);
  }

  /** `show` is as `scaleOf` takes it. With no layer, the `notice` says why. */
  setLayer(layer, { show = "value", notice = "" } = {}) {
    this.#shown = {};
    this.node.ariaBusy = null;
    if (layer) {
      const values = show === "sd" ? layer.extras.sd : layer.value;
      const fixed = !this.#stretched || show !== "value" || layer.channel === "aqi";
      const scale = fixed ? scaleOf(this.setup, layer.channel, show) : stretchedScale(values);
      const known = show === "sd" ? null : layer.extras.known;
      this.#shown = {
        layer,
        show,
        scale,
        values,
        image: gridImage(this.setup.site.side, values, scale, known),
      };
    }
    this.node.dataset.shows = layer ? `${layer.kind} ${layer.channel} ${show}` : "";
    fill(this.#legend, layer && legendOf(this.setup, this.#shown));
    setText(this.#notice, notice);
    this.#point(this.#pointed);
  }

  get hasLayer() {
    return Boolean(this.#shown.layer);
  }

  /** Dims the old layer until the next is set. */
  awaitLayer() {
    this.node.ariaBusy = "true";
  }

  redraw() {
    this.surface.redraw();
  }

  #buttons() {
    const button = (text, title, onclick, className) =>
      el("button", { type: "button", title, "aria-label": title, onclick, className }, text);
    const stretch = ({ target }) => {
      target.ariaPressed = this.#stretched = !this.#stretched;
      this.setLayer(this.#shown.layer, this.#shown);
    };
    return el(
      ".map-buttons",
      {},
      button("+", t("Zoom in"), () => this.view.zoomBy(1.5)),
      button("−", t("Zoom out"), () => this.view.zoomBy(1 / 1.5)),
      button("⌂", t("Show the whole site"), () => this.view.reset()),
      button("◐", t("Stretch the colours over this map"), stretch, "stretch"),
    );
  }

  #point(place) {
    this.#pointed = place;
    const { site } = this.setup;
    const cell = place ? cellAt(site, ...place) : -1;
    const position =
      place &&
      toGeographic(site, ...place)
        .map((degrees) => number(degrees, 5))
        .join("; ");
    const value = cell >= 0 && this.#shown.layer && describeCell(this.setup, this.#shown, cell);
    fill(this.#readout, value && el("strong", {}, value), position);
    this.redraw();
  }

  #paint(context) {
    const { view, setup } = this;
    const { layer, show } = this.#shown;
    this.tiles?.draw(context, view);
    drawGrid(context, view, setup.site, this.#shown, this.tiles ? OVER_TILES : 1);
    this.overlay(context, view);
    if (show === "value")
      layer.hotspots.forEach((each, rank) => this.#drawHotspot(context, each, rank));
    if (layer?.wind) drawWind(context, layer.wind);
    drawScaleAndNorth(context, view);
    if (this.#pointed) this.#drawCross(context, ...view.toScreen(...this.#pointed));
  }

  #drawHotspot(context, { lat, lon, source_area }, rank) {
    const local = (position) => toLocal(this.setup.site, ...position);
    if (this.sources) drawLine(context, this.view, source_area.map(local), INK, 1, [4, 4]);
    drawPin(context, this.view, local([lat, lon]), rank + 1);
  }

  #drawCross(context, x, y) {
    trace(context, [[x - 8, y], [x + 8, y], null, [x, y - 8], [x, y + 8]]);
    stroke(context, "#fff", 4);
    stroke(context, INK, 1.5);
  }
}
