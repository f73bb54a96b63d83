"""The files that `calibrate` writes for each sensor."""

import re
from pathlib import Path

from ground.calibration.calibrating import Outcome
from ground.calibration.report.figure import draw
from ground.calibration.report.summary import summary
from ground.calibration.saving import write_calibration
from ground.files import write_csv
from ground.files.output import replacing


def save(outcome: Outcome, folder: Path) -> Path:
    """The files are named by the id, so none replaces another calibration's. Gives the .json."""
    calibration, pairs = outcome.calibration, outcome.pairs
    sensor = re.findall(r"\w+", f"{calibration.sensor.drone} {calibration.sensor.name}"[:60])
    stem = folder / "-".join(dict.fromkeys([*sensor, calibration.channel, calibration.id]))
    is_scored = (pairs.time_s >= calibration.scored_from_s).astype(int)
    columns = {name: column.round(6) for name, column in pairs.columns.items()}
    write_csv(
        pairs.time_s,
        {**columns, "use": (("fitted", "scored"), is_scored)},
        stem.with_suffix(".csv"),
    )
    with replacing(stem.with_suffix(".png")) as draft:
        draw(outcome).savefig(draft)
    with replacing(stem.with_suffix(".txt")) as draft:
        draft.write_text(summary(outcome) + "\n", encoding="utf-8")
    write_calibration(calibration, stem.with_suffix(".json"))
    return stem.with_suffix(".json")
