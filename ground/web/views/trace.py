"""A flight's track and time series, thinned to what a screen can show."""

from dataclasses import dataclass

import numpy as np

from ground.web.views.labels import channel_labels
from ground.web.views.layers import listed
from plumegrid.arrays import Floats, Ints
from plumegrid.readings import INVALID, Readings
from plumegrid.site import Site

_MOST_POINTS = 3600


@dataclass(frozen=True)
class Series:
    time_s: list[float | None]
    value: list[float | None]
    valid: list[bool]
    labels: tuple[str, ...]
    """Of the valid readings, as a layer has them."""


@dataclass(frozen=True)
class Trace:
    time_s: list[float | None]
    easting_m: list[float | None]
    northing_m: list[float | None]
    alt_m: list[float | None]
    series: dict[str, Series]
    """By channel. Where readings are thinned, the highest is kept."""


def trace_of(readings: Readings, site: Site) -> Trace:
    placed = readings[np.isfinite(readings.lat + readings.lon)]
    placed = placed[_thinned(placed.time_s, -placed.time_s)]
    easting_m, northing_m = site.to_local(placed.lat, placed.lon)
    return Trace(
        listed(placed.time_s),
        listed(easting_m, 1),
        listed(northing_m, 1),
        listed(placed.alt_m, 1),
        {channel: _series(readings, channel) for channel in readings.channels},
    )


def _series(readings: Readings, channel: str) -> Series:
    own = readings[np.isfinite(readings.values[channel])]
    labels = channel_labels(own.valid(), channel, readings)
    own = own[_thinned(own.time_s, own.values[channel])]
    valid = ~own.flagged(INVALID)
    return Series(listed(own.time_s), listed(own.values[channel]), valid.tolist(), labels)


def _thinned(time_s: Floats, rank: Floats) -> Ints:
    """The row of highest rank in each step of time."""
    if not len(time_s):
        return np.empty(0, int)
    step = (time_s - time_s[0]) // max(0.5, (time_s[-1] - time_s[0]) / _MOST_POINTS)
    order = np.lexsort((-rank, step))
    return np.compress(np.diff(step[order], prepend=-1) > 0, order)
