"""Reading a co-location: each sensor's raw record, and the reference monitor's beside it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ground.calibration.options import CalibrateOptions
from ground.calibration.periods import REFERENCE, Series
from ground.files.account import Account, listed
from ground.files.tables.headers.meaning import meaning_of
from ground.files.tables.values.quality import blank_codes
from ground.sources import ReadOptions, Source, load
from ground.station import Station
from plumegrid.arrays import Floats, Mask
from plumegrid.calibration.ambient import ambient
from plumegrid.calibration.record import WEATHER, Sensor
from plumegrid.channels import CHANNELS, channel_named
from plumegrid.errors import PlumegridError
from plumegrid.readings import UNSOUND, Flag, Readings

_INTERFERING = {"no2": ("o3",), "o3": ("no2",), "so2": ("no2", "o3")}
"""Electrochemical cells for these gases also answer to those."""
_ROLE = re.compile(r"\s*(time|date|station|parameter|value|unit|qc)\s*=", re.IGNORECASE)


@dataclass(frozen=True)
class Colocation:
    sensor: Sensor
    record: Series
    sources: dict[str, str]
    """For each column that came from another sensor of the drone, that sensor's name."""
    reference: Series
    reference_name: str
    one_file: bool
    simulated: bool


def read_colocations(
    record: Path, reference: Path | None, options: CalibrateOptions, read: ReadOptions
) -> list[Colocation]:
    """Without `reference`, the monitor is a column of the record's own file."""
    if not channel_named(options.channel).is_concentration and options.channel not in WEATHER:
        raise PlumegridError("Only a concentration, temperature or humidity can be calibrated.")
    one_file = reference is None or reference.resolve() == record.resolve()
    if one_file and (Station.exists(record) or not options.reference_column):
        raise PlumegridError(
            "Name the reference monitor's file after the sensor's, or its column in the same file"
            " with --reference-column HEADER."
        )
    monitors = _read_reference(reference or record, one_file, options, read)
    # In a shared file, another gas may well be the reference station's, which no drone carries.
    cross = options.cross or (() if one_file else _INTERFERING.get(options.channel, ()))
    readings = _read_record(record, one_file, cross, options, read)
    found = []
    for sensor, rows in _sensors_in(readings, options.required, options.sensor):
        names = dict.fromkeys([*options.required, options.channel, *WEATHER, *cross])
        sources = {name: _source(readings, rows, sensor, name) for name in names}
        columns = {
            name: ambient(readings, np.flatnonzero(rows), name, source)
            for name, source in sources.items()
            if source is not None and (name != options.channel or not source)
        }
        if lacking := [name for name in options.cross if name not in columns]:
            raise PlumegridError(f"{sensor} has no values of {listed(lacking)} beside its own.")
        own = _monitor(monitors, sensor.name if one_file else options.monitor, options.channel)
        found.append(
            Colocation(
                sensor,
                Series.of(readings.time_s[rows], columns),
                {name: source for name, source in sources.items() if source},
                own,
                (reference or record).name,
                one_file,
                bool(readings.flagged(Flag.SIMULATED)[rows].any()),
            )
        )
    return [_apart_from_reference(each, options) for each in found]


def read_sensor(path: Path, channel: str, wanted: str | None, read: ReadOptions) -> Series:
    """One sensor's raw values of one channel."""
    readings = _read_only(path, (channel_named(channel).name,), read).readings
    found = dict(_sensors_in(readings, (channel,), wanted))
    if len(found) > 1:
        raise PlumegridError(f"{listed(map(str, found))} measure {channel}. Give --sensor.")
    (rows,) = found.values()
    return Series.of(readings.time_s[rows], {channel: readings.raw(channel)[rows]})


def _sensors_in(
    readings: Readings, columns: tuple[str, ...], wanted: str | None
) -> Iterator[tuple[Sensor, Mask]]:
    """Each sensor that gave these columns, with its sound rows."""
    usable = np.isfinite(readings.time_s) & ~readings.flagged(UNSOUND)
    for name in columns:
        usable &= np.isfinite(readings.column(name))
    by_sensor = {
        Sensor.of(readings.instruments[index]): None
        for index in np.unique(readings.instrument[usable])
    }
    # One unit may have had several names. It goes by the last.
    sensors = list(
        {(each.model, each.serial) if each.serial else each: each for each in by_sensor}.values()
    )
    if not sensors:
        raise PlumegridError(
            f"No sound reading has {listed(columns)}. Name the sensor's column with --column"
            " CHANNEL=HEADER[:UNIT], or its raw outputs with --signal or --electrodes."
        )
    for sensor in sensors_named(sensors, wanted) if wanted else sensors:
        rows = usable & readings.rows_of(sensor.matches)
        real = rows & ~readings.flagged(Flag.SIMULATED)
        yield sensor, real if real.any() else rows


