"""A file as rows of text: delimited text, a workbook, or JSON records."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from ground.files import limits
from ground.files.account import Account, listed
from ground.files.tables.cells.delimited import (
    Batch,
    Cells,
    Extent,
    as_batch,
    first_rows,
    regular_batches,
    split_rows,
)
from ground.files.tables.cells.text import check_length, decoded, text_blocks
from ground.files.tables.cells.workbook import is_workbook, worksheets
from plumegrid.errors import PlumegridError

HEAD_ROWS = 300

_BATCH_ROWS = 100_000


@dataclass(frozen=True)
class Sheet:
    head: Cells
    """The first rows, from which the layout is worked out."""
    batches: Callable[[Extent, Account], Iterator[Batch]]
    name: str = ""
    """A workbook's name for it."""


def sheets_of(path: Path) -> Iterator[Sheet]:
    """The ways to see a file as a table: a workbook's sheets, or text cut at each separator."""
    if (sheets := whole_sheets(path)) is not None:
        return sheets
    start = next(text_blocks(path))
    return (_delimited(path, start, separator) for separator in ",;\t| " if separator in start)


def whole_sheets(path: Path) -> Iterator[Sheet] | None:
    """Those of a workbook or a JSON file, and None for other text."""
    if is_workbook(path):
        return (_in_memory(cells, name) for name, cells in worksheets(path))
    is_json = path.name.lower().removesuffix(".gz").endswith((".json", ".jsonl"))
    if is_json or re.match(r'\s*\[?\s*\{\s*"', next(decoded(path, limits.TEXT_BYTES), "")):
        return iter([_records(path)])
    return None


def _delimited(path: Path, start: str, separator: str) -> Sheet:
    rows = list(islice(first_rows(start, separator), HEAD_ROWS))
    head, starts = [row for row, _ in rows], [0, *(end for _, end in rows)]

    def batches(extent: Extent, account: Account) -> Iterator[Batch]:
        below = head[extent.first_row : extent.first_row + 1]
        width = max([extent.width, *(map(len, below) if separator != " " else ())])
        check_length(path, len(extent.wanted))
        blocks = text_blocks(path)
        texts = chain([next(blocks)[starts[extent.first_row] :]], blocks)
        for text, regular in regular_batches(texts, separator, width, extent):
            yield regular or _irregular_batch(text, separator, extent, account)

    return Sheet(head, batches)


def _irregular_batch(text: str, separator: str, extent: Extent, account: Account) -> Batch:
    """Rows of any length. Short ones are a writer's habit if common, and damage if rare."""
    rows = [row for row in split_rows(text, separator) if not row[0].startswith("#")]
    shifted = [row for row in rows if "".join(row[extent.width :]).strip()]
    if 2 * len(shifted) > len(rows):
        raise PlumegridError(
            f"Its rows have more fields than its header, as in {listed(shifted[0])}. Name every"
            " column, and if numbers have decimal commas, separate the fields with semicolons."
        )
    short = sum(len(row) < extent.width for row in rows)
    least = 0 if short > max(2, len(rows) / 20) or short == len(rows) > 1 else extent.width
    kept = [row for row in rows if len(row) >= least and not "".join(row[extent.width :]).strip()]
    account.set_aside["with too many or too few fields"] += len(rows) - len(kept)
    return as_batch(kept, extent)


def _in_memory(cells: Sequence[Sequence[object]], name: str = "") -> Sheet:
    def batches(extent: Extent, account: Account) -> Iterator[Batch]:
        for start in range(extent.first_row, len(cells), _BATCH_ROWS):
            yield as_batch(_as_text(cells[start : start + _BATCH_ROWS]), extent)

    return Sheet(_as_text(cells[:HEAD_ROWS]), batches, name)


def _as_text(cells: Sequence[Sequence[object]]) -> Cells:
    def text(cell: object) -> str:
        if isinstance(cell, float):
            return repr(cell).removesuffix(".0")
        return "" if cell is None else str(cell).strip()

    return [[text(cell) for cell in row] for row in cells]


def _records(path: Path) -> Sheet:
    """A JSON list of flat objects, or one object on each line."""
    text = "".join(decoded(path, limits.WHOLE_BYTES))
    try:
        is_list = text.lstrip().startswith("[")
        records = json.loads(text if is_list else "[" + re.sub(r"}\s*\n\s*{", "},{", text) + "]")
        names = list({name: None for record in records for name in record})
        limits.check_shape(len(records), len(names), limits.WHOLE_CELLS)
        return _in_memory([names, *([record.get(name) for name in names] for record in records)])
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise PlumegridError(f"It is not a JSON list of records ({error}).") from None
