"""Local heights from ellipsoidal ones, through a surface fitted to control points.

The anomaly is h - H, ellipsoidal less local, as a geoid height is. So H = h - anomaly.
"""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import shapely
from cyclopts import Parameter

from ground.files.account import listed
from ground.files.columns import header_of, numbers
from plumegrid.arrays import Floats, Ints
from plumegrid.errors import PlumegridError
from plumegrid.regression import Regression
from training.regression.table import Table
from training.regression.validation import Folds

_FEWEST_POINTS = 5
_MOST_LEFT_OUT_SINGLY = 60
_UNIT = r"([ _]*[(\[]?(m|deg)[)\]]?)?"
_HEADERS = {
    "east": r"(?i:(local_|utm_)?(e|east|easting|x|lon|long|longitude))",
    "north": r"(?i:(local_|utm_)?(n|north|northing|y|lat|latitude))",
    "ellipsoidal": r"h|(?i:hae|h_ell|ellipsoid(al)?([ _]height)?)",
    "local": r"H|(?i:(orthometric|levell?ed|local)([ _]height)?)",
}


@Parameter(name="*", group="Columns, by header or number, where the headers do not say")
@dataclass(frozen=True)
class HeightColumns:
    east: str | None = None
    """Easting or longitude."""
    north: str | None = None
    """Northing or latitude."""
    ellipsoidal: str | None = None
    """The ellipsoidal height h, in metres."""
    local: str | None = None
    """The control points' local or levelled height H, in metres."""

    def header(self, role: str, frame: pd.DataFrame, path: Path) -> str:
        if named := getattr(self, role):
            header = header_of(frame, named, path)
            if {named, header} == {"h", "H"}:
                raise PlumegridError(f"{path} has no {role} height {named!r}, only {header!r}.")
            return header
        found = [each for each in frame.columns if re.fullmatch(f"({_HEADERS[role]}){_UNIT}", each)]
        if len(found) != 1:
            raise PlumegridError(
                f"{path}: say which column is which, with --{role}. Its columns are"
                f" {listed(frame.columns, limit=30)}."
            )
        return found[0]

    def read(self, frame: pd.DataFrame, path: Path, *roles: str) -> list[Floats]:
        headers = [self.header(role, frame, path) for role in roles]
        if len(set(headers)) < len(headers):
            raise PlumegridError(f"{path}: one column is given two meanings: {listed(headers)}.")
        return [numbers(frame, header, path) for header in headers]


@dataclass(frozen=True)
class Control:
    table: Table
    """The anomaly in metres, by position."""
    rows: Ints
    """Where each point stands in the file, from 1."""
    hull: shapely.Geometry
    spans_antimeridian: bool

    @classmethod
    def of(cls, frame: pd.DataFrame, path: Path, columns: HeightColumns) -> "Control":
        """A point given twice counts once, or it would vouch for itself when left out."""
        east, north, ellipsoidal_m, local_m = columns.read(frame, path, *_HEADERS)
        known = east[np.isfinite(east)]
        spans = bool((np.abs(np.abs(known) - 175) <= 5).all() and len(set(np.sign(known))) > 1)
        east = east % 360 if spans else east
        cells = np.column_stack([east, north, ellipsoidal_m - local_m])
        complete = np.flatnonzero(np.isfinite(cells).all(axis=1))
        rows = complete[np.unique(cells[complete], axis=0, return_index=True)[1]]
        if len(rows) < _FEWEST_POINTS:
            raise PlumegridError(
                f"{path} needs {_FEWEST_POINTS} different points with a position and both heights,"
                f" and has {len(rows)}."
            )
        # Shuffled, so that points along a road are not taken for a series in time.
        rows = np.random.default_rng(0).permutation(rows)
        table = Table.of({"east": east[rows], "north": north[rows]}, cells[rows, 2])
        return cls(table, rows + 1, shapely.MultiPoint(cells[rows, :2]).convex_hull, spans)

    def folds(self, seed: int) -> Folds:
        few = len(self.table) <= _MOST_LEFT_OUT_SINGLY
        return Folds.each_row(self.table) if few else Folds.of(self.table, seed)

    def level(
        self, surface: Regression, east: Floats, north: Floats, ellipsoidal_m: Floats
    ) -> dict[str, Floats]:
        """Further out than the control area is wide, no surface says anything, and H is NaN."""
        east = east % 360 if self.spans_antimeridian else east
        placed = np.isfinite(east) & np.isfinite(north)
        away = np.full(len(east), np.nan)
        away[placed] = shapely.distance(self.hull, shapely.points(east[placed], north[placed]))
        width = 2 * shapely.minimum_bounding_radius(self.hull)
        anomaly_m = np.where(away <= width, surface.predict({"east": east, "north": north}), np.nan)
        return {
            "anomaly_m": anomaly_m.round(4),
            "local_height_m": (ellipsoidal_m - anomaly_m).round(4),
            "outside_control": np.where(placed, away > 1e-9 * width, np.nan),
        }
