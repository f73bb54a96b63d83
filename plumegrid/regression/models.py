"""Fitted regressions. They are numbers alone, checked as they load, and numpy applies them."""

from collections.abc import Mapping
from functools import cached_property
from typing import Literal

import numpy as np
from msgspec import Struct

from plumegrid.arrays import Floats
from plumegrid.regression.expression import Sum, columns_used, evaluate, written

Vector = tuple[float, ...]
Covariance = Literal["Matern 3/2", "Matern 5/2", "Gaussian"]
_BATCH_ROWS = 2048


class _Model(Struct, frozen=True, dict=True, tag_field="kind", tag=str.lower):
    inputs: tuple[str, ...]

    def predict(self, columns: Mapping[str, Floats | float]) -> Floats:
        """In the columns' shape, and NaN where an input is not a finite number."""
        given = [columns[name] for name in self.inputs]
        try:
            x = np.array(given, float)
        except ValueError:
            x = np.array(np.broadcast_arrays(*given), float)
        shape, x = x.shape[1:], x.reshape(len(given), -1)
        with np.errstate(all="ignore"):
            if x.shape[1] == 1:
                return np.full(shape, self.at(x[:, 0]) if np.isfinite(x).all() else np.nan)
            values = np.empty(x.shape[1])
            for start in range(0, len(values), _BATCH_ROWS):
                values[start : start + _BATCH_ROWS] = self.at(x[:, start : start + _BATCH_ROWS])
        return np.where(np.isfinite(x).all(axis=0), values, np.nan).reshape(shape)

    def at(self, x: Floats) -> Floats:
        """`x` has the inputs along its first axis: one row, or (inputs, rows)."""
        raise NotImplementedError

    def _check(self, fits: bool, *sums: Sum) -> None:
        known = set(range(len(self.inputs)))
        if not (fits and known and all(columns_used(terms) <= known for terms in sums)):
            raise ValueError("its parts do not fit its inputs")


class Guard(Struct, frozen=True):
    """Keeps a formula near a plain line, whatever pole or logarithm a new row runs into."""

    line: Sum
    reach: float


class Formula(_Model, frozen=True):
    terms: Sum
    guard: Guard | None = None

    def __post_init__(self) -> None:
        self._check(True, self.terms, self.guard.line if self.guard else ())

    def at(self, x: Floats) -> Floats:
        value = evaluate(self.terms, x)
        if self.guard is None:
            return np.asarray(value)
        line, reach = evaluate(self.guard.line, x), self.guard.reach
        held = np.minimum(np.maximum(value, line - reach), line + reach)
        return np.asarray(np.where(np.isfinite(value), held, line))

    def describe(self) -> str:
        return written(self.terms, self.inputs)


class _Curved(_Model, frozen=True):
    """A trend, plus a weighted sum of bounded shapes on standardised inputs."""

    trend: Sum
    centre: Vector
    scale: Vector
    nodes: tuple[Vector, ...]
    """For each shape, one number for each input."""
    weights: Vector

    def __post_init__(self) -> None:
        widths = {len(row) for row in (self.inputs, self.centre, self.scale, *self.nodes)}
        fits = len(widths) == 1 and len(self.nodes) == len(self.weights) > 0 and all(self.scale)
        self._check(fits, self.trend)

    @cached_property
    def _arrays(self) -> tuple[Floats, ...]:
        return tuple(map(np.array, (self.centre, self.scale, self.nodes, self.weights)))

    def at(self, x: Floats) -> Floats:
        centre, scale, nodes, weights = self._arrays
        shapes = self._shapes((x.T - centre) / scale, nodes)
        return np.asarray(shapes @ weights + evaluate(self.trend, x))

    def _shapes(self, z: Floats, nodes: Floats) -> Floats:
        raise NotImplementedError


class Network(_Curved, frozen=True):
    """One hidden layer of sigmoid units, whose input weights are the nodes."""

    thresholds: Vector

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check(len(self.thresholds) == len(self.nodes))

    def _shapes(self, z: Floats, nodes: Floats) -> Floats:
        return sigmoid(z @ nodes.T + self.thresholds)

    def describe(self) -> str:
        return f"{written(self.trend, self.inputs)} + a network of {len(self.nodes)} sigmoid units"


class Surface(_Curved, frozen=True):
    """Least-squares collocation: the nodes are known points, and the scale is their reach."""

    covariance: Covariance

    def _shapes(self, z: Floats, nodes: Floats) -> Floats:
        return correlation(self.covariance, squared_distances(z, nodes))

    def describe(self) -> str:
        signal = f"a {self.covariance} surface through {len(self.nodes)} points"
        return f"{written(self.trend, self.inputs)} + {signal}"


class Blend(_Model, frozen=True):
    members: "tuple[Regression, ...]"
    shares: Vector

    def __post_init__(self) -> None:
        alike = all(member.inputs == self.inputs for member in self.members)
        self._check(alike and len(self.members) == len(self.shares) > 0)

    def at(self, x: Floats) -> Floats:
        parts = [share * each.at(x) for share, each in zip(self.shares, self.members, strict=True)]
        return sum(parts[1:], parts[0])

    def describe(self) -> str:
        parts = zip(self.shares, self.members, strict=True)
        return "\n  + ".join(f"{share:.7g} * ({each.describe()})" for share, each in parts)


Regression = Formula | Network | Surface | Blend


def sigmoid(value: Floats) -> Floats:
    """Several times faster than SciPy's `expit`, and it cannot overflow either."""
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * value))


def squared_distances(z: Floats, nodes: Floats) -> Floats:
    squares = (z * z).sum(axis=-1)[..., None] + (nodes * nodes).sum(axis=-1) - 2 * z @ nodes.T
    return np.asarray(np.maximum(squares, 0))


def correlation(covariance: Covariance, squared_distance: Floats) -> Floats:
    """Rasmussen and Williams, Gaussian Processes for Machine Learning, 4.9 and 4.17."""
    if covariance == "Gaussian":
        return np.asarray(np.exp(-0.5 * squared_distance))
    r = np.sqrt((3 if covariance == "Matern 3/2" else 5) * squared_distance)
    return np.asarray((1 + r if covariance == "Matern 3/2" else 1 + r + r * r / 3) * np.exp(-r))
