"""Records in time, and their means over periods."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from plumegrid.arrays import Floats, Ints, Mask

DAY_S = 86_400
REFERENCE, BEFORE, AFTER = "reference", "before", "after"
"""The columns of paired values that are no input."""
_COMPLETE = 0.75
"""The share of a period that must be measured, as in the EPA's testing protocols."""
_USUAL_PERIODS_S = (60, 300, 600, 900, 1800, 3600, DAY_S)
_UNBROKEN_S = 10.0
"""Particle counters slow down by themselves in steady air, so a shorter pause is no gap."""
_LARGEST = 1e9
"""Beyond any measurement, and one such value would swamp the running sums."""


@dataclass(frozen=True)
class Series:
    time_s: Floats
    """Strictly rising."""
    columns: dict[str, Floats]

    @classmethod
    def of(cls, time_s: Floats, columns: dict[str, Floats]) -> Self:
        """Of rows with one time, as from files that overlap, the first is kept."""
        time_s, first = np.unique(time_s, return_index=True)
        kept = {name: column[first] for name, column in columns.items()}
        return cls(time_s, {k: np.where(abs(x) < _LARGEST, x, np.nan) for k, x in kept.items()})

    def __len__(self) -> int:
        return len(self.time_s)

    def __getitem__(self, rows: Mask | Ints | slice) -> Self:
        columns = {name: column[rows] for name, column in self.columns.items()}
        return replace(self, time_s=self.time_s[rows], columns=columns)

    def only(self, names: Iterable[str]) -> Self:
        """Those of these columns that it has."""
        kept = {name: self.columns[name] for name in names if name in self.columns}
        return replace(self, columns=kept)

    def complete(self, names: Iterable[str]) -> Self:
        """The rows that have all of these."""
        return self[np.isfinite(sum((self.columns[name] for name in names), self.time_s))]

    def well_recorded(self) -> list[str]:
        return [name for name, x in self.columns.items() if np.isfinite(x).mean() >= _COMPLETE]

    @cached_property
    def period_s(self) -> float:
        """At most a day, since a sampler that runs every third day still gives a day's mean."""
        steps_s = np.diff(self.time_s)
        return min(float(np.median(steps_s)), DAY_S) if len(steps_s) else DAY_S

    def means(self, start_s: Floats, period_s: float) -> dict[str, Floats]:
        """Over the periods that begin at these times. NaN where one is not complete."""
        # The day on which summer time begins is an hour short.
        end_s = np.minimum(start_s + period_s, np.append(start_s[1:], np.inf))
        first, last = np.searchsorted(self.time_s, [start_s, end_s])
        means = {}
        for name, (total, covered) in self._running.items():
            covered_s = covered[last] - covered[first]
            complete = covered_s >= _COMPLETE * period_s - 1e-6
            means[name] = (total[last] - total[first]) / np.where(complete, covered_s, np.nan)
        return means

    def averaged(self, period_s: float, midnight_s: float) -> "Series":
        """Complete periods, counted from a midnight, that have the first column."""
        start_s = np.unique((self.time_s - midnight_s) // period_s) * period_s + midnight_s
        means = Series(start_s, self.means(start_s, period_s))
        return means[np.isfinite(next(iter(means.columns.values())))]

    @cached_property
    def _running(self) -> dict[str, tuple[Floats, Floats]]:
        """For each column, the running sums of value times duration, and of duration."""
        step_s = np.diff(self.time_s, append=np.inf)
        lasts_s = np.where(step_s <= max(1.5 * self.period_s, _UNBROKEN_S), step_s, self.period_s)
        return {
            name: (
                np.cumsum(np.append(0, np.nan_to_num(column) * lasts_s)),
                np.cumsum(np.append(0, np.isfinite(column) * lasts_s)),
            )
            for name, column in self.columns.items()
        }


@dataclass(frozen=True)
class Days:
    midnight_s: float
    """Any one."""

    def numbers(self, time_s: Floats) -> Floats:
        return (time_s - self.midnight_s) // DAY_S

    def count(self, series: Series) -> int:
        return len(np.unique(self.numbers(series.time_s)))

    def boundary_s(self, series: Series, share: float, fewest_days: int = 1) -> float:
        """The midnight that has nearest to this share of the rows before it."""
        days, first = np.unique(self.numbers(series.time_s), return_index=True)
        nearest = abs(first[fewest_days:] - share * len(series)).argmin()
        return float(days[fewest_days + nearest] * DAY_S + self.midnight_s)


def common_period_s(record: Series, reference: Series) -> float:
    """The reference's, unless that is under a minute or shorter than the sensor's own."""
    least_s = 0.95 * max(record.period_s, _USUAL_PERIODS_S[0])
    if reference.period_s >= least_s:
        return round(reference.period_s)
    return next(each for each in _USUAL_PERIODS_S if each >= least_s)


def duration(seconds: float) -> str:
    if seconds % 3600 == 0:
        return f"{seconds / 3600:g} h"
    return f"{seconds / 60:g} min" if seconds % 60 == 0 else f"{seconds:g} s"
