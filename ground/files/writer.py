"""Writing CSV: the readings table, and any other result that has a row for each time and place."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ground.files import provenance
from ground.files.output import replacing
from plumegrid.arrays import Floats, Ints
from plumegrid.channels import CHANNELS
from plumegrid.errors import PlumegridError
from plumegrid.progress import say
from plumegrid.readings import Readings

Labels = tuple[Sequence[str], Ints]
"""A column of text: its distinct values, and for each row an index into them."""


@dataclass(frozen=True)
class Times:
    time_s: Floats


Cells = Floats | Ints | Labels | Times

_BATCH_ROWS = 100_000


def write_table(readings: Readings, path: Path) -> None:
    """Writes the readings table, which reads back as the same readings."""
    columns: dict[str, Cells] = {"lat": readings.lat, "lon": readings.lon}
    if np.isfinite(readings.alt_m).any():
        columns["alt_m"] = readings.alt_m
    known = [name for name in CHANNELS if name in readings.values]
    columns |= {name: readings.values[name] for name in (*known, *readings.values)}
    write_csv(readings.time_s, columns | provenance.as_columns(readings), path)


def write_csv(time_s: Floats, columns: Mapping[str, Cells], path: Path) -> None:
    """Writes `time` in UTC, then the columns."""
    write_cells({"time": Times(time_s), **columns}, path)


def write_cells(columns: Mapping[str, Cells], path: Path) -> None:
    """NaN is left empty, and `.gz` is compressed."""
    check_csv_name(path)
    lengths, spellers = zip(*map(_speller, columns.values()), strict=True)
    (count,) = set(lengths)
    # An empty line would be no row to most readers.
    empty = '""' if len(columns) == 1 else ""
    with replacing(path) as draft, draft.open("wb") as file:
        compression = "gzip" if path.suffix.lower() == ".gz" else None
        with pa.output_stream(file, compression=compression) as stream:
            stream.write((",".join(map(_as_text, columns)) + "\n").encode())
            for start in range(0, count, _BATCH_ROWS):
                say(f"Writing {path.name}: {start / count:.0%}")
                cells = [spell(slice(start, start + _BATCH_ROWS)) for spell in spellers]
                lines = pc.binary_join_element_wise(
                    *cells, ",", null_handling="replace", null_replacement=empty
                )
                text = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")
                stream.write(text[0].as_buffer())
                stream.write(b"\n")


def check_csv_name(path: Path) -> None:
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".json"):
        raise PlumegridError(f"The table is written as CSV, so {path.name} should end in .csv.")


def _speller(column: Cells) -> tuple[int, Callable[[slice], pa.Array]]:
    """A column's length, and what gives some of its rows as text."""
    if isinstance(column, Times):
        unit = _coarsest_unit(column.time_s)
        return len(column.time_s), lambda rows: _iso_times(column.time_s[rows], *unit)
    if isinstance(column, tuple):
        labels = pa.array([_as_text(label) or None for label in column[0]], pa.string())
        return len(column[1]), lambda rows: labels.take(column[1][rows])
    return len(column), lambda rows: _numbers(column[rows])


def _coarsest_unit(time_s: Floats) -> tuple[str, int]:
    """One precision for the whole column, as `pandas.to_datetime` expects."""
    microseconds = np.rint(time_s[np.isfinite(time_s)] * 1e6).astype(np.int64)
    if (microseconds % 1000).any():
        return "us", 1_000_000
    return ("ms", 1000) if (microseconds % 1_000_000).any() else ("s", 1)


def _iso_times(time_s: Floats, unit: str, per_second: int) -> pa.Array:
    ticks = np.rint(np.nan_to_num(time_s) * per_second).astype(np.int64)
    text = pa.array(ticks, pa.timestamp(unit), mask=np.isnan(time_s)).cast(pa.string())
    return pc.binary_join_element_wise(pc.binary_replace_slice(text, 10, 11, "T"), "Z", "")


def _numbers(values: Floats | Ints) -> pa.Array:
    return pa.array(values, mask=~np.isfinite(values)).cast(pa.string())


def _as_text(text: str) -> str:
    text = provenance.defused(text)
    quoted = '"' + text.replace('"', '""') + '"'
    return quoted if any(mark in text for mark in ',;"\t\r\n') else text