def sensors_named(sensors: list[Sensor], wanted: str) -> list[Sensor]:
    named = [
        each for each in sensors if wanted in (each.name, f"{each.drone}/{each.name}", each.serial)
    ]
    if not named:
        raise PlumegridError(
            f"There is no sensor {wanted!r}. There are {listed(map(str, sensors), limit=30)}."
        )
    return named


def _read_only(path: Path, names: tuple[str, ...], read: ReadOptions) -> Source:
    """These channels and raw columns. Doubt about any other column is then no obstacle."""
    named = {meaning_of(option.partition("=")[0]).role for option in read.column}
    unwanted = [f"{name}=" for name in CHANNELS if name not in {*names, *named}]
    raw = tuple(name for name in names if name not in CHANNELS)
    return load([path], replace(read, column=(*read.column, *unwanted), raw_columns=raw))


def without_codes(readings: Readings, channel: str) -> Readings:
    """Raw columns come as they stand, with the logger's codes for missing still in them."""
    raw = {name: np.array(each) for name, each in readings.values.items() if name not in CHANNELS}
    for column in raw.values():
        blank_codes(channel, column, Account(), only_certain=False)
    return replace(readings, values={**readings.values, **raw})


def _read_record(
    path: Path, one_file: bool, cross: tuple[str, ...], options: CalibrateOptions, read: ReadOptions
) -> Readings:
    names = (*options.required, *WEATHER, *cross, *([] if one_file else [options.channel]))
    readings = without_codes(_read_only(path, names, read).readings, options.channel)
    flying = (readings.flight > 0) & ~readings.flagged(Flag.ON_GROUND | Flag.BENCH)
    return readings[~flying] if flying.any() else readings


def _read_reference(
    path: Path, one_file: bool, options: CalibrateOptions, read: ReadOptions
) -> Readings:
    column = [
        each
        if _ROLE.match(each)
        else f"{options.channel}={each.removeprefix(options.channel + '=')}"
        for each in options.reference_column
    ]
    shared = filter(_ROLE.match, read.column) if one_file else ()
    own = ReadOptions(
        tz=options.reference_tz or read.tz,
        column=(*shared, *column),
        date=read.date if one_file else None,
        date_order=read.date_order,
        decimal=read.decimal,
    )
    try:
        readings = _read_only(path, (options.channel,), own).readings
    except PlumegridError as error:
        advice = str(error).replace("--column", "--reference-column")
        raise PlumegridError(
            advice if one_file else advice.replace("--tz", "--reference-tz")
        ) from None
    measured = np.isfinite(readings.time_s + readings.column(options.channel))
    return readings[measured & ~readings.flagged(UNSOUND)]


def _monitor(monitors: Readings, name: str | None, channel: str) -> Series:
    present = list(
        dict.fromkeys(monitors.instruments[i].name for i in np.unique(monitors.instrument))
    )
    if not present:
        raise PlumegridError(f"The reference has no {channel}. Give --reference-column HEADER.")
    if name is None and len(present) > 1:
        raise PlumegridError(f"The reference has {listed(present)}. Choose one with --monitor.")
    if name is not None and name not in present:
        raise PlumegridError(
            f"The reference has no {channel} for {name!r}, only {listed(present)}."
        )
    rows = monitors.rows_of(lambda each: name in (None, each.name))
    return Series.of(monitors.time_s[rows], {REFERENCE: monitors.values[channel][rows]})


def _source(readings: Readings, rows: Mask, sensor: Sensor, name: str) -> str | None:
    """Empty for the sensor itself, else the one on its drone with most such values, if any."""
    measured = np.isfinite(readings.column(name))
    if measured[rows].any():
        return ""
    first_s, last_s = readings.time_s[rows][[0, -1]]
    measured &= (readings.time_s >= first_s) & (readings.time_s <= last_s)
    measured &= readings.rows_of(lambda each: bool(each.drone) and each.drone == sensor.drone)
    if not measured.any():
        return None
    return readings.instruments[np.bincount(readings.instrument[measured]).argmax()].name


def _apart_from_reference(colocation: Colocation, options: CalibrateOptions) -> Colocation:
    """Refuses an input that is the monitor's own column, in whatever unit."""
    record, reference = colocation.record, colocation.reference
    _, ours, theirs = np.intersect1d(record.time_s, reference.time_s, return_indices=True)
    for name, column in record.columns.items() if colocation.one_file else ():
        if _proportional(column[ours], reference.columns[REFERENCE][theirs]):
            raise PlumegridError(
                f"The sensor's {name} is the reference's own column. Name the sensor's with"
                f" --column {options.channel}=HEADER[:UNIT], --signal or --electrodes."
            )
    return colocation


def _proportional(first: Floats, second: Floats) -> bool:
    with np.errstate(all="ignore"):
        ratio = (first / second)[second != 0]
    return (
        len(ratio) > 1 and bool(np.allclose(ratio, ratio[0], rtol=1e-9, atol=0)) and ratio[0] != 0
    )
