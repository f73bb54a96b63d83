"""Least squares on the paper's window, for each horizon."""

import numpy as np
from sklearn.linear_model import LinearRegression

from plumegrid.arrays import Floats
from training.rivals.task import Regressor, Task, per_quantity
from training.rivals.windowed.windows import Windows

_MOST_CASES = 30_000
_MOST_RISE = 6.0
"""In spreads above the window's peak. With few cases a fit runs wild, and would overflow."""


@per_quantity
def fit(task: Task, quantity: str) -> Regressor:
    windows, cases = Windows.of(task, quantity), task.training(quantity, _MOST_CASES)
    inputs, lines = windows.flat(task.history, cases), []
    for target in windows.scale.encode(cases.truth).T:
        known = np.isfinite(target)
        lines.append(LinearRegression().fit(inputs[known], target[known]))

    def predict(rows: Floats) -> Floats:
        scaled = np.stack([line.predict(rows) for line in lines], axis=1)
        return windows.scale.decode(
            np.minimum(scaled, rows.max(axis=1, keepdims=True) + _MOST_RISE)
        )

    return Regressor(windows.flat, predict)
