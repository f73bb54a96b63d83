"""A fitted table model with what it was fitted on: its file, and its use on another table."""

from pathlib import Path

import msgspec
import numpy as np
import pandas as pd

from ground.files.account import blaming, counted, listed
from ground.files.columns import numbers
from ground.files.limits import WHOLE_BYTES
from ground.files.output import replacing
from ground.regression.inputs import Inputs
from plumegrid.arrays import Floats
from plumegrid.errors import PlumegridError
from plumegrid.regression import Regression

VERSION = 1
_MARGIN = 0.1
"""Of an input's range. A row further out than this is counted as an extrapolation."""


class _Versioned(msgspec.Struct, frozen=True):
    table_version: int


class TableModel(_Versioned, frozen=True):
    name: str
    target: str
    headers: tuple[str, ...]
    """All of the file that it was fitted on."""
    ranges: dict[str, tuple[float, float]]
    regression: Regression

    def __post_init__(self) -> None:
        if not set(self.ranges) == set(self.regression.inputs) <= set(self.headers):
            raise ValueError("its columns do not match its inputs")

    @classmethod
    def of(
        cls, name: str, regression: Regression, inputs: Inputs, frame: pd.DataFrame
    ) -> "TableModel":
        ranges = {key: (float(x.min()), float(x.max())) for key, x in inputs.table.columns.items()}
        return cls(VERSION, name, inputs.target, tuple(frame.columns), ranges, regression)

    @classmethod
    def load(cls, path: Path) -> "TableModel":
        with blaming(path):
            try:
                if path.stat().st_size > WHOLE_BYTES:
                    raise ValueError("it is far too large")
                text = path.read_text(encoding="utf-8-sig")
                if msgspec.json.decode(text, type=_Versioned).table_version != VERSION:
                    raise PlumegridError("This model is from another version. Fit it again.")
                return msgspec.json.decode(text, type=cls)
            except (ValueError, RecursionError) as error:
                raise PlumegridError(
                    f"This is not a model from `fit table --save`, or it is damaged: {error}"
                ) from None

    def save(self, path: Path) -> None:
        with replacing(path) as draft:
            draft.write_bytes(msgspec.json.encode(self))

    def remarks(self, columns: dict[str, Floats]) -> list[str]:
        """On the rows that it cannot predict, or has seen nothing like."""
        remarks = []
        if gaps := int((~np.isfinite(list(columns.values()))).any(axis=0).sum()):
            remarks.append(f"Left empty for a missing input: {counted(gaps, 'row')}.")
        beyond = {
            name: np.abs(columns[name] - (low + high) / 2) > (0.5 + _MARGIN) * (high - low)
            for name, (low, high) in self.ranges.items()
        }
        if far := int(np.any(list(beyond.values()), axis=0).sum()):
            names = listed(name for name, rows in beyond.items() if rows.any())
            remarks.append(f"Beyond the fitted range of {names}: {counted(far, 'row')}.")
        return remarks


def matching_columns(
    frame: pd.DataFrame, path: Path, headers: tuple[str, ...], target: str, wanted: tuple[str, ...]
) -> dict[str, Floats]:
    """Another file's columns for these inputs, in any order or case, with or without the target."""
    found = {header: header for header in frame.columns}
    if _are_places(headers) and _are_places(tuple(found)) and len(found) != len(headers):
        if len(found) != len(headers) - 1:
            raise PlumegridError(
                f"{path} has no header and {counted(len(found), 'column')}. It needs the"
                f" {len(headers)} that the model was fitted on, or all but the target."
            )
        found = dict(zip([each for each in headers if each != target], found, strict=False))
    # A header of the fitted file never stands in for another: h and H are different heights.
    other_case = {header.casefold(): header for header in found if header not in headers}
    found = {name: found.get(name) or other_case.get(name.casefold(), "") for name in wanted}
    if missing := [name for name in wanted if not found[name]]:
        raise PlumegridError(
            f"{path} lacks the model's input {listed(missing)}. Its columns are"
            f" {listed(frame.columns, limit=30)}. To fit without it, name the others with --inputs."
        )
    return {name: numbers(frame, found[name], path) for name in wanted}


def _are_places(headers: tuple[str, ...]) -> bool:
    return all(header.isdecimal() for header in headers)
