"""Every place's present and future, brought up to date one hour at a time."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from plumegrid.arrays import Floats
from plumegrid.channels import channel_named
from plumegrid.errors import PlumegridError
from plumegrid.hourly import HOUR_S, Hourly, hour_start
from plumegrid.model.bands import Bands, watched_places
from plumegrid.model.bundle import STARTER, Bundle
from plumegrid.model.features import HORIZONS_H, LogScale, Memory, advance
from plumegrid.model.features.field import MEMORY_H, Field
from plumegrid.model.neighbourhood import Neighbourhood
from plumegrid.model.published import PublishedNetwork
from plumegrid.model.runtime import Int8Network, State

__all__ = ["HORIZONS_H", "MEMORY_H", "Forecast", "Forecaster"]

_PLACES_PER_THREAD = 2000


@dataclass(frozen=True, eq=False, repr=False)
class Forecast:
    """Each method gives one number per place, all NaN for a channel that is not in `channels`."""

    hour: datetime
    """The start of the hour that horizon 0 stands for."""
    _scales: Mapping[str, LogScale]
    _field: Field
    _measured: Mapping[str, Floats]
    _changes: Callable[[int], np.ndarray]
    """A channel's (horizons, 3, places): the median's change, and the band below and above."""
    _change_per_step: Floats | float
    _stretch: Floats
    _tables: dict[str, Floats] = field(default_factory=dict)

    @property
    def channels(self) -> tuple[str, ...]:
        """The model's channels that were measured somewhere in the last `MEMORY_H` hours."""
        known = self._field.known[:, 0]
        return tuple(name for row, name in enumerate(self._scales) if known[row])

    def value(self, channel: str, horizon_h: int = 0) -> Floats:
        """The median. At horizon 0, a place measured in this hour keeps its measurement."""
        return self._pick(channel, horizon_h, 0)

    def low(self, channel: str, horizon_h: int = 0) -> Floats:
        """The lower end of the 90% band."""
        return self._pick(channel, horizon_h, 1)

    def high(self, channel: str, horizon_h: int = 0) -> Floats:
        """The upper end of the 90% band."""
        return self._pick(channel, horizon_h, 2)

    def table(self, channel: str) -> Floats:
        """Value, low and high at every horizon, shaped (3, horizons, places)."""
        if channel not in self._tables:
            self._tables[channel] = self._decode(channel)
        return self._tables[channel]

    def _pick(self, channel: str, horizon_h: int, part: int) -> Floats:
        if horizon_h not in HORIZONS_H:
            raise PlumegridError(f"The horizons are {HORIZONS_H} hours, not {horizon_h}.")
        return np.array(self.table(channel)[part, HORIZONS_H.index(horizon_h)])

    def _decode(self, channel: str) -> Floats:
        if channel not in self._scales:
            raise PlumegridError(f"This model forecasts {', '.join(self._scales)}, not {channel}.")
        row = list(self._scales).index(channel)
        steps: Floats = self._changes(row).swapaxes(0, 1).astype(np.float32, order="C")
        if not self._field.known[row, 0]:
            return np.full_like(steps, np.nan)
        steps[1] = steps[0] - self._stretch[row] * np.maximum(steps[1], 1)
        steps[2] = steps[0] + self._stretch[row] * np.maximum(steps[2], 1)
        # The estimate is added in float, so int8 limits the change and never the peak.
        estimate = self._field.level[row] + self._field.anomaly[row]
        table = self._scales[channel].decode(estimate + steps * self._change_per_step)
        if (measured := self._measured.get(channel)) is not None:
            places = np.flatnonzero(np.isfinite(measured))
            table[:, 0, places] = np.maximum(measured[places], 0)
        return table


@dataclass(frozen=True)
class _Moment:
    """Everything that is carried out of an hour."""

    hour: int
    memory: Memory
    state: State
    bands: Bands


