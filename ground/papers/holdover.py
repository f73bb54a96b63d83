"""`paper holdover`: networks carry a clock's offset through an outage."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ground.papers.clocks import HOLDOVER_ROWS, TRAINING_ROWS, Clock, clocks_in
from ground.papers.results import present
from plumegrid.arrays import Floats
from plumegrid.errors import PlumegridError
from training.regression.table import rms
from training.series.fitting import fit
from training.series.scores import rmse
from training.series.settings import Settings
from training.workers import LOCAL, Workers

_CURVES = {
    "line on last 30": (1, 30),
    "line on last 100": (1, 100),
    "quadratic": (2, TRAINING_ROWS),
}
"""Least-squares baselines, with their degree and their rows."""
_COSTLY = ("lstm-10-1", "lstm-100-10", "gru-100-10")
"""These get only each clock's first window. The paper has only one."""
_MODELS = ("arima", "line", "fcn-paper", "fcn", *_COSTLY, "auto")


@dataclass(frozen=True)
class _Outcome:
    holdover_errors: Floats
    one_step_mse: float = np.nan

    @property
    def rmse(self) -> float:
        return rms(self.holdover_errors)


Outcomes = dict[str, list[_Outcome]]
"""By model, one for each window."""


def paper(
    *folders: Path, out: Path, model: tuple[str, ...] = (), seed: int = 0, workers: Workers = LOCAL
) -> None:
    if not (clocks := [clock for folder in folders for clock in clocks_in(folder)]):
        raise PlumegridError("Give a folder with .clk or loopstats files.")
    trials = [
        (at, name, window)
        for at, clock in enumerate(clocks)
        for name in (*_CURVES, *(model or _MODELS))
        for window in clock.windows()[: 1 if name in _COSTLY else None]
    ]
    results: list[Outcomes] = [{} for _ in clocks]
    outcomes = workers.map(partial(_run, seed), [trial[1:] for trial in trials], "Fit")
    for (at, name, _), outcome in zip(trials, outcomes, strict=True):
        results[at].setdefault(name, []).append(outcome)
    print("The first three figures are of the first window. Each later one starts 101 rows on.")
    present("holdover", _table(clocks, results), _figure(clocks, results), out)


def _run(seed: int, trial: tuple[str, Floats]) -> _Outcome:
    name, window = trial
    known, truth = np.split(window, [TRAINING_ROWS])
    if name in _CURVES:
        degree, rows = _CURVES[name]
        curve = np.polynomial.Polynomial.fit(np.arange(-rows, 0), known[-rows:], degree)
        return _Outcome(curve(np.arange(HOLDOVER_ROWS)) - truth)
    fitted = fit(name, known, Settings(HOLDOVER_ROWS, seed))
    one_step = rmse(fitted.predict(window, TRAINING_ROWS), truth)
    return _Outcome(fitted.hold_over(known, HOLDOVER_ROWS) - truth, one_step**2)


def _table(clocks: list[Clock], results: list[Outcomes]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "clock": clock.name,
            "unit": clock.unit,
            "model": name,
            "one-step MSE": outcomes[0].one_step_mse,
            "holdover MSE": outcomes[0].rmse ** 2,
            "RMSE": outcomes[0].rmse,
            "windows": len(outcomes),
            "median RMSE": np.median([each.rmse for each in outcomes]),
            "mean RMSE": np.mean([each.rmse for each in outcomes]),
        }
        for clock, by_model in zip(clocks, results, strict=True)
        for name, outcomes in by_model.items()
    )


def _figure(clocks: list[Clock], results: list[Outcomes]) -> Figure:
    figure = Figure((12, 3 * len(clocks) + 0.5), layout="constrained")
    panels = figure.subplots(len(clocks), 2, squeeze=False)
    for (record, errors), clock, by_model in zip(panels, clocks, results, strict=True):
        window = clock.windows()[0]
        rows = np.arange(len(window)) + 1 - TRAINING_ROWS
        shown = window - np.polynomial.Polynomial.fit(rows, window, 1)(rows)
        record.plot(rows, shown, "k", linewidth=1, label="measured")
        errors.axhline(0, color="k", linewidth=1)
        for name, (outcome, *_) in by_model.items():
            ahead, style = rows[TRAINING_ROWS:], ":" if name in _CURVES else "-"
            record.plot(ahead, shown[TRAINING_ROWS:] + outcome.holdover_errors, style, label=name)
            errors.plot(ahead, outcome.holdover_errors, style)
        xlabel = f"Steps of {clock.step} into the outage"
        record.set(title=f"{clock.name}, less its trend", xlabel=xlabel, ylabel=clock.unit)
        errors.set(title="Predicted less measured", xlabel=xlabel, ylabel=clock.unit)
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=6)
    return figure
