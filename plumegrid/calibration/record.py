"""A calibration, which never changes, and a station's ledger of those in use."""

import hashlib
from collections.abc import Mapping
from typing import Self, TypeVar

import msgspec
import numpy as np
from msgspec import Struct

from plumegrid.arrays import Floats, Mask
from plumegrid.calibration.correction import Correction
from plumegrid.channels import CHANNELS, PARTICLES
from plumegrid.errors import PlumegridError
from plumegrid.readings import Instrument

FORMAT = 1
LEDGER_FILE = "calibrations.json"
WEATHER = ("temperature", "humidity")
_MARGIN = 0.1
"""Of a range's width. Ranges are of means, about which single readings scatter."""


class Sensor(Struct, frozen=True):
    """Whose calibration it is."""

    name: str = ""
    model: str = ""
    drone: str = ""
    serial: str = ""

    @classmethod
    def of(cls, instrument: Instrument) -> Self:
        return cls(instrument.name, instrument.model, instrument.drone, instrument.serial)

    def matches(self, instrument: Instrument) -> bool:
        """A serial number goes with the unit, to any name or drone."""
        if self.serial:
            return (self.serial, self.model) == (instrument.serial, instrument.model)
        return self == Sensor.of(instrument)

    def __str__(self) -> str:
        label = "/".join(filter(None, (self.drone, self.name))) or "unnamed sensor"
        return f"{label} (serial {self.serial})" if self.serial else label


class Range(Struct, frozen=True):
    low: float
    median: float
    high: float

    def excludes(self, values: Floats) -> Mask:
        margin = _MARGIN * (self.high - self.low)
        return (values < self.low - margin) | (values > self.high + margin)


class Input(Struct, frozen=True):
    """A raw column that was recorded during the co-location."""

    name: str
    seen: Range
    required: bool
    """A signal, which must be in the reading itself. Any other may come from another sensor."""
    source: str = ""
    """The name of that other sensor. Empty for any on the same drone."""


class Scores(Struct, frozen=True):
    """Of means over `period_s`, against the reference: sensor = slope * reference + intercept."""

    period_s: float
    periods: int
    unit: str
    mae: float
    rmse: float
    nrmse_percent: float | None
    slope: float | None
    intercept: float | None
    r2: float | None
    verdicts: dict[str, bool] = {}
    """Whether each EPA target is met. Empty unless these are the EPA's averages."""


class Comparison(Struct, frozen=True):
    before: Scores | None
    """None if the raw signal is not a concentration."""
    after: Scores


class Calibration(Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    id: str = ""
    """A hash of everything else."""
    sensor: Sensor
    channel: str
    reference: str
    """The monitor's file."""
    first_s: float
    scored_from_s: float
    """From here to `last_s`, the co-location took no part in fitting or choosing."""
    last_s: float
    expires_s: float
    correction: Correction
    inputs: tuple[Input, ...]
    seen: Range
    """The reference's values, in the channel's unit."""
    scores: Comparison
    """At the reference's own period."""
    epa: Comparison | None
    """At the EPA's averaging period, if it has targets for this channel."""
    clock_offset_s: float = 0.0
    """What was added to the sensor's times to pair them. It is not applied to flights."""
    simulated: bool = False

    def __post_init__(self) -> None:
        known = {each.name for each in self.inputs}
        if self.channel not in CHANNELS or not self.correction.needs <= known:
            raise ValueError("its channel or an input is not known")

    @property
    def signals(self) -> list[str]:
        return [each.name for each in self.inputs if each.required]

    def value(self, columns: Mapping[str, Floats]) -> tuple[Floats, Mask]:
        """The calibrated values, and which of them lie outside what the co-location saw."""
        value = corrected(self.channel, self.correction, self.inputs, columns)
        outside, needs = self.seen.excludes(value), self.correction.needs
        for each in self.inputs:
            outside |= each.seen.excludes(columns[each.name])
            if each.name in needs:
                outside |= np.isnan(columns[each.name])
        return value, outside


def corrected(
    channel: str, correction: Correction, inputs: tuple[Input, ...], columns: Mapping[str, Floats]
) -> Floats:
    """A missing condition is taken as its median, and weather as no worse than was seen."""
    held = {}
    for each in inputs:
        column = columns[each.name]
        if not each.required:
            column = np.where(np.isnan(column), each.seen.median, column)
            if each.name in WEATHER:
                column = np.clip(column, each.seen.low, each.seen.high)
        held[each.name] = column
    # As the log rounds, which also hides any last digit that differs between processors.
    value = np.round(correction.of(held), 3)
    # A gas keeps its noise below zero, since cutting that off would raise every mean.
    return np.maximum(value, 0) if channel in PARTICLES else value


class Entry(Struct, frozen=True):
    """A calibration in use: for which sensor's readings, and from when to when."""

    calibration: Calibration
    sensor: Sensor
    since_s: float
    until_s: float | None = None
    withdrawn: bool = False


class Ledger(Struct, frozen=True):
    """The same file lies in the station and on each drone."""

    format: int = FORMAT
    revision: int = 0
    entries: tuple[Entry, ...] = ()

    @property
    def in_force(self) -> list[Entry]:
        """Where several cover a reading the first applies: that of the latest co-location."""
        kept = [each for each in reversed(self.entries) if not each.withdrawn]
        return sorted(kept, key=lambda each: -each.calibration.last_s)


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]


class _Versioned(Struct):
    format: int


_Stored = TypeVar("_Stored", Calibration, Ledger)


def decode(data: bytes, kind: type[_Stored], origin: object) -> _Stored:
    try:
        if (version := msgspec.json.decode(data, type=_Versioned).format) != FORMAT:
            raise PlumegridError(
                f"{origin} is in calibration format {version}, and this Plumegrid reads {FORMAT}."
                " Upgrade it."
            )
        return msgspec.json.decode(data, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise PlumegridError(f"{origin} is damaged, or holds no calibration: {error}.") from None
