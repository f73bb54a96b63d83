"""ArduPilot's own log, the .bin on the autopilot's card.

The file describes its own records, which have fixed sizes, so numpy reads each kind at once.
"""

import struct
from collections import defaultdict
from datetime import UTC, datetime

import numpy as np

from firmware_interface.navigation import Wind
from ground.files.tracks.log import GPS_CLOCK, UPTIME_CLOCK, TrackLog, latest
from plumegrid.arrays import Floats
from plumegrid.errors import PlumegridError

Table = dict[str, Floats]
"""One kind of record, by column. Column `at` is the place in the file, which orders all kinds."""

_HEADER = b"\xa3\x95"
_AS_TEXT = b"FMT, 128,"
_FORMAT_ID = 128
_FORMAT = struct.Struct("<3xBB4s16s64s")
# The type letters of ArduPilot's LogStructure.h, and the scales of those in fixed point.
_TYPES = dict(zip("bBhHiIqQfdgMcCeEL", "bBhHiIqQfdeBhHiIi", strict=True))
_TYPES |= {"n": "V4", "N": "V16", "Z": "V64", "a": "V64"}
_SCALES = {"c": 0.01, "C": 0.01, "e": 0.01, "E": 0.01, "L": 1e-7}
_ESTIMATORS = ("XKF2", "NKF2", "EKF2")
_WANTED = {"GPS", "POS", "EV", "ARM", *_ESTIMATORS}

_FIX_3D = 3
_ARMED, _DISARMED = 10, 11
_GPS_EPOCH_S = datetime(1980, 1, 6, tzinfo=UTC).timestamp()
_WEEK_S = 7 * 86400
_LEAP_SECONDS_IN_2012 = 16
_LATER_LEAPS_S = [datetime(*day, tzinfo=UTC).timestamp() for day in ((2015, 7, 1), (2017, 1, 1))]
"""From IERS Bulletin C. GPS weeks and seconds take no leap seconds, and UTC does."""


def recognises(head: bytes) -> bool:
    return head.startswith((_HEADER + bytes([_FORMAT_ID]), _AS_TEXT))


def read(content: bytes) -> TrackLog:
    if content.startswith(_AS_TEXT):
        raise PlumegridError(
            "it is a DataFlash log turned into text. Give the .bin that it came from."
        )
    tables, damaged = _tables(content)
    try:
        gps = _fixes(tables["GPS"])
        time_s, clock = _times(gps)
        return TrackLog.of(
            time_s,
            gps["Lat"],
            gps["Lng"],
            _heights(gps, tables.get("POS", {})),
            armed=_armed(gps["at"], tables),
            winds=_winds(gps["at"], time_s, tables),
            clock=clock,
            notes=[f"Damaged or cut-off stretches were skipped: {damaged}."] if damaged else [],
        )
    except KeyError as missing:
        raise PlumegridError(f"it logs no {missing}. Turn on GPS in LOG_BITMASK.") from None


def _tables(content: bytes) -> tuple[dict[str, Table], int]:
    """The kinds of record that are wanted, and the number of damaged stretches."""
    sizes = {_FORMAT_ID: _FORMAT.size}
    formats: dict[int, list[str]] = {}
    starts: dict[int, list[int]] = defaultdict(list)
    at = damaged = 0
    while 0 <= at < len(content) - 2:
        kind = content[at + 2]
        end = at + sizes.get(kind, 0)
        # There is no checksum, but a record that was torn is not followed by the next.
        if at < end and (content.startswith(_HEADER, end) or 0 <= len(content) - end < 2):
            if kind in formats:
                starts[kind].append(at)
            elif kind == _FORMAT_ID:
                number, size, *texts = _FORMAT.unpack_from(content, at)
                described = [text.split(b"\0")[0].decode("latin-1") for text in texts]
                if sizes.setdefault(number, size) == size and described[0] in _WANTED:
                    formats.setdefault(number, described)
            at = end
        else:
            damaged += 1
            at = content.find(_HEADER, at + 1)
    data = np.frombuffer(content, np.uint8)
    tables = {formats[n][0]: _table(data, starts[n], sizes[n], *formats[n][1:]) for n in starts}
    return tables, damaged


