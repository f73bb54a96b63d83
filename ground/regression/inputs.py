"""Which of a file's columns and rows a regression learns from, with the reason for the rest."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ground.files.account import blaming, counted, listed
from ground.files.columns import header_of, numbers
from plumegrid.errors import PlumegridError
from training.regression.table import Table

_LABEL = re.compile(
    r"(.*[ _.])?id|fid|objectid|#|no\.|nr\.?|row|index|name|unnamed: \d+"
    r"|(point|pt|station|site|sample)[ _.]?(id|no\.?|nr|number|name)?",
    re.IGNORECASE,
)
"""Not a bare "no", which is a gas."""


@dataclass(frozen=True)
class Inputs:
    table: Table
    target: str
    remarks: list[str]

    @classmethod
    def of(cls, frame: pd.DataFrame, path: Path, target: str, named: Sequence[str]) -> "Inputs":
        """The named columns, or else every one that holds measurements."""
        target = header_of(frame, target, path)
        y = numbers(frame, target, path)
        if named:
            others, reasons = [header_of(frame, name, path) for name in named], {}
            if target in others:
                raise PlumegridError(f"{target!r} is the target, so it cannot be an input too.")
        else:
            others = [header for header in frame.columns if header != target]
            known = frame[np.isfinite(y)]
            reasons = {name: why for name in others if (why := _unfit(known[name]))}
        columns = {name: numbers(frame, name, path) for name in others if name not in reasons}
        with blaming(path):
            if not np.isfinite(y).any():
                raise PlumegridError(f"The column {target!r} is empty.")
            if not columns:
                raise PlumegridError(f"It has no column of numbers to predict {target!r} from.")
            table = Table.of(columns, y)
        spare = [name for name in columns if name not in table.names]
        reasons |= dict.fromkeys(spare, "constant, or given by other columns")
        remarks = [
            f"Left out as {why}: {listed(name for name in reasons if reasons[name] == why)}."
            for why in dict.fromkeys(reasons.values())
        ]
        if dropped := len(frame) - len(table):
            remarks.append(f"Left out for a missing value: {counted(dropped, 'row')}.")
        return cls(table, target, remarks)


def _unfit(column: "pd.Series[float]") -> str | None:
    filled = column.dropna()
    if 2 * len(filled) < len(column):
        return "mostly empty"
    if pd.api.types.is_numeric_dtype(column):
        return "a label" if _LABEL.fullmatch(str(column.name)) and not (filled % 1).any() else None
    if _LABEL.fullmatch(str(column.name)):
        return "a label"
    # Numbers with a slip among them are refused, by the cell, and never dropped in silence.
    numeric = pd.to_numeric(filled.astype(str).str.replace(",", "."), errors="coerce").notna()
    return None if numeric.mean() > 0.8 else "text"
