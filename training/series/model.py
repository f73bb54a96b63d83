"""A fitted model: how it predicts, and its file. Neither needs TensorFlow."""

from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct

from plumegrid.arrays import Floats, Ints
from plumegrid.errors import PlumegridError
from training.series import history
from training.series.classical.arima import Arima
from training.series.classical.autoregression import Autoregression
from training.series.classical.kalman import Kalman
from training.series.classical.line import Line
from training.series.classical.mean import Mean
from training.series.jumps import without_jumps
from training.series.networks.network import Network

VERSION = 1

Predictor = Arima | Autoregression | Kalman | Line | Mean | Network
"""Each has `paths(values, origins, counts)`. For each count it yields one more row ahead, from that
many of the origins. An origin is a measured row, and its path uses no row after it."""


class Part(Struct, frozen=True):
    name: str
    weight: float
    predictor: Predictor


class Model(Struct, frozen=True):
    series_version: int
    name: str
    unit: float
    """The parts see the values in this unit, so that seconds and nanoseconds fit alike."""
    mends_jumps: bool
    parts: tuple[Part, ...]

    def predict(self, values: Floats, first: int) -> Floats:
        """The rows from `first` on, each from the measured rows before it."""
        known = history.remembered(values[:first])
        values, first, latest = values[known[0] :], first - known[0], known[-1] - known[0]
        origins = latest + history.measured(values[latest:-1])
        reaches = np.diff(origins, append=len(values) - 1)
        values, added = without_jumps(values) if self.mends_jumps else (values, 0 * values)
        scaled = forecast(self.parts, (values - values[0]) / self.unit, origins, reaches)
        predicted: Floats = scaled * self.unit + values[0] + added[origins].repeat(reaches)
        return predicted[first - latest - 1 :]

    def hold_over(self, values: Floats, steps: int) -> Floats:
        """That many rows after the values, with no new measurement."""
        return self.predict(np.append(values, np.full(steps, np.nan)), len(values))

    def describe(self) -> str:
        shares = ", ".join(f"{part.weight:.0%} {part.name}" for part in self.parts)
        return self.name if self.parts[0].name == self.name else f"{self.name} ({shares})"

    def to_json(self) -> bytes:
        return msgspec.json.encode(self, enc_hook=_Array.of)

    @staticmethod
    def from_json(text: bytes) -> "Model":
        try:
            if msgspec.json.decode(text, type=_Header).series_version != VERSION:
                raise PlumegridError("This model is from another version. Fit it again.")
            model = msgspec.json.decode(text, type=Model, dec_hook=_Array.read)
            trial = model.hold_over(np.zeros(history.FEWEST_ROWS), 2)
            if not (model.parts and np.isfinite(trial).all()):
                raise ValueError("it predicts no number")
        except (ValueError, IndexError) as error:
            raise PlumegridError(
                f"This is not a model from `fit series --save`, or it is damaged: {error}"
            ) from None
        return model


def forecast(parts: Sequence[Part], values: Floats, origins: Ints, reaches: Ints) -> Floats:
    """Each origin's path, as many rows long as its reach, one after another."""
    longest_first = np.argsort(-reaches, kind="stable")
    counts = np.searchsorted(-reaches[longest_first], -np.arange(reaches.max()))
    starts, total = (reaches.cumsum() - reaches)[longest_first], np.zeros(reaches.sum())
    for part in parts:
        for ahead, rows in enumerate(part.predictor.paths(values, origins[longest_first], counts)):
            total[starts[: len(rows)] + ahead] += part.weight * rows
    return total


class _Header(Struct):
    series_version: int


class _Array(Struct):
    """Little-endian doubles, which JSON holds as base64."""

    shape: tuple[int, ...]
    doubles: bytes

    @staticmethod
    def of(array: Floats) -> "_Array":
        return _Array(array.shape, array.astype("<f8").tobytes())

    @staticmethod
    def read(_: type, fields: Any) -> Floats:
        array = msgspec.convert(fields, _Array)
        return np.frombuffer(array.doubles, "<f8").reshape(array.shape)
