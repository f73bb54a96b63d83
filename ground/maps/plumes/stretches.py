"""A survey as stretches of one sensor's flight, in even steps and each with its wind."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import toeplitz

from ground.maps.channel_map import Lag, Wind
from ground.maps.inversion.legs import Sensor, is_track
from ground.maps.plumes.shape import Common, swells
from ground.maps.survey import Survey
from plumegrid.arrays import Floats, Ints, Places

WindDuring = Callable[[float, float], Wind | None]

_STEPS_ACROSS = 23
_LONGEST_STEP_M = 40.0
_MOST_STEPS, _FEWEST_STEPS, _GAP_STEPS = 300, 20, 4
_STEPS_A_SWELL = 5
_MEMORY_STEPS = 3.0
_USUAL_T90_S = 20.0
_TAIL_TIMES = 5.0
_USUAL_WIND_M_S, _LEAST_WIND_M_S = 3.0, 1.0
LEAD_STEPS = 60
"""Air that is met early in a stretch left its source before the stretch began."""


@dataclass(frozen=True)
class Stretch:
    time_s: Floats
    places: Places
    value: Floats
    instrument: int
    sensor: Sensor
    wind: Wind

    def __len__(self) -> int:
        return len(self.time_s)

    @property
    def step_s(self) -> float:
        return float(self.time_s[1] - self.time_s[0])

    @property
    def wind_m_s(self) -> float:
        return carrying_m_s(self.wind.speed_m_s)

    @cached_property
    def swells(self) -> Floats:
        """A row for each step, from `LEAD_STEPS` before the first. The first column is constant."""
        steps = len(self) + LEAD_STEPS
        waves = swells(self.step_s * np.arange(steps), steps // _STEPS_A_SWELL)
        return np.column_stack([np.ones(steps), waves])

    @cached_property
    def memory(self) -> Floats:
        """The correlation between steps of air that no source explains."""
        apart = np.arange(len(self)) / _MEMORY_STEPS
        return np.asarray(toeplitz((1 + apart) * np.exp(-apart)))

    def steps_back(self, offset_m: Places) -> Ints:
        """How long ago the air at these offsets left its source."""
        steps = offset_m.real / (self.wind_m_s * self.step_s)
        return np.asarray(np.rint(np.clip(steps, 0, LEAD_STEPS)), int)

    def lag_s(self, common: Common) -> float:
        stated_s = _USUAL_T90_S if self.sensor.t90_s is None else max(self.sensor.t90_s, 1.0)
        return stated_s / math.log(10) * math.exp(common.log_lag)

    def lag(self, common: Common) -> Lag:
        lags = np.linspace(0, 3 * _TAIL_TIMES, 300)
        t90_s = self.lag_s(common) * np.interp(0.9, 1 - _left(lags, common), lags)
        return Lag(self.sensor.name, float(t90_s), self.sensor.delay_s + common.delay_s)

    def read(self, air: Floats, common: Common) -> Floats:
        """A sensor that recovers slowly reads as if it gave air back while its reading falls."""
        response = self.response(common)
        fall = np.maximum(-np.gradient(response @ air, self.step_s), 0)
        return np.asarray(response @ (air + common.recovery * self.lag_s(common) * fall))

    def response(self, common: Common) -> Floats:
        """The matrix from air to readings: a delay, then a first-order lag with a slow tail."""
        count = len(self)
        age_s = (
            (np.arange(-count, count) + 0.5) * self.step_s - self.sensor.delay_s - common.delay_s
        )
        left = _left(np.maximum(age_s, 0) / self.lag_s(common), common)
        weight = -np.diff(left)
        matrix = toeplitz(weight[count - 1 :], weight[count - 1 :: -1])
        matrix[:, 0] += left[count:]
        return np.asarray(matrix)


def carrying_m_s(speed_m_s: float | None) -> float:
    """The speed that dilutes a plume. In a calm, turbulence does so in its place."""
    return max(speed_m_s or _USUAL_WIND_M_S, _LEAST_WIND_M_S)


def step_for(survey: Survey) -> float:
    """In metres. Narrower plumes than about this cannot be fitted."""
    return min(survey.extent_m / _STEPS_ACROSS, _LONGEST_STEP_M)


def stretches_of(survey: Survey, step_m: float, wind_during: WindDuring) -> Iterator[Stretch]:
    """Those that trace a vehicle's track in a known wind."""
    for index in np.unique(survey.instrument).tolist():
        rows = survey.instrument == index
        time_s, position_m = survey.time_s[rows], survey.position_m[rows]
        if not is_track(time_s, position_m, step_m):
            continue
        places, value = position_m @ [1, 1j], survey.value[rows]
        sensor = Sensor.of(survey.instruments[index], survey.channel)
        step_s = _step_s(time_s, places, step_m)
        for run in _runs(time_s, step_s):
            if np.ptp(value[run]) and (wind := wind_during(*time_s[run][[0, -1]])):
                even = _evenly(time_s[run], step_s, places[run], value[run])
                yield Stretch(*even, index, sensor, wind)


def _left(lags: Floats, common: Common) -> Floats:
    """The share of a step that the sensor has yet to show after these time constants."""
    return np.asarray((1 - common.tail) * np.exp(-lags) + common.tail * np.exp(-lags / _TAIL_TIMES))


def _step_s(time_s: Floats, places: Places, length_m: float) -> float:
    """A whole number of the sensor's periods."""
    period_s = float(np.median(np.diff(np.unique(time_s))))
    ahead_s = max(5.0, period_s)
    moved_m = np.quantile(abs(np.interp(time_s + ahead_s, time_s, places) - places), 0.75)
    return period_s * max(1, round(length_m * ahead_s / max(moved_m, 1.0) / period_s))


def _runs(time_s: Floats, step_s: float) -> Iterator[slice]:
    breaks = np.flatnonzero(np.diff(time_s) > _GAP_STEPS * step_s) + 1
    for first, end in zip([0, *breaks], [*breaks, len(time_s)], strict=True):
        steps = (time_s[end - 1] - time_s[first]) / step_s
        if min(steps, end - first) >= _FEWEST_STEPS:
            cuts_s = np.linspace(time_s[first], time_s[end - 1], math.ceil(steps / _MOST_STEPS) + 1)
            cuts = [first, *np.searchsorted(time_s, cuts_s[1:-1]), end]
            yield from map(slice, cuts, cuts[1:])


def _evenly(
    time_s: Floats, step_s: float, places: Places, value: Floats
) -> tuple[Floats, Places, Floats]:
    """The time, the place and the mean reading of each step."""
    step = ((time_s - time_s[0]) / step_s + 1e-3).astype(int)
    count = np.bincount(step)
    mean_s, mean = (np.bincount(step, x)[count > 0] / count[count > 0] for x in (time_s, value))
    even_s = mean_s[0] + step_s * np.arange(len(count) - 1)
    return even_s, np.interp(even_s, time_s, places), np.interp(even_s, mean_s, mean)
