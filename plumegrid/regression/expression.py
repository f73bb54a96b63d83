"""A formula as data: a sum of weighted products, which can be worked out and written down."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any, Literal

import numpy as np
from msgspec import Struct

Function = Literal["sin", "cos", "ln", "sqrt", ""]
"""The empty name is plain brackets."""
_FUNCTIONS: dict[Function, np.ufunc] = {
    "sin": np.sin,
    "cos": np.cos,
    "ln": np.log,
    "sqrt": np.sqrt,
    "": np.positive,
}


class Column(Struct, frozen=True, tag="column", omit_defaults=True):
    index: int
    origin: float = 0.0
    """Taken off first, so that a large offset such as a northing's costs no precision."""


class Call(Struct, frozen=True, tag="call"):
    function: Function
    argument: "Sum"


Factor = Column | Call


class Term(Struct, frozen=True, omit_defaults=True):
    weight: float
    factors: tuple[Factor, ...] = ()
    divisors: tuple[Factor, ...] = ()


Sum = tuple[Term, ...]


def evaluate(terms: Sum, columns: Any) -> Any:
    """`columns[index]` is an array, or for one row a numpy scalar, which is far quicker."""
    total: Any = np.float64(0)
    for term in terms:
        value = term.weight
        for factor in term.factors:
            value = value * _value(factor, columns)
        for factor in term.divisors:
            value = value / _value(factor, columns)
        total = total + value
    return total


def _value(factor: Factor, columns: Any) -> Any:
    if isinstance(factor, Column):
        return columns[factor.index] - factor.origin
    return _FUNCTIONS[factor.function](evaluate(factor.argument, columns))


def columns_used(terms: Sum) -> set[int]:
    used: set[int] = set()
    for term in terms:
        for factor in term.factors + term.divisors:
            used |= {factor.index} if isinstance(factor, Column) else columns_used(factor.argument)
    return used


def written(terms: Sum, names: Sequence[str]) -> str:
    """A name that is not one word stands in square brackets."""
    text = " ".join(f"{'-' if term.weight < 0 else '+'} {_term(term, names)}" for term in terms)
    return f"-{text[2:]}" if text.startswith("-") else text[2:] or "0"


def _term(term: Term, names: Sequence[str]) -> str:
    size = abs(term.weight)
    weight = [] if size == 1 and term.factors else [f"{size:.{7 if size < 1000 else 12}g}"]
    return " / ".join(
        [" * ".join(weight + _powers(term.factors, names)), *_powers(term.divisors, names)]
    )


def _powers(factors: tuple[Factor, ...], names: Sequence[str]) -> list[str]:
    counts = [(factor, len(list(same))) for factor, same in groupby(factors)]
    return [_factor(factor, names) + (f"^{n}" if n > 1 else "") for factor, n in counts]


def _factor(factor: Factor, names: Sequence[str]) -> str:
    if isinstance(factor, Call):
        return f"{factor.function}({written(factor.argument, names)})"
    name = names[factor.index] if names[factor.index].isidentifier() else f"[{names[factor.index]}]"
    if not factor.origin:
        return name
    return f"({name} {'-' if factor.origin > 0 else '+'} {abs(factor.origin):.15g})"
