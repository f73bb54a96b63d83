"""Least squares: the plain baselines, and the weights of any formula's terms."""

from collections.abc import Sequence
from itertools import combinations_with_replacement

import numpy as np

from plumegrid.arrays import Floats
from plumegrid.errors import PlumegridError
from plumegrid.regression.expression import Sum, Term, evaluate
from plumegrid.regression.models import Formula
from training.regression.table import Table
from training.workers import SERIAL, Workers

MOST_QUADRATIC_INPUTS = 20


def linear(table: Table, seed: int = 0, workers: Workers = SERIAL) -> Formula:
    return Formula(table.names, least_squares(monomials(table, 1), table))


def quadratic(table: Table, seed: int = 0, workers: Workers = SERIAL) -> Formula:
    if len(table.names) > MOST_QUADRATIC_INPUTS:
        raise PlumegridError(f"A quadratic takes at most {MOST_QUADRATIC_INPUTS} inputs.")
    return Formula(table.names, least_squares(monomials(table, 2), table))


def monomials(table: Table, degree: int) -> Sum:
    """Every product of one to `degree` inputs."""
    return tuple(
        Term(1.0, factors)
        for count in range(1, degree + 1)
        for factors in combinations_with_replacement(table.leaves, count)
    )


def term_values(terms: Sequence[Term], table: Table) -> Table:
    """The table whose inputs are these terms."""
    values = np.empty((len(table), len(terms)))
    for index, term in enumerate(terms):
        values[:, index] = evaluate((term,), table.x.T)
    return Table(("",) * len(terms), values, table.y)


def least_squares(terms: Sequence[Term], table: Table) -> Sum:
    """The terms with their best weights, and a constant."""
    design = term_values(terms, table)
    slopes = np.linalg.lstsq(design.z, table.y - table.y.mean(), rcond=1e-10)[0]
    return weighted(terms, design, slopes, float(table.y.mean()))


def weighted(terms: Sequence[Term], design: Table, slopes: Floats, level: float) -> Sum:
    """`level + design.z @ slopes`, in the users' units."""
    slopes = np.where(np.abs(design.z).any(axis=0), slopes / design.scale, 0)
    scaled = [
        Term(term.weight * slope, term.factors, term.divisors)
        for term, slope in zip(terms, slopes.tolist(), strict=True)
        if slope
    ]
    return (*scaled, Term(level - float(design.centre @ slopes)))
