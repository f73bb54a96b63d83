"""GSA-BP: a sigmoid network whose start and size come from a genetic search with annealing.

Zhang Jianqi's method for GNSS height fitting, and the plain network that it was compared with.
"""

from dataclasses import replace

import numpy as np

from plumegrid.arrays import Floats
from plumegrid.regression.expression import Sum
from plumegrid.regression.models import Blend, Network
from training.regression.network.propagation import Problem, trained
from training.regression.network.search import best_start
from training.regression.polynomial import least_squares, monomials
from training.regression.table import Table, rms
from training.workers import SERIAL, Workers

_PLAIN_UNITS = 4
_SURFACE_INPUTS, _FEWEST_FOR_QUADRATIC = 2, 12
_SEARCH_ROWS = 200
_TRAINING_CELLS = 20_000


def gsa_bp(table: Table, seed: int = 0, workers: Workers = SERIAL) -> Network | Blend:
    """Beside a plane, which carries the trend beyond the data, where sigmoids level off.

    On a surface it is a blend of three: alone, beside a plane, and beside a quadratic. A few noisy
    points cannot tell which is right, and their errors partly cancel.
    """
    if len(table.names) != _SURFACE_INPUTS or table.is_series or len(table) < _FEWEST_FOR_QUADRATIC:
        return _searched(table, monomials(table, 1), seed)
    trends = [monomials(table, degree) for degree in range(3)]
    networks = tuple(_searched(table, each, seed) for each in trends)
    plane, curved = (Problem.of(table, each, len(table), seed).trend_error for each in trends[1:])
    alone = max(plane, rms(networks[0].predict(table.columns) - table.y))
    shares = np.array([0.5 / alone, 0.5 / plane, 1 / curved])
    return Blend(table.names, networks, tuple((shares / shares.sum()).tolist()))


def as_published(table: Table, seed: int = 0, workers: Workers = SERIAL) -> Network:
    return _searched(table, (), seed)


def plain_bp(table: Table, seed: int = 0, workers: Workers = SERIAL) -> Network:
    start = np.random.default_rng(seed).uniform(-1, 1, (_PLAIN_UNITS, len(table.names) + 2))
    return _finished(table, (), start, seed)


def _searched(table: Table, trend: Sum, seed: int) -> Network:
    problem = Problem.of(table, trend, _SEARCH_ROWS, seed)
    return _finished(table, trend, best_start(problem, np.random.default_rng(seed)), seed)


def _finished(table: Table, trend: Sum, start: Floats, seed: int) -> Network:
    problem = Problem.of(table, trend, _TRAINING_CELLS // start.shape[1], seed)
    units = trained(problem, start)

    def network(trend: Sum) -> Network:
        return Network(
            table.names,
            trend,
            tuple(table.centre.tolist()),
            tuple(table.scale.tolist()),
            nodes=tuple(map(tuple, units[:, :-2].tolist())),
            weights=tuple((units[:, -1] * problem.target_scale).tolist()),
            thresholds=tuple(units[:, -2].tolist()),
        )

    left = replace(table, y=table.y - network(()).predict(table.columns))
    return network(least_squares(trend, left))