class Forecaster:
    """Runs a bundle, by default the starter, for a fixed list of places."""

    def __init__(
        self,
        lat: ArrayLike,
        lon: ArrayLike,
        bundle: Bundle | Path | str | None = None,
        threads: int | None = None,
    ) -> None:
        """`threads` is the most to use, by default one a core. Results do not depend on it."""
        self.bundle = bundle if isinstance(bundle, Bundle) else Bundle.load(bundle or STARTER)
        self._inputs = self.bundle.manifest.inputs
        self._around = Neighbourhood(*_checked_places(lat, lon))
        self._watched = watched_places(self._around.places)
        worth = max(self._around.places // _PLACES_PER_THREAD, 1)
        paper = self.bundle.manifest.paper
        self._network = (
            PublishedNetwork(self.bundle, paper, self._around)
            if paper
            else Int8Network(self.bundle, min(threads or os.cpu_count() or 1, worth))
        )
        self._committed: _Moment | None = None
        self._caught_up: _Moment | None = None

    def step(self, hour: datetime, values: Mapping[str, ArrayLike]) -> Forecast:
        """Commits an hour's means: by channel, one per place, NaN where not measured.

        Hours must rise, and may be skipped. One number stands for all places, as for the weather.
        Channels that the model does not read are ignored.
        """
        self._committed, forecast = self._try(hour, values)
        self._caught_up = None
        return forecast

    def preview(self, hour: datetime, values: Mapping[str, ArrayLike]) -> Forecast:
        """What `step` would give, with nothing committed: for an hour that is still being flown."""
        return self._try(hour, values)[1]

    def replay(self, hourly: Hourly) -> Forecast | None:
        """Commits each hour of a history of the same places. Gives the last forecast, if any."""
        forecast = None
        for hour, values in hourly:
            forecast = self.step(hour, values)
        return forecast

    def _try(self, hour: datetime, values: Mapping[str, ArrayLike]) -> tuple[_Moment, Forecast]:
        if hour.utcoffset() is None:
            raise PlumegridError(f"The hour {hour} has no time zone. Give an aware datetime.")
        columns = {name: self._column(name, column) for name, column in values.items()}
        return self._next(self._just_before(int(hour.timestamp() // HOUR_S)), columns)

    def _column(self, name: str, values: ArrayLike) -> Floats:
        channel_named(name)
        column, places = np.array(values, np.float32), self._around.places
        if column.shape not in ((), (places,)):
            raise PlumegridError(f"{name} has shape {column.shape}, for {places} places.")
        column[np.isinf(column)] = np.nan
        return np.broadcast_to(column, places)

    def _just_before(self, hour: int) -> _Moment:
        """Steps through skipped hours as hours in which nothing was measured."""
        moment = self._committed
        if moment and hour <= moment.hour:
            raise PlumegridError(
                f"Hours must rise: {hour_start(hour):%Y-%m-%d %H:%M} UTC is not after"
                f" {hour_start(moment.hour):%Y-%m-%d %H:%M} UTC, which is already committed."
            )
        if not moment or moment.hour < hour - 1 - MEMORY_H:
            return self._blank(hour - 1)
        if self._caught_up and self._caught_up.hour < hour:
            moment = self._caught_up
        while moment.hour < hour - 1:
            moment = self._caught_up = self._next(moment, {})[0]
        return moment

    def _next(self, before: _Moment, values: Mapping[str, Floats]) -> tuple[_Moment, Forecast]:
        hour, places, scales = before.hour + 1, self._around.places, self._inputs.scales
        air, weather = self._inputs.encode(values, (places,))
        memory, features = advance(before.memory, hour, air, weather, self._around)
        now, bands, per_step = memory.air.field, before.bands, self._network.change_per_step
        if isinstance(self._network, PublishedNetwork):
            state, changes = self._network.step(before.state, air, now.estimate)
        else:
            state, table = self._network.step(before.state, features, now.site_age_h[:, 0] > 0)
            watched = self._watched
            estimate = np.where(now.known, now.level + now.anomaly[:, watched], np.nan)
            issued = table[..., watched] * self._network.change_per_step[..., None]
            changes, bands = table.__getitem__, bands.after(air[:, watched], estimate, issued)
        moment = _Moment(hour, memory, state, bands) if now.known.any() else self._blank(hour)
        forecast = Forecast(hour_start(hour), scales, now, values, changes, per_step, bands.stretch)
        return moment, forecast

    def _blank(self, hour: int) -> _Moment:
        shape = len(self._inputs.scales), self._around.places
        bands = Bands.untested(shape[0], len(self._watched))
        return _Moment(hour, Memory.empty(shape), self._network.empty_state(shape[1]), bands)


def _checked_places(lat: ArrayLike, lon: ArrayLike) -> tuple[Floats, Floats]:
    lat, lon = np.atleast_1d(np.asarray(lat, float), np.asarray(lon, float))
    if lat.ndim != 1 or lat.shape != lon.shape or not len(lat):
        raise PlumegridError(
            f"lat and lon must be flat lists of equal length, not shaped {lat.shape}"
            f" and {lon.shape}, with at least one place."
        )
    if not ((np.abs(lat) <= 90) & (np.abs(lon) <= 180)).all():
        raise PlumegridError(
            "Every place needs a latitude within ±90° and a longitude within ±180°."
        )
    return lat, lon
