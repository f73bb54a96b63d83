// Choosing and fetching the layers that the Live and Flights pages share.

import { channelName, t } from "../../shared/words.js";
import { get } from "../api.js";

export const surveyViews = () => [
  ["measured", t("Measured")],
  ["estimated", t("Estimated")],
  ["uncertainty", t("Uncertainty")],
];

/** Those of `channels` that have a map, in the usual order, and then the index. */
export function channelOptions(setup, channels) {
  const mapped = Object.keys(setup.channels).filter(
    (each) => channels.includes(each) && each !== "wind_from",
  );
  return [...mapped, "aqi"].map((each) => [each, channelName(setup, each)]);
}

/** Gives the arguments of `SiteMap.setLayer`. */
export async function surveyLayer(view, query) {
  if (view === "uncertainty" && query.channel === "aqi") {
    return [null, { notice: t("Choose a pollutant to see its uncertainty.") }];
  }
  const { layer, reason, behind } = await get(
    view === "measured" ? "maps/measured" : "maps/estimated",
    query,
  );
  return [layer, { show: view === "uncertainty" ? "sd" : "value", notice: t(reason), behind }];
}
