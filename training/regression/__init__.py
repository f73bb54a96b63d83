"""Regression on a table. A model is a function `(table, seed, workers)`, and a line here."""

from collections.abc import Mapping
from pkgutil import resolve_name

from plumegrid.arrays import Floats
from plumegrid.errors import PlumegridError
from plumegrid.regression import Regression
from training.regression.table import Table
from training.workers import SERIAL, Workers

MODELS = {
    "linear": "polynomial:linear",
    "quadratic": "polynomial:quadratic",
    "ridge": "shrinkage:ridge",
    "sparse": "shrinkage:sparse",
    "collocation": "collocation:collocation",
    "gsa-bp": "network:gsa_bp",
    "gsa-bp-paper": "network:as_published",
    "bp": "network:plain_bp",
    "genetic": "genetic:genetic",
    "genetic-paper": "genetic:as_published",
}
"""Each is imported only when it is fitted."""


def fit(
    name: str,
    columns: Mapping[str, Floats],
    target: Floats,
    seed: int = 0,
    workers: Workers = SERIAL,
) -> Regression:
    """Rows with a NaN are left out, and so are columns that are constant or repeat others."""
    return fit_table(name, Table.of(columns, target), seed, workers)


def fit_table(name: str, table: Table, seed: int = 0, workers: Workers = SERIAL) -> Regression:
    if name not in MODELS:
        raise PlumegridError(f"There is no model {name!r}. Choose from {', '.join(MODELS)}.")
    model: Regression = resolve_name(f"{__name__}.{MODELS[name]}")(table, seed, workers)
    return model
