"""The `fit series` and `apply series` commands."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
from cyclopts import Parameter, validators

from ground.files.account import blaming, counted
from ground.files.columns import numbers, read_columns, write_columns
from ground.files.output import check_output, replacing
from ground.files.writer import check_csv_name
from plumegrid.arrays import Floats
from plumegrid.errors import PlumegridError
from training import series
from training.series import history, scores
from training.series.model import Model
from training.series.settings import Loss, Settings

_MOST_PREDICTED_ROWS = 200_000

Count = Annotated[int | None, Parameter(validator=validators.Number(gte=1))]
Steps = Annotated[int, Parameter(validator=validators.Number(gte=0, lte=_MOST_PREDICTED_ROWS))]
Seed = Annotated[int, Parameter(validator=validators.Number(gte=0, lt=2**32))]


def fit(
    file: Path,
    *,
    column: str,
    out: Path | None = None,
    train_rows: Count = None,
    holdover: bool = False,
    steps: Steps = 0,
    model: str = "auto",
    save: Path | None = None,
    seed: Seed = 0,
    units: Count = None,
    loss: Loss | None = None,
    updates: Count = None,
) -> None:
    """Fit a model to the first rows of a series, and predict each later row.

    Parameters
    ----------
    file
        Any table whose rows are evenly spaced in time, oldest first. An empty cell is a gap.
    column
        The header of the series, or its number from 1.
    out
        The CSV file to write, with `row` and `predicted`.
    train_rows
        How many rows to fit on. By default all.
    holdover
        Predict the later rows without reading them, in place of one step ahead.
    steps
        Also predict this many rows past the end of the file.
    model
        auto, gru, fcn, lstm-10-1, lstm-100-10, gru-100-10, kalman, ar, line, arima or mean.
    save
        A file to keep the model in, for `apply series`.
    seed
        The same seed gives the same result.
    units
        The size of a network's first layer.
    loss
        A network's loss.
    updates
        The most training updates that a network gets.
    """
    _check_outputs(out, save, [file])
    job = _Job.read(file, column, train_rows, holdover, steps)
    if out and not job.rows:
        raise PlumegridError(
            f"{file} has no rows left to predict. Give fewer --train-rows, or --steps to predict"
            " past its end. Empty lines at the end are rows only with --holdover."
        )
    settings = Settings(job.horizon, seed, units, loss, updates)
    fitted = series.fit(model.lower(), job.values[: job.first], settings)
    print(f"Fitted {fitted.describe()} on {counted(job.first, 'row')}.")
    if job.rows:
        job.report(fitted, out)
    if save:
        with replacing(save) as draft:
            draft.write_bytes(fitted.to_json())
        print(f"Saved the model as {save}.")


def apply(
    model: Path,
    file: Path,
    *,
    column: str,
    out: Path,
    known_rows: Count = None,
    holdover: bool = False,
    steps: Steps = 0,
) -> None:
    """Predict a series with a model that `fit series --save` kept.

    Parameters
    ----------
    model
        The saved model.
    file
        A table with the same series, in the same unit and at the same spacing.
    column
        The header of the series, or its number from 1.
    out
        The CSV file to write, with `row` and `predicted`.
    known_rows
        Predict only the rows after these. By default every row, or with --steps only those steps.
    holdover
        Predict the later rows without reading them, in place of one step ahead.
    steps
        Predict this many rows past the end of the file.
    """
    _check_outputs(out, None, [model, file])
    with blaming(model):
        fitted = Model.from_json(model.read_bytes())
    job = _Job.read(file, column, known_rows, holdover, steps)
    if job.rows:
        job.report(fitted, out)
    elif known_rows or holdover:
        raise PlumegridError(f"{file} has no rows left to predict. Give --steps or --known-rows.")
    else:
        first = int(history.measured(job.values)[history.FEWEST_ROWS - 1]) + 1
        _Job(job.values, job.truth, first, holdover=False).report(fitted, out, from_row=0)


def _check_outputs(out: Path | None, save: Path | None, inputs: list[Path]) -> None:
    if not (out or save):
        raise PlumegridError("Give --out for the predictions, or --save for the model.")
    if out and save and out.resolve() == save.resolve():
        raise PlumegridError("--out and --save name the same file. Give each its own.")
    if out:
        check_csv_name(out)
    for path in filter(None, (out, save)):
        check_output(path, inputs)


@dataclass(frozen=True)
class _Job:
    values: Floats
    """What a model may read, through the last row to predict."""
    truth: Floats
    """The same rows, for scores only."""
    first: int
    holdover: bool

    def __post_init__(self) -> None:
        history.remembered(self.values[: self.first])
        if self.rows > _MOST_PREDICTED_ROWS:
            raise PlumegridError(
                f"That is {self.rows:,} rows to predict, and the most is {_MOST_PREDICTED_ROWS:,}."
                " Average the series to a longer step, or split the file."
            )

    @staticmethod
    def read(file: Path, column: str, known: int | None, holdover: bool, steps: int) -> "_Job":
        values = truth = numbers(read_columns(file, known if holdover else None), column, file)
        if (first := known or len(values)) > len(values):
            raise PlumegridError(f"{file} has {counted(len(values), 'row')}, and not {first:,}.")
        if holdover:
            try:
                truth = numbers(read_columns(file), column, file)[: len(values)]
            except PlumegridError:  # Its later rows may hold anything.
                truth = values
        values, truth = (
            np.append(each, np.full(len(values) + steps - len(each), np.nan))
            for each in (values, truth)
        )
        return _Job(values, truth, first, holdover or not np.isfinite(values[first:]).any())

    @property
    def rows(self) -> int:
        return len(self.values) - self.first

    @property
    def horizon(self) -> int:
        return max(self.rows, 1) if self.holdover else 1

    def report(self, model: Model, out: Path | None, from_row: int | None = None) -> None:
        """Rows from `from_row` to the first that is predicted are written empty."""
        predicted = model.predict(self.values, self.first)
        if np.isfinite(self.truth[self.first :]).any():
            print(self._scores(model.name, predicted).to_string(na_rep="", float_format="%.4g"))
        if out:
            rows = np.arange(self.first if from_row is None else from_row, len(self.values))
            padded = np.append(np.full(len(rows) - self.rows, np.nan), predicted)
            write_columns({"row": rows + 1, "predicted": padded}, out)
            mode = "in holdover" if self.holdover else "one step ahead"
            print(f"Wrote {counted(self.rows, 'prediction')}, {mode}, to {out}.")

    def _scores(self, name: str, predicted: Floats) -> pd.DataFrame:
        plain, label = ("arima", "ARIMA(0,2,2)") if self.holdover else ("mean", "mean of last 10")
        baseline = series.fit(plain, self.values[: self.first]).predict(self.values, self.first)
        rows = {
            row: scores.errors(each, self.truth[self.first :])
            if self.holdover
            else scores.one_step(each, self.truth)
            for row, each in {name: predicted, label: baseline}.items()
        }
        return pd.DataFrame(rows).T
