"""What followed the most similar windows, with their number and weights from a grid search."""

import itertools
from collections.abc import Callable

import numpy as np
from sklearn.neighbors import NearestNeighbors

from plumegrid.arrays import Floats, Ints
from training.rivals.task import Regressor, Task, mape, per_quantity
from training.rivals.windowed.windows import Windows

_MOST_CASES, _VALIDATION_CASES = 30_000, 1000
_COUNTS = (1, 2, 3, 5, 10, 20, 40)
_DISTANCE_POWERS = (0, 1)
"""Equal weights, or by the inverse of the distance."""


@per_quantity
def fit(task: Task, quantity: str) -> Regressor:
    windows, cases = Windows.of(task, quantity), task.training(quantity, _MOST_CASES)
    inputs, checks = windows.flat(task.history, cases), task.validation(quantity, _VALIDATION_CASES)
    check_inputs = windows.flat(task.history, checks)

    def tuned(column: int) -> Callable[[Floats], Floats]:
        known = np.isfinite(cases.truth[:, column])
        outcomes = windows.scale.encode(cases.truth[known, column])
        search = NearestNeighbors(n_neighbors=min(max(_COUNTS), len(outcomes))).fit(inputs[known])

        def mean(found: tuple[Floats, Ints], count: int, power: int) -> Floats:
            distance, index = found
            weights = (distance[:, :count] + 1e-6) ** -power
            return windows.scale.decode(np.average(outcomes[index[:, :count]], 1, weights))

        found = search.kneighbors(check_inputs)
        best = min(
            itertools.product(_COUNTS, _DISTANCE_POWERS),
            key=lambda choice: mape(mean(found, *choice), checks.truth[:, column]),
        )
        return lambda rows: mean(search.kneighbors(rows), *best)

    horizons = [tuned(column) for column in range(cases.truth.shape[1])]
    return Regressor(windows.flat, lambda rows: np.stack([each(rows) for each in horizons], axis=1))
