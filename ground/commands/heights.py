"""The `heights` command."""

from pathlib import Path

import numpy as np
from cyclopts.types import NonNegativeInt

from ground.files.account import counted
from ground.files.columns import read_columns
from ground.regression.heights import Control, HeightColumns
from ground.regression.output import check_table_output, score_lines, write_beside
from training.regression.auto import validated
from training.workers import LOCAL, Workers


def heights(
    control_points: Path,
    file: Path,
    *,
    out: Path,
    model: str = "gsa-bp",
    seed: NonNegativeInt = 0,
    columns: HeightColumns | None = None,
    workers: Workers = LOCAL,
) -> None:
    """Turn ellipsoidal heights into local ones, given control points that have both.

    Parameters
    ----------
    control_points
        A table of positions with the ellipsoidal height h and the local height H, in metres.
    file
        A table of positions, in the same coordinates, with h.
    out
        The CSV file to write: FILE's columns, anomaly_m, local_height_m and outside_control.
    model
        Any model of `fit table`.
    seed
        The same seed gives the same heights.
    """
    check_table_output(out, [control_points, file])
    columns, known, frame = columns or HeightColumns(), *map(read_columns, (control_points, file))
    control = Control.of(known, control_points, columns)
    points = columns.read(frame, file, "east", "north", "ellipsoidal")
    folds = control.folds(seed)
    fitted = validated(model, control.table, folds, seed, workers)
    levelled = control.level(fitted.regression, *points)
    write_beside(frame, levelled, out)

    print(f"Fitted the anomaly h - H to {counted(len(control.table), 'control point')}.")
    if unused := len(known) - len(control.table):
        print(f"Left out as repeated or incomplete: {counted(unused, 'row')}.")
    print(f"Errors in mm ({folds.description}):", *score_lines(fitted, 1000), sep="\n")
    if len(folds.table) == len(control.table):
        worst = control.rows[np.abs(fitted.errors[model]).argmax()]
        print(f"The largest error of {model} is at row {worst} of the control points.")
    if outside := int(np.nansum(levelled["outside_control"])):
        print(f"Outside the control points' hull, and so less sure: {counted(outside, 'point')}.")
    if empty := int(np.isnan(levelled["local_height_m"]).sum()):
        print(f"Left empty as incomplete, or too far from the control: {counted(empty, 'point')}.")
    print(f"Wrote {counted(len(frame), 'point')} to {out}: local height = ellipsoidal - anomaly.")
