"""How far the sensor's clock is from the monitor's, by where their changes line up best."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ground.calibration.periods import Series
from plumegrid.arrays import Floats

_LONGEST_PERIOD_S = 3 * 3600
"""Longer means do not show an offset."""
_REACH_S = 14 * 3600
"""From UTC to the furthest zone."""
_STEPS_S = (900, 60, 5)
_FEWEST_CHANGES = 24
_EVIDENCE = 25.0
"""In twice the log likelihood. The best of a hundred shifts of noise rarely gains 15."""
_LEAST_GAIN = 0.02
_MOST_ROWS = 50_000


@dataclass(frozen=True)
class _Fit:
    offset_s: float
    unexplained: float
    changes: int

    def beats(self, unexplained: float) -> bool:
        gain = math.log(unexplained / self.unexplained)
        return gain > _LEAST_GAIN and self.changes * gain > _EVIDENCE


def clock_offset_s(record: Series, reference: Series, period_s: float) -> float | None:
    """What to add to the record's times, or None if the data does not show it.

    Changes are compared, since levels keep in step for hours. All the record's columns may
    explain them, so that humidity's daily swing does not pass for a shift.
    """
    if period_s > _LONGEST_PERIOD_S:
        return None
    offset_s, reach_s = None, float(_REACH_S)
    for nominal_s in _STEPS_S:
        step_s = max(nominal_s, round(record.period_s))
        if step_s >= reach_s or step_s < period_s / 60:
            break
        window_s = max(period_s, 2 * nominal_s)
        coarse = reference.averaged(window_s, 0) if window_s > period_s else reference
        count, centre_s = int(reach_s // step_s), offset_s or 0.0
        shifts_s = centre_s + step_s * np.arange(-count, count + 1)
        fits = _fits(
            record, coarse[np.arange(len(coarse))[:_MOST_ROWS]], window_s, shifts_s.tolist()
        )
        best = min(fits, key=lambda each: each.unexplained, default=None)
        if best is None or not best.beats(float(np.median([each.unexplained for each in fits]))):
            break
        here = next((each.unexplained for each in fits if each.offset_s == centre_s), 1.0)
        offset_s, reach_s = best.offset_s if best.beats(here) else centre_s, step_s
    return offset_s


def _fits(
    record: Series, reference: Series, window_s: float, shifts_s: Sequence[float]
) -> list[_Fit]:
    adjacent = np.diff(reference.time_s) < 1.5 * window_s
    fits = []
    for shift_s in shifts_s:
        means = record.means(reference.time_s - shift_s, window_s)
        changes = np.diff([*reference.columns.values(), *means.values()]).T
        changes = changes[adjacent & np.isfinite(changes).all(axis=1)]
        if len(changes) >= _FEWEST_CHANGES:
            fits.append(_Fit(shift_s, _unexplained(changes), len(changes)))
    most = max((each.changes for each in fits), default=0)
    return [each for each in fits if 2 * each.changes >= most]


def _unexplained(changes: Floats) -> float:
    """The share of the first column's variance that the others leave, glitches apart."""
    kept = np.ones(len(changes), bool)
    for column in changes.T:
        kept &= abs(column) <= 5 * np.quantile(abs(column), 0.99)
    inputs, target = changes[kept, 1:], changes[kept, 0]
    left = target - inputs @ np.linalg.lstsq(inputs, target)[0]
    share = (left @ left + 1e-12) / (target @ target + 1e-12)
    return float(max(share, 1e-9) * len(target) / (len(target) - inputs.shape[1]))
