// The Calibration page.

import { el, fill, menu } from "../../shared/dom.js";
import { channelName, day, duration, number, t } from "../../shared/words.js";
import { address, get, send } from "../api.js";
import { action, card, emptyState, field, filled, form, table } from "../parts/forms.js";
import { jobPanel } from "../parts/job.js";

const SCORES = { mae: "MAE", rmse: "RMSE", slope: t("Slope"), intercept: t("Intercept"), r2: "R²" };

export function calibrationPage({ setup }, signal) {
  const list = el(".stack");
  const load = async () => {
    const found = await get("calibrations");
    fill(list, found.length ? found.map((each) => calibrationCard(setup, each, load)) : none());
  };
  const job = jobPanel("calibrate", load, signal);
  load();
  const start = (node) => job.start(send("POST", "calibrations", filled(node)));
  const words = t(
    "Fits a sensor to a reference monitor that stood beside it, and scores it on the last days. Nothing changes until you apply the result.",
  );
  return [
    card(t("New calibration"), el("p", {}, words), form(t("Calibrate"), start, fields(setup))),
    el(".stack", {}, job.node, list),
  ];
}

function none() {
  const words = t("Until one is applied, values are as the sensors gave them, and are labelled so.");
  return el(".card", {}, emptyState(t("No calibration yet"), el("p", {}, words)));
}

function fields(setup) {
  const input = (name, properties) => el("input", { name, ...properties });
  const lines = (name, placeholder) => el("textarea", { name, rows: 2, placeholder });
  const choice = (name, label, options, chosen) =>
    field(label, Object.assign(menu(label, options, chosen), { name }));
  const channels = Object.keys(setup.channels)
    .filter((each) => setup.channels[each].is_concentration)
    .map((each) => [each, channelName(setup, each)]);
  const more = [
    field("--reference-tz", input("reference_tz", { placeholder: "UTC+7" })),
    choice("stamps", "--stamps", [["", "–"], ...["start", "end"].map((each) => [each, each])]),
    field("--column", lines("columns", "pm25=Dust:mg/m3")),
    field("--reference-column", lines("reference_columns", "NO2:ppb")),
    field("--sensor", input("sensor", { placeholder: "DRONE/NAME" })),
  ];
  return [
    field(t("The reference monitor's file"), input("reference", { type: "file" })),
    field(t("The sensor's file, unless it is in this station"), input("record", { type: "file" })),
    el(
      ".fields",
      {},
      choice("channel", t("Channel"), channels, "pm25"),
      field(t("Time zone of the files"), input("tz", { placeholder: "Asia/Ho_Chi_Minh" })),
    ),
    el(
      "details",
      {},
      el("summary", {}, t("Options, for when the reader asks for one")),
      el(".fields", {}, more),
    ),
  ];
}

function calibrationCard(setup, made, onChange) {
  const path = `calibrations/${made.id}`;
  const dates = t("Beside the monitor from {first} to {last}. Expires {expires}.", {
    first: day(made.first_s),
    last: day(made.last_s),
    expires: day(made.expires_s),
  });
  const until = made.until_s && t("Applies until {day}.", { day: day(made.until_s) });
  const link = (suffix, words) =>
    el("a", { href: address(`${path}/${suffix}`), target: "_blank" }, words);
  const title = el(
    "h2.row",
    {},
    [channelName(setup, made.channel), made.sensor].filter(Boolean).join(", "),
    el("span.muted.small", {}, `${made.id} · ${made.model}`),
    made.simulated && el("span.tag", {}, t("simulated")),
  );
  const states = { new: t("Not applied"), applied: t("Applied"), withdrawn: t("Withdrawn") };
  const kind = made.state === "applied" ? "go" : "silent";
  return el(
    "section.card.stack",
    { "data-calibration": made.state },
    el(".row.spread", {}, title, el("span.state", { "data-kind": kind }, states[made.state])),
    el("p.muted", {}, dates, " ", until),
    scoreTable(made),
    made.after.rmse > made.before?.rmse &&
      el("p.warning", {}, t("On the scored days, the raw values were better.")),
    made.has_files &&
      el(".row.links", {}, link("png", t("Plots")), link("txt", t("Summary and cautions"))),
    controls(made, path, onChange),
  );
}

function controls({ state, sensor }, path, onChange) {
  if (state === "applied") {
    const withdraw = () =>
      confirm(t("Stop applying it? Maps and reports will change.")) &&
      send("DELETE", path).then(onChange);
    return el(".row", {}, action(t("Withdraw calibration"), withdraw));
  }
  const owner = el("input", { placeholder: "DRONE/NAME", required: true });
  const apply = () => send("PUT", path, { sensor: owner.value }).then(onChange);
  return form(t("Apply"), apply, !sensor && field(t("The sensor that it is for"), owner));
}

function scoreTable({ before, after }) {
  const cell = (scores, name) => {
    const met = scores.verdicts[name];
    if (met === undefined) return number(scores[name]);
    return el(met ? "b.better" : "b.error", {}, `${number(scores[name])} ${met ? "✓" : "✗"}`);
  };
  const row = (title, scores) => [
    el("b", {}, title),
    ...Object.keys(SCORES).map((name) => cell(scores, name)),
  ];
  const rows = [before && row(t("Before"), before), row(t("After"), after)].filter(Boolean);
  const basis = t("On {count} means of {period} that took no part in the fit.", {
    count: after.periods,
    period: duration(after.period_s),
  });
  const key = "rmse" in after.verdicts && t("✓ meets the US EPA's target, and ✗ misses it.");
  return [
    table([after.unit, ...Object.values(SCORES)], rows, [1, 2, 3, 4, 5]),
    el("p.muted.small", {}, basis, " ", key),
  ];
}