def _table(data: np.ndarray, starts: list[int], size: int, letters: str, names: str) -> Table:
    try:
        columns = dict(zip(names.split(","), letters, strict=True))
        layout = np.dtype([(name, "<" + _TYPES[letter]) for name, letter in columns.items()])
        rows = np.lib.stride_tricks.sliding_window_view(data[3:], size - 3)[starts]
        records = rows.view(layout)[:, 0]
        numeric = {name: records[name] for name in columns if layout[name].kind != "V"}
    except (KeyError, ValueError):
        raise PlumegridError("the list of record formats at its start is damaged.") from None
    with np.errstate(invalid="ignore"):
        return {"at": np.array(starts, float)} | {
            name: column.astype(float) * _SCALES.get(columns[name], 1)
            for name, column in numeric.items()
        }


def _fixes(gps: Table) -> Table:
    """Of the receiver that was in use, where there are two."""
    keep = gps["Status"] >= _FIX_3D
    if "I" in gps:
        in_use = keep & (gps.get("U", 0) == 1)
        keep = in_use if in_use.any() else keep & (gps["I"] == gps["I"][keep.argmax()])
    if not keep.any():
        raise PlumegridError("the autopilot never had a GPS fix, so there is no track.")
    return {name: column[keep] for name, column in gps.items()}


def _times(gps: Table) -> tuple[Floats, str]:
    # Copter 3.3 and earlier name these columns differently.
    week, week_ms = (gps["GWk"], gps["GMS"]) if "GWk" in gps else (gps["Week"], gps["TimeMS"])
    if not week.any():
        return gps["TimeUS"] / 1e6 if "TimeUS" in gps else gps["T"] / 1e3, UPTIME_CLOCK
    time_s = _GPS_EPOCH_S + week * _WEEK_S + week_ms / 1e3 - _LEAP_SECONDS_IN_2012
    time_s -= np.searchsorted(_LATER_LEAPS_S, time_s)
    return np.where(week > 0, time_s, np.nan), GPS_CLOCK


def _heights(gps: Table, position: Table) -> Floats:
    """The estimator's height above home, which is far steadier than the receiver's."""
    if "RelHomeAlt" in position:
        return np.interp(gps["at"], position["at"], position["RelHomeAlt"])
    return next(
        (gps[name] for name in ("RelAlt", "RAlt") if name in gps), gps["Alt"] - gps["Alt"][0]
    )


def _armed(at: Floats, tables: dict[str, Table]) -> Floats:
    changes: list[tuple[float, float]] = []
    if events := tables.get("EV"):
        logged = zip(events["at"], events["Id"], strict=True)
        changes += [(where, n == _ARMED) for where, n in logged if n in (_ARMED, _DISARMED)]
    if arming := tables.get("ARM"):
        changes += zip(arming["at"], arming["ArmState"] != 0, strict=True)
    if not changes:
        return np.full(len(at), np.nan)
    changed_at, state = np.array(sorted(changes), float).T
    # Logging usually starts on arming, so the first change that it sees is to disarm.
    return latest(at, changed_at, state, before=1 - state[0])


def _winds(at: Floats, time_s: Floats, tables: dict[str, Table]) -> list[Wind]:
    states = next((tables[name] for name in _ESTIMATORS if "VWN" in tables.get(name, {})), None)
    if states is None:
        return []
    first_core = states.get("C", np.zeros(len(states["at"]))) == 0
    known_s = latest(states["at"], at, time_s)
    rows = np.column_stack([known_s, states["VWN"], states["VWE"]])
    return [Wind.of_velocity(*row) for row in rows[first_core & np.isfinite(known_s)].tolist()]
