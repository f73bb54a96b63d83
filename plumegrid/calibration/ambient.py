"""The conditions at a reading, such as humidity, when another sensor of the drone measures them.

Only earlier readings count, so that the drone finds in flight what the station finds later.
"""

import numpy as np

from plumegrid.arrays import Floats, Ints
from plumegrid.readings import UNSOUND, Readings

_NEWEST_S = 2.0
"""Each port has its own thread, so a reading newer than this may not have been logged yet."""
LOOKBACK_S = 62.0
"""A value that is older is no longer taken for the present one."""


def ambient(readings: Readings, rows: Ints, name: str, source: str = "") -> Floats:
    """The rows' own raw value, or else the drone's latest sound one. `readings` are in time order.

    `source` names the sensor to take it from. Without one, any will do.
    """
    column = readings.raw(name)
    values = column[rows]
    lacking = np.flatnonzero(np.isnan(values))
    if not len(lacking):
        return values
    offered = np.isfinite(column + readings.time_s) & ~readings.flagged(UNSOUND)
    offered &= readings.rows_of(lambda each: source in ("", each.name))
    for drone in {each.drone for each in readings.instruments} - {""}:
        aboard = readings.rows_of(lambda each: each.drone == drone)  # noqa: B023
        asking, giving = lacking[aboard[rows[lacking]]], offered & aboard
        if giving.any():
            asked_s = readings.time_s[rows[asking]]
            values[asking] = _latest(asked_s, readings.time_s[giving], column[giving])
    return values


def _latest(asked_s: Floats, given_s: Floats, given: Floats) -> Floats:
    # Of simultaneous values the highest, so that the order of their rows does not matter.
    distinct = np.flatnonzero(np.diff(given_s, prepend=-np.inf))
    given_s, given = given_s[distinct], np.maximum.reduceat(given, distinct)
    latest = np.searchsorted(given_s, asked_s - _NEWEST_S, side="right") - 1
    fresh = (latest >= 0) & (asked_s - given_s[latest] < LOOKBACK_S)
    return np.where(fresh, given[latest], np.nan)
