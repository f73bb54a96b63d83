"""Stored readings in time order, a window at a time, so that a store need not fit in memory."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from plumegrid.progress import say
from plumegrid.readings import Instrument, Readings
from plumegrid.records import encode

WINDOW_ROWS = 200_000

FIELDS = {
    **dict.fromkeys(("time_s", "lat", "lon", "alt_m"), np.float64),
    **{"flags": np.uint16, "flight": np.uint32, "instrument": np.int32},
}
"""The columns of `Readings` beside its values."""


@dataclass(frozen=True)
class Piece:
    """Rows that are read only when their time comes."""

    first_s: float
    """No row is earlier."""
    read: Callable[[], Readings]


def windows(pieces: Iterable[Piece]) -> Iterator[Readings]:
    """Each piece is read once. Rows of one time stay together, in the order of their pieces.

    Rows with no time come last.
    """
    queue = sorted(enumerate(pieces), key=lambda each: each[1].first_s)
    waiting: dict[int, Readings] = {}
    unseen = 0
    for done, (rank, piece) in enumerate(queue):
        if unseen >= WINDOW_ROWS:
            say(f"Reading the station: {done / len(queue):.0%}")
            yield from _drained(waiting, piece.first_s)
            unseen = 0
        waiting[rank] = piece.read().in_time_order()
        unseen += len(waiting[rank])
    yield from _drained(waiting, np.inf)
    yield from filter(len, (waiting.pop(rank) for rank in sorted(waiting)))


def joined(parts: Iterable[Readings]) -> Readings:
    """One after another. The columns grow in place, so the rows are never held twice."""
    fields: dict[str, bytearray] = {name: bytearray() for name in FIELDS}
    values: dict[str, bytearray] = defaultdict(bytearray)
    instruments: dict[bytes, tuple[int, Instrument]] = {}
    rows = 0
    for part in filter(len, parts):
        numbers = [
            instruments.setdefault(encode(each), (len(instruments), each))[0]
            for each in part.instruments
        ]
        for name, kind in FIELDS.items():
            column = getattr(part, name)
            column = np.take(numbers, column) if name == "instrument" else column
            fields[name] += np.ascontiguousarray(column, kind).data
        for name, column in part.values.items():
            _pad(values[name], rows).extend(np.ascontiguousarray(column, float).data)
        rows += len(part)
    return Readings(
        **{name: np.frombuffer(fields[name], kind) for name, kind in FIELDS.items()},
        values={name: np.frombuffer(_pad(column, rows)) for name, column in values.items()},
        instruments=tuple(each for _, each in instruments.values()) or (Instrument(),),
    )


def _pad(column: bytearray, rows: int) -> bytearray:
    column += np.full(rows - len(column) // 8, np.nan).data
    return column


def _drained(waiting: dict[int, Readings], before_s: float) -> Iterator[Readings]:
    """Takes out the rows before this time."""
    times = [part.time_s[: np.searchsorted(part.time_s, before_s)] for part in waiting.values()]
    if not any(map(len, times)):
        return
    step = max(1, WINDOW_ROWS // len(times) // 2)
    sample_s = np.sort(np.concatenate([each[step::step] for each in times]))
    for edge_s in [*sample_s[WINDOW_ROWS // step :: WINDOW_ROWS // step], before_s]:
        parts = []
        for rank, part in sorted(waiting.items()):
            cut = int(np.searchsorted(part.time_s, edge_s))
            if cut == len(part):
                parts.append(waiting.pop(rank))
            elif cut:
                parts.append(part[:cut])
                waiting[rank] = part[cut:]
        if len(window := joined(parts)):
            yield window.in_time_order()
