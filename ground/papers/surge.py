"""Nguyễn Thị Hiền's comparison for storm surge: fitted to one typhoon, and scored on another."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ground.files.columns import numbers, read_columns
from ground.papers.results import present
from plumegrid.arrays import Floats
from plumegrid.errors import PlumegridError
from training.regression import method
from training.regression.rivals import RIVALS, predicted_by
from training.regression.table import Table, rms
from training.workers import LOCAL, Workers

_MODELS = {
    "linear": "Linear regression",
    "genetic-paper": "Genetic, as published",
    "genetic": "Genetic, with coefficients",
    "auto": "auto",
}
_SURGE_NOW = "SS"
_PEAK_SHARE = 0.1
_DRAWN = ("Persistence", *_MODELS.values())


@dataclass(frozen=True)
class Lead:
    hours: int
    train: Table
    test: Table
    """Both have all their columns."""

    @classmethod
    def all_in(cls, folder: Path) -> list["Lead"]:
        leads = [
            cls(int(match[2]), _storm(path), _storm(path.with_name(f"test{match[1]}")))
            for path in folder.glob("train_*")
            if (match := re.fullmatch(r"train(_(\d+)h.*)", path.name))
        ]
        if not leads:
            raise PlumegridError(f"{folder} holds no pair such as train_5h.arff and test_5h.arff.")
        for lead in leads:
            if lead.train.names != lead.test.names:
                raise PlumegridError(f"The two files for {lead.hours} h differ in their columns.")
        return sorted(leads, key=lambda lead: lead.hours)


def genetic(folder: Path, *, out: Path, seed: int = 0, workers: Workers = LOCAL) -> None:
    leads = Lead.all_in(folder)
    figure = Figure(figsize=(9, 0.6 + 2.8 * len(leads)), layout="constrained")
    rows = []
    for place, lead in enumerate(leads, start=1):
        predictions = _predictions(lead, seed, workers)
        rows += [
            {"lead_h": lead.hours, "method": name, **scores(predicted_m, lead.test.y)}
            for name, predicted_m in predictions.items()
        ]
        _draw(figure.add_subplot(len(leads), 1, place), lead, predictions)
    figure.axes[0].legend(fontsize="small", loc="upper left")
    present("genetic", pd.DataFrame(rows), figure, out)


def scores(predicted_m: Floats, measured_m: Floats) -> dict[str, float]:
    """NRMSE is against the measured range. The peak is the highest tenth of the hours."""
    errors_m = predicted_m - measured_m
    return {
        "rmse_m": rms(errors_m),
        "nrmse_percent": 100 * rms(errors_m) / float(np.ptp(measured_m)),
        "correlation": float(np.corrcoef(predicted_m, measured_m)[0, 1]),
        "peak_rmse_m": rms(errors_m[measured_m >= np.quantile(measured_m, 1 - _PEAK_SHARE)]),
        "highest_off_m": float(predicted_m.max() - measured_m.max()),
    }


def _storm(path: Path) -> Table:
    frame = read_columns(path).dropna()
    numbers(frame, _SURGE_NOW, path)
    *inputs, target = (numbers(frame, header, path) for header in frame.columns)
    return Table(tuple(map(str.upper, frame.columns[:-1])), np.column_stack(inputs), target)


def _predictions(lead: Lead, seed: int, workers: Workers) -> dict[str, Floats]:
    """The paper's methods get all ten inputs. Ours drop one of the two pressures, as always."""
    predictions = {"Persistence": lead.test.columns[_SURGE_NOW]}
    for name, label in _MODELS.items():
        table = lead.train if "paper" in name else Table.of(lead.train.columns, lead.train.y)
        model = method(name).fit(table, seed, workers)
        predictions[label] = model.predict(lead.test.columns)
        if name.startswith("genetic"):
            print(f"{label}, {lead.hours} h: {model.describe()}\n", flush=True)
    return predictions | {
        name: predicted_by(name, lead.train, lead.test.x, seed) for name in RIVALS
    }


def _draw(axes: Axes, lead: Lead, predictions: dict[str, Floats]) -> None:
    axes.plot(lead.test.y, color="black", linewidth=2, label="Measured")
    for name in _DRAWN:
        axes.plot(predictions[name], linewidth=1, label=name)
    axes.set(title=f"{lead.hours} h ahead", xlabel="Hour of the test storm", ylabel="Surge (m)")
