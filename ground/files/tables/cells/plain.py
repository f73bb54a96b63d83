"""Finding a table by its shape alone, where its headers may mean anything or be absent."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import pyarrow as pa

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
from ground.files.tables.cells.numbers import NO_VALUE, looks_numeric
from ground.files.tables.cells.sheet import HEAD_ROWS, whole_sheets
from ground.files.tables.cells.text import check_length, text_blocks
from plumegrid.errors import PlumegridError

_NO_TABLE = "It holds no table of numbers."
_UNCUT = "\x1f"
"""The separator of a file with one column."""
_NOT_AN_ERROR_CELL = r"(?!N/A|DIV/0!|VALUE!|NUM!|REF!|NAME\?)"
_COMMENT = re.compile(rf"^[ \t]*(?:#{_NOT_AN_ERROR_CELL}|%(?![,;\t])|```).*\n?", re.MULTILINE)
_REMARK = re.compile(rf"[ \t]#{_NOT_AN_ERROR_CELL}.*")
_ATTRIBUTE = re.compile(r"""(?im)^\s*@attribute\s+(?:'(.*?)'|"(.*?)"|(\S+))""")
_ARFF_DATA = re.compile(r"(?im)^[ \t]*@data\b.*\n?")
_VALUE = re.compile(r"[-+(.,\u2212]{0,2}\d")
_STRAY_NUMBER = re.compile(r"(?<!\w)(?<!PM )(?<!pm )-?\d+[.,]\d+$|[<>~] ?\d")
_UNIT = re.compile(r"(?i)[(\[].*[)\]]|.*[/%°].*|[mnuµck]?[smv]|pp[mb]|deg\w*|h?pa|units?|[-1]?")


@dataclass(frozen=True)
class Plain:
    headers: list[str]
    """Empty where a column has none."""
    batches: Iterator[Batch]
    separator: str = ""


@dataclass(frozen=True)
class _Shape:
    headers: list[str]
    first_row: int
    filled_width: int
    """Up to the last column of values."""

    @property
    def extent(self) -> Extent:
        return Extent(self.first_row, len(self.headers), range(len(self.headers)))


def plain_table(path: Path, known_rows: int | None = None) -> Plain:
    """Of a workbook, the first sheet with numbers. Rows after `known_rows` do not shape it."""
    if (sheets := whole_sheets(path)) is None:
        return _text_table(path, known_rows)
    for sheet in sheets:
        if sum(any(map(looks_numeric, row)) for row in sheet.head) > 1:
            shape = _shape(sheet.head[:known_rows])
            return Plain(shape.headers, sheet.batches(shape.extent, Account()))
    raise PlumegridError(_NO_TABLE)


def _text_table(path: Path, known_rows: int | None) -> Plain:
    blocks = map(_with_newlines, text_blocks(path))
    start = next(blocks)
    if (data := _ARFF_DATA.search(start)) and (declared := _ATTRIBUTE.findall(start)):
        shape = _Shape(["".join(name) for name in declared], 0, 0)
        body = (each.replace("'", '"') for each in chain([start[data.end() :]], blocks))
        return Plain(shape.headers, _batches(body, ",", shape), ",")
    start = _with_header_uncommented(start)
    separator = _separator("\n".join(_COMMENT.sub("", start).split("\n")[:known_rows]))
    start = _tidy(start, separator)
    rows = list(islice(first_rows(start, separator), HEAD_ROWS))
    shape = _shape([row for row, _ in rows[:known_rows]], separator)
    check_length(path, len(shape.headers))
    offset = rows[shape.first_row - 1][1] if shape.first_row else 0
    batches = _batches(chain([start[offset:]], blocks), separator, shape)
    return Plain(shape.headers, batches, separator)


def _with_newlines(text: str) -> str:
    """Python's csv module, used carelessly on Windows, ends a line with two returns."""
    for end in ("\r\r\n", "\r\n", "\r") if "\r" in text else ():
        text = text.replace(end, "\n")
    return text


