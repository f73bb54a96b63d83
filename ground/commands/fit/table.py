"""The `fit table` and `apply table` commands."""

from pathlib import Path
from typing import Annotated

import pandas as pd
from cyclopts import Parameter
from cyclopts.types import NonNegativeInt

from ground.files.account import counted, listed
from ground.files.columns import read_columns
from ground.regression.inputs import Inputs
from ground.regression.output import check_table_output, score_lines, write_beside
from ground.regression.saved import TableModel, matching_columns
from plumegrid.arrays import Floats
from plumegrid.errors import PlumegridError
from training.regression import method
from training.regression.auto import validated
from training.regression.validation import Folds
from training.workers import LOCAL, Workers


def fit(
    file: Path,
    *,
    target: str,
    out: Path,
    model: str = "auto",
    predict: Path | None = None,
    inputs: Annotated[tuple[str, ...], Parameter(consume_multiple=True)] = (),
    seed: NonNegativeInt = 0,
    save: Path | None = None,
    workers: Workers = LOCAL,
) -> None:
    """Fit a regression of one column on the others, and predict with it.

    Parameters
    ----------
    file
        Any table: CSV, text, ARFF or Excel.
    target
        The column to predict, by its header or number.
    out
        The CSV file to write: the rows predicted, with a column `predicted`.
    model
        auto, linear, quadratic, ridge, sparse, collocation, gsa-bp, genetic, or the papers' own
        gsa-bp-paper, bp and genetic-paper.
    predict
        The table to predict, with or without the target. By default, FILE.
    inputs
        The columns to predict from. By default, all others that hold measurements.
    seed
        The same seed gives the same model.
    save
        A JSON file to keep the model in, for `apply table`.
    """
    method(model)
    check_table_output(out, [file, predict])
    others = [path for path in (file, predict, out) if path]
    if save and (save.is_dir() or save.resolve() in map(Path.resolve, others)):
        raise PlumegridError(f"Give --save a file of its own, not {save}.")
    frame = read_columns(file)
    chosen = Inputs.of(frame, file, target, inputs)
    table, rows = chosen.table, read_columns(predict) if predict else frame
    columns = matching_columns(
        rows, predict or file, tuple(frame.columns), chosen.target, table.names
    )
    print(f"Fitting {chosen.target!r} on {listed(table.names, 30)}: {counted(len(table), 'row')}.")
    folds = Folds.of(table, seed)
    print(*chosen.remarks, f"Validation, on {folds.description}:", sep="\n", flush=True)
    fitted = validated(model, table, folds, seed, workers)
    print(*score_lines(fitted), sep="\n")
    saved = TableModel.of(model, fitted.regression, chosen, frame)
    if save:
        saved.save(save)
    _predict(saved, rows, columns, out)


def apply(model: Path, file: Path, *, out: Path) -> None:
    """Predict a table with a model that `fit table --save` kept.

    Parameters
    ----------
    model
        The JSON file.
    file
        A table with the model's inputs.
    out
        The CSV file to write: FILE's rows, with a column `predicted`.
    """
    check_table_output(out, [model, file])
    saved, rows = TableModel.load(model), read_columns(file)
    columns = matching_columns(rows, file, saved.headers, saved.target, saved.regression.inputs)
    _predict(saved, rows, columns, out)


def _predict(saved: TableModel, rows: pd.DataFrame, columns: dict[str, Floats], out: Path) -> None:
    write_beside(rows, {"predicted": saved.regression.predict(columns)}, out)
    print(f"{saved.target} = {saved.regression.describe()}", *saved.remarks(columns), sep="\n")
    print(f"Wrote {counted(len(rows), 'row')} to {out}.")
