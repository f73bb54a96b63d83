// The words that go with a layer: its key, and what one cell holds.

import { categoryOf } from "../colours.js";
import { el } from "../dom.js";
import { channelName, flagName, number, t, unitOf } from "../words.js";

export function legendOf(setup, { layer, show, scale, values = [] }) {
  const highest = values.reduce((most, each) => Math.max(most, each ?? most), -Infinity);
  const forecast = layer.horizon_h ? t("Forecast") : t("Model, for the hour flown");
  const kinds = { measured: t("Measured"), estimated: t("Estimated"), forecast };
  const shows = { sd: t("Uncertainty (1 SD)"), difference: t("Difference") };
  const unit = layer.channel === "aqi" ? setup.edition : unitOf(setup, layer.channel);
  const heading = el(
    ".legend-title",
    {},
    el(`span.kind.${layer.kind}`, {}, shows[show] ?? kinds[layer.kind]),
    el("strong", {}, channelName(setup, layer.channel)),
    el("span.muted", {}, unit),
    layer.labels.map((each) => el(`span.tag.${each}`, {}, flagName(each))),
    layer.history_since_s && el("span.muted", {}, t("with earlier flights")),
    layer.refining && el("span.muted.refining", {}, t("adding earlier flights…")),
    highest > scale.high && el("span.muted", {}, t("up to {value}", { value: number(highest) })),
    scale.stretched && el("span.tag", {}, t("stretched scale")),
  );
  return [heading, scale.bands ? bands(scale) : gradient(scale)];
}

export function describeCell(setup, { layer, values }, cell) {
  if (values[cell] === null) return t("Not measured");
  const { sd, samples, low, high } = layer.extras;
  const value = layer.value[cell];
  const leading = layer.leading?.[cell];
  return [
    `${number(value)}${sd?.[cell] ? ` ± ${number(sd[cell])}` : ""} ${unitOf(setup, layer.channel)}`.trim(),
    leading && `${t(categoryOf(setup.categories, value).english)} (${channelName(setup, leading)})`,
    low?.[cell] < high?.[cell] &&
      t("90% band {low}–{high}", { low: number(low[cell]), high: number(high[cell]) }),
    samples && t("readings: {count}", { count: samples[cell] }),
  ]
    .filter(Boolean)
    .join(" · ");
}

function bands(scale) {
  const band = ({ colour, low, name }) => {
    const swatch = el("i");
    swatch.style.background = colour;
    return el("li", {}, swatch, el("b", {}, `${low}+`), name);
  };
  return el("ol.legend-bands", {}, scale.bands.map(band));
}

function gradient({ stops, ticks }) {
  const bar = el("i");
  bar.style.background = `linear-gradient(to right, ${stops})`;
  const tick = ({ value, share }) => {
    const node = el("span", {}, number(value));
    Object.assign(node.style, { left: `${100 * share}%`, translate: `${-100 * share}%` });
    return node;
  };
  return el(".legend-ramp", {}, bar, ticks.map(tick));
}
