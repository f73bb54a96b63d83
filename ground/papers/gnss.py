"""`paper gru`: a GRU predicts the next day's height of GNSS stations."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ground.files.columns import numbers, read_columns
from ground.papers.results import present
from plumegrid.arrays import Floats
from plumegrid.errors import PlumegridError
from training.series import scores
from training.series.fitting import fit
from training.series.settings import Loss, Settings
from training.workers import LOCAL, Workers

TENV_COLUMNS = {"east": "7", "north": "8", "up": "9"}
"""In metres, in the Nevada Geodetic Laboratory's `.tenv` format."""
TRAINING_SHARE = 0.6
_LOSSES: dict[Loss, str] = {"mse": "MSE", "huber": "Huber"}
_RIVALS = {"mean": "Mean of last 10", "line": "Line", "gru": "GRU on the line", "auto": "auto"}
_PLOTTED_DAYS = 200


@dataclass(frozen=True)
class _Trial:
    station: str
    heights_mm: Floats
    model: str
    settings: Settings

    @property
    def label(self) -> str:
        return f"GRU, {_LOSSES[self.settings.loss]}" if self.settings.loss else _RIVALS[self.model]

    def run(self) -> Floats:
        first = _first_test_row(self.heights_mm)
        fitted = fit(self.model, self.heights_mm[:first], self.settings)
        return fitted.predict(self.heights_mm, first)


def paper(
    folder: Path, *, out: Path, units: Sequence[int], seed: int = 0, workers: Workers = LOCAL
) -> None:
    stations = read_stations_mm(folder, "up")
    plans = [(name, Settings(seed=seed)) for name in _RIVALS]
    plans += [("gru-paper", Settings(1, seed, size, loss)) for loss in _LOSSES for size in units]
    trials = [_Trial(*station, *plan) for station in stations.items() for plan in plans]
    results = list(zip(trials, workers.map(_Trial.run, trials, "Fit"), strict=True))
    table = _table(stations, results)
    print("One day ahead, on the last 40% of rows. Errors are in mm, and MSE in mm².")
    present("gru", table, _figure(table, results), out)


def read_stations_mm(folder: Path, component: str) -> dict[str, Floats]:
    """Missing days are passed over, as the paper does not say what it did with them."""
    if not (paths := sorted(folder.glob("*.tenv")) + sorted(folder.glob("*.tenv.*"))):
        raise PlumegridError(f"{folder} is not a folder with .tenv files.")
    column = TENV_COLUMNS[component]
    return {
        path.name.split(".")[0]: 1e3 * numbers(read_columns(path), column, path) for path in paths
    }


def _first_test_row(heights_mm: Floats) -> int:
    return int(TRAINING_SHARE * len(heights_mm))


def _table(stations: dict[str, Floats], results: Sequence[tuple[_Trial, Floats]]) -> pd.DataFrame:
    rows = []
    for station, heights_mm in stations.items():
        entries = [("Persistence", "", scores.persistence(heights_mm, _first_test_row(heights_mm)))]
        entries += [
            (trial.label, str(trial.settings.units or ""), predicted)
            for trial, predicted in results
            if trial.station == station
        ]
        for label, units, predicted in entries:
            names = {"station": station, "model": label, "units": units}
            rows.append(names | scores.one_step(predicted, heights_mm))
    return pd.DataFrame(rows)


def _figure(table: pd.DataFrame, results: Sequence[tuple[_Trial, Floats]]) -> Figure:
    largest = {trial.station: (trial, predicted) for trial, predicted in results}
    figure = Figure((12, 3 * len(largest)), layout="constrained")
    panels = figure.subplots(len(largest), 2, squeeze=False, width_ratios=(5, 2))
    for (days, sweep), (trial, predicted) in zip(panels, largest.values(), strict=True):
        shown = min(_PLOTTED_DAYS, len(predicted))
        rows = np.arange(len(trial.heights_mm))[-shown:] + 1
        days.plot(rows, trial.heights_mm[-shown:], ".", color="0.55", label="Measured")
        days.plot(
            rows, predicted[-shown:], "C1", label=f"{trial.label}, {trial.settings.units} units"
        )
        days.set(title=f"{trial.station}: the last {shown} days", xlabel="Row", ylabel="Up, mm")
        days.legend(ncols=2)
        by_model = table[table.station == trial.station].set_index("model")
        for label in (f"GRU, {name}" for name in _LOSSES.values()):
            runs = by_model.loc[[label]]
            sweep.plot(runs.units, runs.MAE, "o-", label=label)
        for label, style in zip(_RIVALS.values(), ("--", ":", "-", "-."), strict=True):
            sweep.axhline(by_model.MAE[label], color="0.3", linestyle=style, label=label)
        sweep.set(title="The sweep", xlabel="Units", ylabel="MAE, mm")
    figure.legend(*panels[0, 1].get_legend_handles_labels(), loc="outside lower right", ncols=6)
    return figure
