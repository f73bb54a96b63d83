"""Cutting a block of text into cells."""

import csv
import io
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from ground.files.tables.cells.numbers import MISSING
from plumegrid.errors import PlumegridError

Cells = list[list[str]]
Batch = dict[int, pa.Array]
"""Cells by column number. An empty cell is null."""

_THREADS = 2
"""Cutting is over half of the work, so more would only wait for the rest."""


@dataclass(frozen=True)
class Extent:
    """Where the table lies in its sheet, and which of its columns are wanted."""

    first_row: int
    width: int
    wanted: Sequence[int]
    numeric: Sequence[int] = ()
    """Those that may be given as numbers, which is faster, if every cell in a batch is one."""
    decimal_mark: str = "."


def first_rows(text: str, separator: str) -> Iterator[tuple[list[str], int]]:
    """Each row's cells, stripped, and where in the text it ends."""
    lines = io.StringIO(text, newline="")
    try:
        for row in csv.reader(lines, delimiter=separator, skipinitialspace=True):
            yield [*map(str.strip, row)], lines.tell()
    except csv.Error:  # With the wrong separator, a quote may never close.
        return


def regular_batches(
    texts: Iterable[str], separator: str, width: int, extent: Extent
) -> Iterator[tuple[str, Batch | None]]:
    """Each block, and its cells if every row has `width` fields. The next are cut meanwhile."""

    def cut(text: str) -> tuple[str, Batch | None]:
        return text, _regular_batch(text, separator, width, extent)

    blocks = iter(texts)
    yield from map(cut, islice(blocks, 1))  # A small file needs no thread.
    with ThreadPoolExecutor(_THREADS) as pool:
        waiting = deque(pool.submit(cut, text) for text in islice(blocks, _THREADS))
        while waiting:
            waiting.extend(pool.submit(cut, text) for text in islice(blocks, 1))
            yield waiting.popleft().result()


def _regular_batch(text: str, separator: str, width: int, extent: Extent) -> Batch | None:
    quoted = '"' in text
    if separator == " ":
        text = "\n".join(map(" ".join, map(str.split, text.splitlines())))
    if quoted and (text.count('"') % 2 or f'{separator} "' in text):
        return None
    names = [str(number) for number in range(width)]
    surplus = names[extent.width :]
    # With a last line end and a block that holds it all, each column comes in one piece.
    encoded = text.encode() if text.endswith("\n") else text.encode() + b"\n"
    try:
        table = arrow_csv.read_csv(
            pa.py_buffer(encoded),
            arrow_csv.ReadOptions(
                use_threads=False, block_size=len(encoded) + 1, column_names=names
            ),
            arrow_csv.ParseOptions(delimiter=separator, newlines_in_values=quoted),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string())
                | {names[at]: pa.float64() for at in extent.numeric},
                include_columns=[*(names[at] for at in extent.wanted), *surplus],
                decimal_point=extent.decimal_mark,
                null_values=MISSING,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        as_text = replace(extent, numeric=())
        return _regular_batch(text, separator, width, as_text) if extent.numeric else None
    if not len(table) or any(pc.max(pc.binary_length(table[name])).as_py() for name in surplus):
        return None
    return {at: null_if_empty(table[names[at]].chunk(0)) for at in extent.wanted}


def split_rows(text: str, separator: str) -> Cells:
    """The slow way, for rows of any length. Empty rows are left out."""
    lines = io.StringIO(text, newline=None)
    try:
        rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
        unclosed = rows and "".join(rows[-1][-1:]).endswith("\n") and text.count('"') % 2
    except csv.Error:
        if '"' not in text:
            limit = csv.field_size_limit()
            raise PlumegridError(f"A field is longer than {limit:,} characters.") from None
        unclosed = True
    if unclosed:
        raise PlumegridError('A quote (") opens a field and never closes. Remove or close it.')
    return [row for row in rows if "".join(row).strip()]


def as_batch(rows: Cells, extent: Extent) -> Batch:
    return {
        at: pa.array([row[at] or None if at < len(row) else None for row in rows], pa.string())
        for at in extent.wanted
    }


def null_if_empty(cells: pa.Array) -> pa.Array:
    if not pa.types.is_string(cells.type) or pc.min(pc.binary_length(cells)).as_py():
        return cells
    return pc.if_else(pc.equal(cells, ""), None, cells)
