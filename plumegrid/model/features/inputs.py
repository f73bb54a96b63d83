"""What a model reads of an hour's measurements, and on which scale."""

from collections.abc import Mapping

import msgspec
import numpy as np

from plumegrid.arrays import Floats

WEATHER = ("temperature", "humidity", "pressure", "wind_speed", "wind_from")


class LogScale(msgspec.Struct, frozen=True):
    """One channel's concentrations as the model takes them: logarithms of about unit spread."""

    floor: float
    """Added first, so that a sensor's noise around zero does not become a vast change."""
    centre: float
    spread: float

    def encode(self, concentration: Floats) -> Floats:
        return (np.log(np.maximum(concentration, 0) + self.floor) - self.centre) / self.spread

    def decode(self, scaled: Floats) -> Floats:
        return np.maximum(np.exp(scaled * self.spread + self.centre) - self.floor, 0)


class Inputs(msgspec.Struct, frozen=True):
    """What one model reads."""

    scales: dict[str, LogScale]
    """By channel that it forecasts, in the network's order."""
    weather: tuple[str, ...]
    """The weather that it was trained with."""

    def encode(self, values: Mapping[str, Floats], shape: tuple[int, ...]) -> tuple[Floats, Floats]:
        """Concentrations and `WEATHER`, with a channel axis put before the last of `shape`."""
        absent = np.full(shape, np.nan, np.float32)
        air = [
            scale.encode(values[name]) if name in values else absent
            for name, scale in self.scales.items()
        ]
        weather = [values.get(name, absent) if name in self.weather else absent for name in WEATHER]
        return np.stack(air, -2, dtype=np.float32), np.stack(weather, -2, dtype=np.float32)
