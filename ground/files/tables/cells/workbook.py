"""The cells of an xlsx, xls or ods file."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook

from ground.files import limits
from plumegrid.errors import PlumegridError

_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def is_workbook(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) in _MAGIC


def worksheets(path: Path) -> Iterator[tuple[str, Sequence[Sequence[object]]]]:
    limits.check_size(path.stat().st_size, limits.WHOLE_BYTES)
    try:
        with path.open("rb") as file:
            workbook = CalamineWorkbook.from_filelike(file)
        for name in workbook.sheet_names:
            yield name, workbook.get_sheet_by_name(name, load_merged_cells=False).to_python()
    except CalamineError as error:
        raise PlumegridError(
            f"It is a damaged workbook, or an archive that must be unpacked first ({error})."
        ) from None
