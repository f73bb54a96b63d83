"""Errors on rows that a model did not see."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from plumegrid.arrays import Floats, Ints
from training.regression import method
from training.regression.polynomial import MOST_QUADRATIC_INPUTS
from training.regression.table import Table
from training.workers import SERIAL, Workers

_MOST_ROWS = 2000
_FEW_ROWS = 50


@dataclass(frozen=True)
class Folds:
    table: Table
    numbers: Ints
    """Each row's fold."""
    description: str

    @classmethod
    def of(cls, table: Table, seed: int) -> "Folds":
        """A series is cut into unbroken stretches: a random row's neighbours would give it away."""
        sample = table.at_most(_MOST_ROWS, seed)
        count = min(10 if len(sample) < _FEW_ROWS else 5, len(sample))
        numbers = np.arange(len(sample)) * count // len(sample)
        of_rows = f" of {len(sample):,} sampled rows" * (len(sample) < len(table))
        if table.is_series:
            return cls(sample, numbers, f"{count} unbroken stretches{of_rows}, held out in turn")
        numbers = np.random.default_rng(seed).permutation(numbers)
        return cls(sample, numbers, f"{count} random folds{of_rows}, held out in turn")

    @classmethod
    def each_row(cls, table: Table) -> "Folds":
        return cls(table, np.arange(len(table)), "leave-one-out")

    def errors(self, names: Sequence[str], seed: int, workers: Workers) -> dict[str, Floats]:
        """For each model, every row's prediction less its target."""
        jobs = [(name, fold) for name in names for fold in range(self.numbers.max() + 1)]
        run, slow = partial(_fold_errors, self, seed), [job for job in jobs if method(job[0]).slow]
        done = dict(zip(slow, workers.map(run, slow, "Validation"), strict=True))
        errors: dict[str, Floats] = {name: np.empty(len(self.table)) for name in names}
        for job in jobs:
            name, fold = job
            errors[name][self.numbers == fold] = done[job] if job in done else run(job)
        return errors


def baselines(table: Table) -> list[str]:
    """The quadratic counts only if there are more rows than it has terms."""
    inputs = len(table.names)
    supported = inputs <= MOST_QUADRATIC_INPUTS and (inputs + 1) * (inputs + 2) / 2 < len(table)
    return ["linear", "quadratic"] if supported else ["linear"]


def _fold_errors(folds: Folds, seed: int, job: tuple[str, int]) -> Floats:
    name, fold = job
    seen, unseen = folds.table.rows(folds.numbers != fold), folds.table.rows(folds.numbers == fold)
    model = method(name).fit(seen, seed + fold, SERIAL, **method(name).trial)
    return model.predict(unseen.columns) - unseen.y