def _with_header_uncommented(text: str) -> str:
    """`numpy.savetxt` writes the header as a comment, with a name for each number below it."""
    end = 0
    while comment := _COMMENT.match(text, end):
        start, end = comment.span()
    if not end:
        return text
    names, below = text[start:end].strip("#% \t\n"), text[end:].partition("\n")[0]
    for separator in ("\t", ";", ",", None):
        words, cells = names.split(separator), below.split(separator)
        is_data = any(looks_numeric(cell.strip()) for cell in cells)
        if is_data and len(words) == len(cells) > 1 and not any(map(_VALUE.match, words[1:])):
            return f"{names}\n{text[end:]}"
    return text


def _tidy(text: str, separator: str) -> str:
    if "#" in text or "%" in text or "`" in text:
        text = _COMMENT.sub("", text)
        text = _REMARK.sub("", text) if separator in (" ", _UNCUT) else text
    return text.replace("\t", " ") if separator == " " else text


def _head(text: str, separator: str) -> Cells:
    rows = (row for row, _ in first_rows(_tidy(text, separator), separator) if any(row))
    return [[*filter(None, row)] if separator == " " else row for row in islice(rows, HEAD_ROWS)]


def _separator(text: str) -> str:
    """The one that leaves the most rows of one width, and the most cells as numbers."""
    heads = {each: _head(text, each) for each in "\t;|, " if each in text}
    heads = {each: head for each, head in heads.items() if _usual_width(head) > 1}
    if not heads:
        return _UNCUT
    separator = max(heads, key=lambda each: _neatness(heads[each]))
    lines = [row[0] for row in _head(text, _UNCUT)]
    top = next((at for at, line in enumerate(lines) if _VALUE.match(line)), len(lines))
    values = [line for line in lines[top:] if line.casefold() not in NO_VALUE]
    if not values or not all(map(looks_numeric, values)):
        return separator
    # Lines such as 12,5 are one number or two. A header says which.
    if top:
        return separator if len(heads[separator][top - 1]) > 1 else _UNCUT
    if separator != ",":
        return separator
    if any(re.search(r"^[^,]*$|,0\d|,\d+[eE]", line) for line in values):
        return _UNCUT
    raise PlumegridError(
        f"A line such as {values[0]!r} may be one number with a decimal comma, or two numbers."
        " Add a first line that names the column, or the columns."
    )


def _neatness(head: Cells) -> float:
    width = _usual_width(head)
    cells = [cell for row in head[-50:] if len(row) == width for cell in row if cell]
    regular = sum(len(row) == width for row in head) / len(head)
    # A cell that holds another separator between numbers was cut in the wrong places.
    uncut = sum(bool(re.search(r"[;|\t]|\d,.*,|\d\.\d+[ ,]+-?\d|\d,$", cell)) for cell in cells)
    return round(regular, 1) + (sum(map(looks_numeric, cells)) / 2 - uncut) / max(len(cells), 1)


def _usual_width(head: Cells) -> int:
    """Of the rows with values, if there are any. A tie goes to the rows further down."""
    rows = [row for row in head if any(map(_VALUE.match, row))] or [row for row in head if any(row)]
    return Counter(map(len, rows[::-1])).most_common(1)[0][0] if rows else 0


def _shape(head: Cells, separator: str = "") -> _Shape:
    """The header is the fullest row of words above the first row of values."""
    head = [[*filter(None, row)] for row in head] if separator == " " else head
    width = _usual_width(head)
    limits.check_shape(0, width)
    valued = _columns_of_values([row for row in head if any(row) and len(row) == width])
    if not valued:
        raise PlumegridError(_NO_TABLE)

    top = next((at for at, row in enumerate(head) if _is_data(row, valued)), len(head))
    widths = {len(row) for row in head[top:]} | {width}
    named = [
        at
        for at, row in enumerate(head[:top])
        if _may_name(row, valued) and (separator != " " or len(row) in widths)
    ]
    if not named:
        above = head[top - 1] if 0 < top < len(head) else []
        if separator == "," and len(above) > 1 and all(map(_is_word, above)):
            raise _misfit(head[top], len(above))
        return _Shape([""] * width, _first_value_row(head, 0, valued), valued[-1] + 1)
    header = max(named, key=lambda at: (*_fullness(head[at]), at))
    headers = head[header] + [""] * (width - len(head[header]))
    limits.check_shape(0, len(headers))
    return _Shape(headers, _first_value_row(head, header + 1, valued), valued[-1] + 1)


