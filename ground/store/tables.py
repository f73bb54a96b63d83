"""Imported tables in the store, column by column."""

import io
from collections.abc import Callable, Iterator

import msgspec
import numpy as np
from pandas.util import hash_array

from ground.store.database import Database
from ground.store.flights import FlightIndex
from plumegrid.arrays import Ints
from plumegrid.channels import CHANNELS
from plumegrid.readings import Instrument, Readings
from plumegrid.records import encode

_ROWS_AT_ONCE = 250_000
_COLUMNS = ("time_s", "lat", "lon", "alt_m", "flags", "flight", "instrument")


class TableStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(
        self, readings: Readings, name: str, held: Callable[[float | None, float | None], Readings]
    ) -> int:
        """`held` gives what the station has between two times, from any source."""
        readings = readings.in_time_order()
        with self._database.transaction():
            known = _fingerprints(held(*_span_s(readings))) if len(readings) else np.empty(0, int)
            new = np.flatnonzero(~np.isin(_fingerprints(readings), known))
            for start in range(0, len(new), _ROWS_AT_ONCE):
                self._insert(readings[new[start : start + _ROWS_AT_ONCE]], name)
            FlightIndex(self._database).add_imported(readings, new, name)
        return len(new)

    def read(self, since_s: float | None, until_s: float | None) -> Iterator[Readings]:
        whole = since_s is None and until_s is None
        low_s, high_s = -np.inf if since_s is None else since_s, until_s or np.inf
        for instruments, channels, columns in self._database.query(
            "SELECT instruments, channels, columns FROM tables"
            " WHERE ? OR (last_s >= ? AND first_s < ?) ORDER BY id",
            *(whole, low_s, high_s),
        ):
            arrays = np.load(io.BytesIO(columns))
            part = Readings(
                **{name: arrays[name] for name in _COLUMNS},
                values={
                    name: arrays[f"arr_{index}"]
                    for index, name in enumerate(msgspec.msgpack.decode(channels))
                },
                instruments=msgspec.msgpack.decode(instruments, type=tuple[Instrument, ...]),
            )
            yield part.between(since_s, until_s)

    def rows(self) -> int:
        return int(self._database.scalar("SELECT total(rows) FROM tables"))

    def last_s(self) -> float:
        return float(self._database.scalar("SELECT max(last_s) FROM tables") or 0)

    def _insert(self, part: Readings, name: str) -> None:
        columns = io.BytesIO()
        np.savez(columns, *part.values.values(), **{key: getattr(part, key) for key in _COLUMNS})
        span_s = float(np.fmin.reduce(part.time_s)), float(np.fmax.reduce(part.time_s))
        described = encode(part.instruments), encode(list(part.values))
        with self._database.transaction() as connection:
            connection.execute(
                "INSERT INTO tables VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
                (name, *span_s, len(part), *described, columns.getbuffer()),
            )


def _span_s(readings: Readings) -> tuple[float | None, float | None]:
    if np.isnan(readings.time_s).any():
        return None, None
    return readings.time_s.min() - 1, readings.time_s.max() + 1


def _fingerprints(readings: Readings) -> Ints:
    """Equal for rows with the same time, place and raw values, to the precision that drones log."""
    columns = [
        (readings.time_s, 3),
        (readings.lat, 7),
        (readings.lon, 7),
        *((readings.raw(name), 3) for name in CHANNELS),
    ]
    total = np.zeros(len(readings), np.uint64)
    for position, (column, decimals) in enumerate(columns):
        present = np.isfinite(column)
        whole = np.round(column[present] * 10**decimals).astype(np.int64)
        total[present] += hash_array(whole * len(columns) + position)
    return total
