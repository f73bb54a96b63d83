// The page's language: sentences, numbers and times.

import { words } from "./embedded.js";

const locale = () => (document.documentElement.lang === "vi" ? "vi-VN" : "en-GB");
const formats = new Map();

export function t(english, values = {}) {
  const sentence = Object.hasOwn(words, english) ? words[english] : english;
  return sentence.replace(/\{(\w+)\}/g, (whole, name) => values[name] ?? whole);
}

/** About three figures. What is missing is a dash, never a zero. */
export function number(value, decimals) {
  if (!Number.isFinite(value)) return "–";
  const size = Math.abs(value);
  decimals ??= Number.isInteger(value) || size >= 100 ? 0 : size >= 10 ? 1 : 2;
  const digits = { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
  return format(Intl.NumberFormat, digits).format(value);
}

export function clock(timeS, withSeconds = false) {
  return format(Intl.DateTimeFormat, { timeStyle: withSeconds ? "medium" : "short" }).format(
    timeS * 1e3,
  );
}

export function day(timeS) {
  return format(Intl.DateTimeFormat, { dateStyle: "medium" }).format(timeS * 1e3);
}

/** The last day is named too, unless the period is short enough to leave no doubt. */
export function period(startS, endS) {
  const until = endS - startS < 12 * 3600 ? "–" : ` – ${day(endS)}, `;
  return `${day(startS)}, ${clock(startS)}${until}${clock(endS)}`;
}

export function duration(seconds) {
  if (seconds < 90) return t("{count} s", { count: Math.floor(seconds) });
  if (seconds < 2 * 3600) return t("{count} min", { count: Math.round(seconds / 60) });
  if (seconds < 48 * 3600) return t("{count} h", { count: Math.round(seconds / 3600) });
  return t("{count} days", { count: number(Math.round(seconds / 86400)) });
}

export function ago(seconds) {
  return t("{time} ago", { time: duration(Math.max(0, seconds)) });
}

export function channelName(setup, channel) {
  return channel === "aqi" ? t("AQI (indicative)") : t(setup.channels[channel].label);
}

/** Of a flag or label, such as `warm_up`. */
export function flagName(flag) {
  return t(flag.replaceAll("_", " "));
}

export function unitOf(setup, channel) {
  return setup.channels[channel]?.unit ?? "";
}

function format(Kind, options) {
  const key = Kind.name + JSON.stringify(options);
  if (!formats.has(key)) formats.set(key, new Kind(locale(), options));
  return formats.get(key);
}
