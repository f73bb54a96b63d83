"""Any table as columns, with no meaning given to them."""

import unicodedata
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from ground.files import limits
from ground.files.account import blaming, listed
from ground.files.tables.cells.delimited import null_if_empty
from ground.files.tables.cells.numbers import NO_VALUE, NumberColumn, decimal_mark, looks_numeric
from ground.files.tables.cells.plain import plain_table
from ground.files.writer import Cells, write_cells
from plumegrid.arrays import Floats, Mask
from plumegrid.errors import PlumegridError

_SAMPLE = 200
_TOTALS = {"total", "totals", "sum", "mean", "average", "summe", "gesamt", "tổng", "合计"}
_EITHER_WAY = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"


def read_columns(path: Path, known_rows: int | None = None) -> pd.DataFrame:
    """A column is float64 if every cell is a number or says that it is missing, and else text.

    Columns without a header are named by their place, from "1". Empty rows are dropped, except
    between the values of a single column, where they are missing values. Rows after
    `known_rows` are only counted, empty ones at the end too, and come back as missing.
    """
    with blaming(Path(path)):
        table = plain_table(Path(path), known_rows)
        chunks: list[list[pa.Array]] = [[] for _ in table.headers]
        rows = 0
        for batch in table.batches:
            limits.check_shape(rows := rows + len(batch[0]), len(chunks))
            for at, cells in batch.items():
                chunks[at].append(null_if_empty(_trimmed(cells)))
        texts = _named(table.headers, [pa.chunked_array(each, pa.string()) for each in chunks])
        kept = _rows_to_keep(list(texts.values()))
        if not kept.any():
            raise PlumegridError("It has a header, but no rows of data.")
        texts = texts if kept.all() else {name: text.filter(kept) for name, text in texts.items()}
        if known_rows:
            texts = {name: text[:known_rows] for name, text in texts.items()}
        marks = {name: _mark(text) for name, text in texts.items()}
        shown = set(marks.values()) - {None}
        common = shown.pop() if len(shown) == 1 else {";": ","}.get(table.separator)
        columns = {name: _typed(name, text, marks[name] or common) for name, text in texts.items()}
    frame = pd.DataFrame(columns, copy=False)
    return frame.reindex(range(kept.sum() + kept[::-1].argmax())) if known_rows else frame


def header_of(frame: pd.DataFrame, name: str, path: Path) -> str:
    """A column by its header, in any letter case unless two differ only in that, or by number."""
    headers = [str(header) for header in frame.columns]
    found = [header for header in headers if header == name]
    found = found or [each for each in headers if each.casefold() == name.strip().casefold()]
    if not found and name.isdecimal() and int(name):
        found = headers[int(name) - 1 : int(name)]
    if len(found) != 1:
        raise PlumegridError(
            f"{path} has no column {name!r}. Its columns are {listed(headers, limit=30)}."
        )
    return found[0]


def numbers(frame: pd.DataFrame, name: str, path: Path) -> Floats:
    column = frame[header_of(frame, name, path)]
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(float, copy=True)
    cells = ((row, str(cell)) for row, cell in enumerate(column.fillna(""), start=1))
    row, cell = next((each for each in cells if not _is_readable(each[1])), (1, column.iloc[0]))
    raise PlumegridError(
        f"{path}: column {column.name!r} should hold numbers, and has {cell[:60]!r} in row {row:,}"
        " of its data."
    )


def write_columns(columns: Mapping[str, ArrayLike], path: Path) -> None:
    """As CSV. NaN is left empty, and text that a spreadsheet would run gets an apostrophe."""
    write_cells({name: _as_cells(values) for name, values in columns.items()}, Path(path))


def _as_cells(values: ArrayLike) -> Cells:
    array = np.asarray(values)
    if array.dtype.kind in "iuf":
        return array
    codes, labels = pd.factorize(array.astype(object), use_na_sentinel=False)
    return ["" if pd.isna(label) else str(label) for label in labels], codes


def _trimmed(cells: pa.Array) -> pa.Array:
    """Trimming is slow, and most columns hold nothing but printable ASCII, without a space."""
    codes = np.frombuffer(cells.buffers()[2] or b"", np.int8)
    return cells if (codes > ord(" ")).all() else pc.utf8_trim_whitespace(cells)


def _first_cells(text: pa.ChunkedArray) -> set[str]:
    return set(text[:_SAMPLE].to_pylist()) - {None}


def _named(headers: list[str], texts: list[pa.ChunkedArray]) -> dict[str, pa.ChunkedArray]:
    """Without the columns that have neither header nor cells. A repeated header gets its place."""
    named = {}
    for place, (header, text) in enumerate(zip(headers, texts, strict=True), start=1):
        name = header or str(place)
        while name in named:
            name += f" ({place})"
        if header or _is_filled(text).any():
            named[name] = text
    return named


def _is_filled(text: pa.ChunkedArray) -> Mask:
    return np.asarray(text.is_valid().to_numpy())


def _rows_to_keep(texts: list[pa.ChunkedArray]) -> Mask:
    filled: Mask = np.atleast_1d(np.any([_is_filled(text) for text in texts], axis=0))
    if len(texts) > 1:
        for last in np.flatnonzero(filled)[-1:]:
            filled[last] = (texts[0][last].as_py() or "").casefold().rstrip(":") not in _TOTALS
        return filled
    return np.logical_or.accumulate(filled) & np.logical_or.accumulate(filled[::-1])[::-1]


def _mark(text: pa.ChunkedArray) -> str | None:
    if mark := decimal_mark(_first_cells(text)):
        return mark
    marked = text.filter(pc.or_(pc.match_substring(text, "."), pc.match_substring(text, ",")))
    telling = marked.filter(pc.invert(pc.match_substring_regex(marked, _EITHER_WAY)))
    return decimal_mark(_first_cells(telling))


def _typed(name: str, text: pa.ChunkedArray, mark: str | None) -> "Floats | pd.Series[str]":
    if all(map(_is_readable, _first_cells(text))):
        column = NumberColumn(name, mark, advice="Write the numbers with a decimal point.")
        for chunk in text.chunks:
            column.add(chunk)
        values = column.values()
        rest = text.take(np.flatnonzero(np.isnan(values))).drop_null().unique().to_pylist()
        if all(cell.casefold() in NO_VALUE for cell in rest):
            return values
    return pd.Series(text.to_pandas(), dtype="str")


def _is_readable(cell: str) -> bool:
    plain = unicodedata.normalize("NFKC", cell).strip("()-\u2212")
    return looks_numeric(plain) or cell.casefold() in NO_VALUE
