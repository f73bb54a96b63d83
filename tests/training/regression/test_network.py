import numpy as np
import pytest

from training.regression.network import search
from training.regression.network.propagation import Problem
from training.regression.table import Table, rms


@pytest.fixture(scope="module")
def problem():
    a, b = np.random.default_rng(0).normal(size=(2, 25))
    return Problem.of(Table.of({"a": a, "b": b}, np.sin(a) + b), (), 25, 0)


def random_population(problem, rng):
    genes = rng.normal(size=(30, search.MOST_UNITS, 4))
    return search.Population.scored(problem, genes, rng.integers(1, 51, 30))


def test_back_propagated_gradients_match_finite_differences(problem):
    units, nudge = np.random.default_rng(1).normal(size=(2, 3, 4))
    change = problem.errors(units - 1e-6 * nudge) - problem.errors(units + 1e-6 * nudge)
    assert problem.gradients(units) @ nudge.ravel() == pytest.approx(change / 2e-6, abs=1e-7)


def test_a_population_is_scored_as_its_members_are_alone(problem):
    members = random_population(problem, np.random.default_rng(2))
    networks = [genes[:size] for genes, size in zip(members.genes, members.sizes, strict=True)]
    alone = [rms(problem.errors(units)) for units in networks]
    assert np.exp(members.errors / 2) == pytest.approx(alone, rel=1e-4)


def test_the_search_beats_random_starts_within_the_papers_bounds(problem):
    rng = np.random.default_rng(3)
    best = search.best_start(problem, rng)
    assert rms(problem.errors(best)) < 0.7 * np.exp(
        random_population(problem, rng).errors.min() / 2
    )
    assert 0.0099 < np.abs(best).min() < np.abs(best[:, -2]).max() <= 1


@pytest.mark.parametrize(("temperature", "climbs"), [(1e-9, False), (10, True)])
def test_annealing_accepts_a_worse_network_only_when_hot(problem, temperature, climbs):
    rng = np.random.default_rng(4)
    before = random_population(problem, rng)
    after = search.annealed(problem, before, temperature, rng)
    assert (after.errors > before.errors).any() == climbs
    assert after.errors.min() <= before.errors.min()
