"""The network's inputs, hour by hour. Training and flight both get them from `advance`.

Arrays are (..., channels, places). Training puts many stretches of history on the leading axis.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from plumegrid.arrays import Floats, Ints
from plumegrid.model.features.air import Air, Gained
from plumegrid.model.features.inputs import WEATHER, Inputs, LogScale
from plumegrid.model.features.weather import Weather
from plumegrid.model.neighbourhood import Neighbourhood

__all__ = ["WEATHER", "Inputs", "LogScale"]

HORIZONS_H = (0, 1, 6, 24)
LEADS_H = (*HORIZONS_H, 0)
"""What the network answers. The last is the present of a channel that no place has just measured:
its level may have moved, where in a measured hour only the pattern is in doubt."""
LEAD_UNITS = (0.6, 0.5, 1.0, 1.0, 0.6)
"""What 1 in the network's output stands for. Near changes are small, and int8 must resolve them."""
STEPS_PER_UNIT = 32
"""Features are int8 from the start, so they span -4 to 4 and training sees what flight sees."""
WIDTHS = {"place_air": 25, "place_setting": 10, "site_air": 23, "site_setting": 103}
"""The parts of `Features`, in order. There is one of each part of the air for every channel."""
SLOW_AIR, SLOW_SETTING = slice(1, 2), slice(1, 16)
"""Those of the site that change so slowly that they could tell one day from another."""

Steps = NDArray[np.int8]


class Features(NamedTuple):
    """Each is (..., features, places). All parts but `place_setting` start with the level.

    The site's have one place, so that the network weighs them once and not for each place.
    Those of a channel that is unknown are 0.
    """

    place: Steps
    site: Steps

    def of_places(self, places: Ints | slice) -> Steps:
        """Both in one, as training takes them."""
        place = self.place[..., places]
        return np.concatenate([place, self.site.repeat(place.shape[-1], axis=-1)], axis=-2)


@dataclass(frozen=True)
class Memory:
    """All that the features remember of earlier hours."""

    air: Air
    weather: Weather

    @classmethod
    def empty(cls, shape: tuple[int, ...]) -> Self:
        return cls(Air.unknown(shape), Weather.unknown(shape[:-2]))


def advance(
    memory: Memory, hour: ArrayLike, air: Floats, weather: Floats, around: Neighbourhood
) -> tuple[Memory, Features]:
    """Takes the next hour, as `Inputs.encode` gives it."""
    now = Memory(memory.air.after(air, around), memory.weather.after(weather))
    solar_hour = np.add(hour, around.solar_offset_h)
    known = now.air.field.known.astype(np.float32)
    place_air, site_air = (
        _by_channel(each, known) for each in now.air.features(around, now.weather.upwind)
    )
    all_channels = site_air.sum(axis=-3) / (STEPS_PER_UNIT * known.sum(-2, keepdims=True).clip(1))
    place_setting = [now.weather.place_features(), around.offset, np.sin(3 * around.offset)]
    site_setting = [
        all_channels[..., : SLOW_AIR.stop, :],
        _summer(solar_hour, around.latitude_rad),
        *now.weather.site_features(around),
        _clock(solar_hour),
        all_channels[..., SLOW_AIR.stop :, :],
    ]
    return now, Features(_joined(place_air, place_setting), _joined(site_air, site_setting))


def _by_channel(features: Gained, known: Floats) -> Steps:
    """(..., channels, features, places)"""
    *outer, places = features[0][1].shape
    steps = np.empty((*outer, len(features), places), np.int8)
    for row, (gain, values) in enumerate(features):
        steps[..., row, :] = _rounded(values * (gain * STEPS_PER_UNIT * known))
    return steps


def _joined(air: Steps, setting: list[Floats]) -> Steps:
    *stretches, _, _, places = air.shape
    blocks = [_rounded(block * STEPS_PER_UNIT).astype(np.int8) for block in setting]
    whole = [np.broadcast_to(block, (*stretches, block.shape[-2], places)) for block in blocks]
    return np.concatenate([air.reshape(*stretches, -1, places), *whole], axis=-2)


def _rounded(steps: Floats) -> Floats:
    return np.rint(steps, out=steps).clip(-127, 127, out=steps)


def _clock(solar_hour: Floats) -> Floats:
    """The time of day by the sun, which needs no time zone, and whether it is the weekend."""
    angle = 2 * np.pi * solar_hour / 24
    weekend = (solar_hour // 24 + 3) % 7 >= 5  # The epoch fell on a Thursday.
    waves = [wave(harmonic * angle) for harmonic in (1, 2, 3) for wave in (np.sin, np.cos)]
    return np.stack([*waves, 0.5 * weekend], axis=-1)[..., None]


def _summer(solar_hour: Floats, latitude_rad: float) -> Floats:
    """Negative in winter, and nothing at the equator. A solstice came ten days before the epoch."""
    angle = 2 * np.pi * (solar_hour / 24 + 10) / 365.2422
    return np.asarray(-np.cos(angle) * np.sin(latitude_rad))[..., None, None]
