"""The arithmetic from a sensor's raw values to a calibrated one."""

from collections.abc import Mapping

import numpy as np
from msgspec import Struct

from plumegrid.arrays import Floats
from plumegrid.regression import Regression

_DENSITY_RATIO = 1.65
"""Of urban particles to water, as in Crilley et al. 2018, doi:10.5194/amt-11-709-2018."""
_WETTEST_PERCENT = 95.0
"""Growth has no bound at saturation, where hygrometers are also least sure."""


class Term(Struct, frozen=True, omit_defaults=True):
    """`(column - minus) * times`, less the water that particles of this `kappa` take up."""

    column: str
    minus: str = ""
    times: str = ""
    kappa: float = 0.0

    @property
    def needs(self) -> set[str]:
        return {self.column, self.minus, self.times, "humidity" if self.kappa else ""} - {""}

    def of(self, columns: Mapping[str, Floats]) -> Floats:
        value = columns[self.column]
        if self.minus:
            value = value - columns[self.minus]
        if self.times:
            value = value * columns[self.times]
        if self.kappa:
            humidity = np.clip(columns["humidity"], 0, _WETTEST_PERCENT)
            value = value / (1 + self.kappa / _DENSITY_RATIO * humidity / (100 - humidity))
        return value

    def __str__(self) -> str:
        text = f"({self.column} - {self.minus})" if self.minus else self.column
        text += f" * {self.times}" if self.times else ""
        growth = f"1 + {self.kappa / _DENSITY_RATIO:.4g} * humidity / (100 - humidity)"
        return f"{text} / ({growth})" if self.kappa else text


class Curve(Struct, frozen=True):
    """A learnt function of a correction's terms, and the span of each that it was shown."""

    regression: Regression
    spans: tuple[tuple[float, float], ...]


class Correction(Struct, frozen=True):
    """A weighted sum of terms. A curve replaces the sum, which carries it on beyond its spans.

    So a plume higher than any that the curve was shown is neither flattened nor blown up.
    """

    kind: str
    terms: tuple[Term, ...]
    weights: tuple[float, ...]
    intercept: float
    curve: Curve | None = None

    def __post_init__(self) -> None:
        spans = self.curve.spans if self.curve else self.terms
        curved = set(self.curve.regression.inputs) if self.curve else set()
        fits = len(self.terms) == len(self.weights) == len(spans) > 0
        if not (fits and curved <= set(map(str, self.terms))):
            raise ValueError("its weights or its curve do not fit its terms")

    @property
    def needs(self) -> set[str]:
        return {name for term in self.terms for name in term.needs}

    def of(self, columns: Mapping[str, Floats]) -> Floats:
        values = [term.of(columns) for term in self.terms]
        if self.curve is None:
            return self._sum(values)
        held = [np.clip(each, *span) for each, span in zip(values, self.curve.spans, strict=True)]
        curved = self.curve.regression.predict(dict(zip(map(str, self.terms), held, strict=True)))
        return curved + (self._sum(values) - self._sum(held))

    def describe(self) -> str:
        if self.curve:
            return self.curve.regression.describe()
        parts = (
            f"{'-' if weight < 0 else '+'} {abs(weight):.5g} * {term}"
            for weight, term in zip(self.weights, self.terms, strict=True)
        )
        return " ".join([f"{self.intercept:.5g}", *parts])

    def _sum(self, values: list[Floats]) -> Floats:
        parts = (weight * each for weight, each in zip(self.weights, values, strict=True))
        return sum(parts, np.full(len(values[0]), self.intercept))
