// Files into the station, with the options of `plumegrid import`.

import { el, menu } from "../../shared/dom.js";
import { t } from "../../shared/words.js";
import { send } from "../api.js";
import { field, filled, form, openDialog } from "../parts/forms.js";
import { jobPanel } from "../parts/job.js";

export function openImport(onEnd) {
  const job = jobPanel("import", onEnd);
  const input = (name, properties) => el("input", { name, ...properties });
  const choice = (name, label, values) =>
    field(label, Object.assign(menu(label, [["", "–"], ...values], ""), { name }));
  const options = el(
    ".fields",
    {},
    field("--tz", input("tz", { placeholder: "Asia/Ho_Chi_Minh" })),
    field("--clock-offset", input("clock_offset", { placeholder: "0" })),
    field("--date", input("date", { placeholder: "2024-03-01" })),
    field("--position", input("position", { placeholder: "LAT,LON" })),
    choice(
      "date_order",
      "--date-order",
      ["dmy", "mdy", "ymd"].map((each) => [each, each]),
    ),
    choice("decimal", "--decimal", [
      ["point", "1.5"],
      ["comma", "1,5"],
    ]),
  );
  const more = el(
    "details",
    {},
    el("summary", {}, t("Options, for when the reader asks for one")),
    el(
      ".stack",
      {},
      options,
      field(
        "--column",
        el("textarea", { name: "columns", rows: 2, placeholder: "pm25=Dust:mg/m3" }),
      ),
      field("--places", input("places", { type: "file" })),
    ),
  );
  const start = (node) => job.start(send("POST", "imports", filled(node)));
  openDialog(
    t("Import files"),
    form(
      t("Import"),
      start,
      field(
        t("Tables of readings, or a drone's log"),
        input("files", { type: "file", multiple: true, required: true }),
      ),
      field(
        t("A separate track, if the tables have no positions"),
        input("track", { type: "file" }),
      ),
      more,
    ),
    job.node,
  );
}
