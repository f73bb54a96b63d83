import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from plumegrid.regression.expression import Column, Term, evaluate, written
from training.regression.genetic import algebra, genetic
from training.regression.genetic.evolution import Settings, evolve
from training.regression.table import Table, rms
from training.workers import Workers

X = np.random.default_rng(0).uniform(0.5, 2, (2, 60))
A, B = LEAVES = [(Term(1.0, (Column(index),)),) for index in range(2)]
OPERATIONS = [
    (algebra.add, np.add),
    (algebra.subtract, np.subtract),
    (algebra.multiply, np.multiply),
    (algebra.divide, np.divide),
    (lambda left, _: algebra.call("sin", left), lambda left, _: np.sin(left)),
]


@st.composite
def joined(draw, parts):
    """A formula, with the values that it had before any simplifying."""
    (simplified, plain), left, right = draw(st.sampled_from(OPERATIONS)), draw(parts), draw(parts)
    assume(plain is not np.divide or np.abs(right[1]).min() > 1e-3)
    return simplified(left[0], right[0]), plain(left[1], right[1])


@given(st.recursive(st.sampled_from([(A, X[0]), (B, X[1]), ((Term(-2.0),), -2.0)]), joined))
def test_simplifying_keeps_a_formulas_value(formula):
    terms, values = formula
    np.testing.assert_allclose(evaluate(terms, X), values, rtol=1e-6, atol=1e-6)


def test_like_terms_merge_and_factors_cancel():
    cancelled = algebra.divide(algebra.multiply(A, B), B)
    terms = algebra.subtract(algebra.add(algebra.add(B, cancelled), A), B)
    assert written(terms, "ab") == "2 * a"


def test_the_papers_settings_find_a_formula_with_no_constant_or_scaling():
    small = Settings(population=300, generations=15)
    (exact,) = evolve(X.T, X[0] / X[1] - X[0], LEAVES, small, seed=1)
    assert evaluate(exact, X) == pytest.approx(X[0] / X[1] - X[0])
    (scaled,) = evolve(X.T, 0.37 * X[0] + 900, LEAVES, Settings(50, 3), seed=1)
    assert rms(evaluate(scaled, X) - 0.37 * X[0] - 900) > 1


@pytest.fixture(scope="module")
def sensor():
    columns = {"raw_mv": 400 * X[0], "rh": 40 * X[1]}
    return Table.of(columns, 0.002 * columns["raw_mv"] * columns["rh"] + 5)


@pytest.fixture(scope="module")
def formula(sensor):
    return genetic(sensor, seed=3, runs=2)


def test_a_known_law_comes_back_in_the_users_columns_and_units(formula):
    assert formula.describe() == "0.002 * raw_mv * rh + 5"


def test_processes_give_the_same_formula_as_one(sensor, formula):
    assert genetic(sensor, seed=3, workers=Workers(jobs=2), runs=2) == formula


def test_a_logarithm_gives_a_number_where_it_has_none():
    table = Table.of({"x": X[0] ** 4}, np.log(X[0]))
    model = genetic(table, runs=1)
    assert rms(model.predict(table.columns) - table.y) < 0.01
    assert np.abs(model.predict({"x": np.linspace(-3, 20, 47)})).max() < 5