def _is_data(row: list[str], valued: list[int]) -> bool:
    cells = [row[at] for at in valued] if len(row) > valued[-1] else []
    return any(map(_VALUE.match, cells)) and not any(map(_is_word, cells))


def _may_name(row: list[str], valued: list[int]) -> bool:
    """Headers may be numbers, as of stations, but not that of the first column of values."""
    is_full = len(row) > valued[-1] and 2 * sum(map(bool, row)) >= len(valued)
    return is_full and not _VALUE.match(row[valued[0]]) and any(map(_is_word, row))


def _fullness(row: list[str]) -> tuple[bool, int]:
    names = [cell for cell in row if _is_word(cell) and not _STRAY_NUMBER.search(cell)]
    return not all(map(_UNIT.fullmatch, row)), len(names)


def _is_word(cell: str) -> bool:
    return cell.casefold() not in NO_VALUE and not _VALUE.match(cell)


def _columns_of_values(rows: Cells) -> list[int]:
    """Those whose last cells mostly start with a digit: numbers, dates and times."""
    columns = (
        [cell for cell in column if cell.casefold() not in NO_VALUE][-50:]
        for column in zip(*rows, strict=True)
    )
    return [
        at
        for at, cells in enumerate(columns)
        if 2 * sum(bool(_VALUE.match(cell)) for cell in cells) >= len(cells) > 0
        and any(map(_VALUE.match, cells[-3:]))
    ]


def _first_value_row(head: Cells, start: int, valued: list[int]) -> int:
    """Past empty rows, titles and a row of units. A row of missing values is data."""
    for at, row in enumerate(head[start:], start):
        cells = [row[column] for column in valued if column < len(row)]
        has_value = any(_VALUE.match(cell) or _STRAY_NUMBER.search(cell) for cell in cells)
        is_units = any(map(_is_word, cells)) or (start and set(row) - {""} == {"-"})
        is_title = not start and len(cells) < len(valued)
        if row and not is_title and (has_value or not is_units) and (any(cells) or len(row) == 1):
            return at
    return len(head)


def _batches(blocks: Iterator[str], separator: str, shape: _Shape) -> Iterator[Batch]:
    """Every row is kept or refused: one that went missing would shift all results after it."""
    extent = shape.extent
    texts = (_tidy(block, separator) for block in blocks)
    if separator == _UNCUT or extent.width == 1:
        yield from map(_one_column, texts)
        return
    for text, regular in regular_batches(texts, separator, extent.width, extent):
        yield regular or _irregular_batch(text, separator, shape)


def _one_column(text: str) -> Batch:
    lines = [line.strip() for line in text.removesuffix("\n").split("\n")] if text else []
    return {0: pa.array([line.strip('"') or "NA" if line else None for line in lines], pa.string())}


def _irregular_batch(text: str, separator: str, shape: _Shape) -> Batch:
    rows, width = split_rows(text, separator), shape.extent.width
    for row in rows:
        if separator == " " and len([*filter(None, row)]) < shape.filled_width:
            raise _misfit(row, width)
        if separator != " " and "".join(row[width:]).strip():
            raise _misfit(row, width)
    return as_batch(rows, shape.extent)


def _misfit(row: list[str], width: int) -> PlumegridError:
    return PlumegridError(
        f"The row {listed(row)} does not have the table's {width} fields. Give every row a field"
        " for each column, and if numbers have decimal commas, separate the fields with semicolons."
    )
