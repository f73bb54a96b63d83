"""Fitting sources to stretches of flight, by Gauss-Newton steps.

    readings = response(plumes) + background + unexplained air + noise

Within each stretch every plume's strength swells and ebbs, and all swing together. Air keeps the
strength and the direction with which it left its source. Those variations and the background are
integrated out, and their sizes are fitted by marginal likelihood (MacKay 1992).
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import block_diag, lapack

from ground.maps.plumes.shape import (
    COMMON,
    OWN,
    SENSOR,
    STRENGTH,
    Common,
    Own,
    common_of,
    offsets_m,
    own_of,
    possible,
    slopes_at,
)
from ground.maps.plumes.stretches import LEAD_STEPS, Stretch
from plumegrid.arrays import Floats

_NUDGE = 1e-4
_DAMPING = 0.8
_COMMON_STEP = Common(0.3, 0.2, 0.3, 0.25, 0.2, 0.1, 0.3, 2.0, 0.08, 0.15)
_LOG_STEP = 0.5
_FIRST_STEPS = 16
_FLICKER_SHARE = 0.25
"""Of the deviations of strength and swing: what is too quick for the swells to follow."""
_DRIFT_WAVES = 4
_DRIFT_SHARE = 0.03
"""Of the background's level."""


class Unrest(NamedTuple):
    """Deviations of what the steady plumes leave out."""

    strength: float
    """Of its log."""
    swing_rad: float
    unexplained: float
    noise: float
    noise_share: float
    """Of the plumes."""


_CALMEST = Unrest(0.15, 0.06, 0, 0, 0)
"""A few crossings that agree by chance must not pass for steady plumes."""
BACKGROUND = ("unexplained", "noise")
"""The fields of `Unrest` that can be fitted while a source may still be missing."""


class Change(NamedTuple):
    """Deviations from one stretch to another."""

    strength: float
    turn_rad: float


@dataclass(frozen=True)
class Belief:
    """A normal distribution of the parameters."""

    mean: Floats
    covariance: Floats

    def without(self, source: int) -> Self:
        kept = np.delete(np.arange(len(self.mean)), _columns_of(source))
        return replace(self, mean=self.mean[kept], covariance=self.covariance[np.ix_(kept, kept)])


@dataclass(frozen=True)
class Fit:
    stretches: Sequence[Stretch]
    prior: Belief
    change: Change
    unrest: Unrest
    parameters: Floats
    weights: Sequence[Floats]
    """For each stretch, a row for the swing and then for each source: a constant, then swells."""
    calmest: Unrest = _CALMEST

    @classmethod
    def start(
        cls, stretches: Sequence[Stretch], prior: Belief, change: Change, unrest: Unrest
    ) -> Self:
        rows = 1 + len(own_of(prior.mean))
        weights = [np.zeros((rows, each.swells.shape[1])) for each in stretches]
        return cls(stretches, prior, change, unrest, prior.mean, weights)

    @property
    def sources(self) -> int:
        return len(own_of(self.parameters))

    @cached_property
    def parts(self) -> list["Linearised"]:
        return [Linearised(self, *pair) for pair in zip(self.stretches, self.weights, strict=True)]

    @cached_property
    def posterior(self) -> Belief:
        precision = np.linalg.inv(self.prior.covariance)
        pull = precision @ (self.prior.mean - self.parameters)
        for part in self.parts:
            pull += part.slopes.T @ part.misfit
            precision += part.slopes.T @ part.slopes
        covariance = np.linalg.inv(precision)
        return Belief(self.parameters + covariance @ pull, covariance)

    @cached_property
    def evidence(self) -> float:
        """The log marginal likelihood, but for a constant."""
        step, away = (self.posterior.mean - x for x in (self.parameters, self.prior.mean))
        squares = np.sum(away * np.linalg.solve(self.prior.covariance, away))
        squares += sum(np.sum((each.misfit - each.slopes @ step) ** 2) for each in self.parts)
        volumes = [np.linalg.slogdet(each.covariance)[1] for each in (self.posterior, self.prior)]
        whitening = sum(np.log(each.whitener.diagonal()).sum() for each in self.parts)
        return float(whitening + (volumes[0] - volumes[1] - squares) / 2)

    def improved(self, steps: int, *, fitting: Sequence[str] = ()) -> Self:
        """`fitting` names the fields of `unrest` that change too."""
        for _ in range(steps):
            self = self._stepped(fitting)
        return self

    def with_source(self, own: Own, sd: Own) -> Self:
        covariance = block_diag(self.prior.covariance, np.diag(np.square(sd)))
        return replace(
            self,
            prior=Belief(np.append(self.prior.mean, own), covariance),
            parameters=np.append(self.parameters, own),
            weights=[np.pad(each, ((0, 1), (0, 0))) for each in self.weights],
        )

    def without(self, source: int) -> Self:
        return replace(
            self,
            prior=self.prior.without(source),
            parameters=np.delete(self.parameters, _columns_of(source)),
            weights=[np.delete(each, 1 + source, axis=0) for each in self.weights],
        )

    def _stepped(self, fitting: Sequence[str]) -> Self:
        step = self.posterior.mean - self.parameters
        surprises = [each.misfit - each.slopes @ step for each in self.parts]
        pairs = list(zip(self.parts, surprises, strict=True))
        seen, expected = np.sum([part.squares(surprise) for part, surprise in pairs], axis=0)
        # Two imagined observations of each keep a size that the flight says nothing of in place.
        ratio = np.sqrt(np.clip((seen + 2) / (expected + 2), 0.2, 4))
        ratio[[name not in fitting for name in Unrest._fields]] = 1
        weights = [
            old + _DAMPING * np.clip(part.weights(surprise) - old, -3, 3)
            for old, (part, surprise) in zip(self.weights, pairs, strict=True)
        ]
        unrest = Unrest(*np.maximum(ratio * self.unrest, self.calmest).tolist())
        return replace(self, parameters=self._moved(step), weights=weights, unrest=unrest)

    def _moved(self, step: Floats) -> Floats:
        """No further than the linearisation holds."""
        reach = np.full((self.sources, OWN), _LOG_STEP)
        reach[:, :2] = np.exp(own_of(self.parameters)[:, [STRENGTH + 1]])
        excess = np.abs(step) / np.append(_COMMON_STEP, reach)
        own = np.maximum(own_of(excess).max(axis=1), 1).repeat(OWN)
        moved = self.parameters + _DAMPING * step / np.append(np.maximum(excess[:COMMON], 1), own)
        return possible(moved)


class Linearised:
    """One stretch near a fit's values. `misfit`, `slopes` and `loadings` are whitened."""

    def __init__(self, fit: Fit, stretch: Stretch, weights: Floats) -> None:
        self.stretch, self._unrest = stretch, fit.unrest
        parameters, from_deg = fit.parameters, stretch.wind.from_deg
        waves = stretch.swells
        offset_m = offsets_m(parameters, stretch.places, from_deg)
        left = LEAD_STEPS + np.arange(len(stretch))[:, None] - stretch.steps_back(offset_m)
        course = waves @ weights.T
        factor = np.exp(np.take_along_axis(course[:, 1:], left, 0)) / stretch.wind_m_s
        air = slopes_at(parameters, stretch.places, from_deg, factor, course[left, 0])
        self.response = stretch.response(common_of(parameters))
        self.plumes: Floats = stretch.read(air.plumes.sum(axis=1), common_of(parameters))
        """As the sensor would read them."""

        met = waves[left]
        by_weight = [
            np.einsum("ns,nsw->nw", air.by_swing, met)[:, None],
            air.plumes[..., None] * met,
        ]
        loadings = np.concatenate(by_weight, axis=1).reshape(len(stretch), -1)
        loadings = (self.response.astype("f") @ loadings.astype("f")).astype(float)
        self.sd = _weight_sd(fit, weights.shape)
        self._noise = fit.unrest.noise**2, (fit.unrest.noise_share * self.plumes) ** 2
        misfit = stretch.value - self.plumes + loadings @ weights.ravel()
        loadings *= self.sd.ravel()
        flicker = fit.unrest.strength**2 * np.sum(air.plumes**2, axis=1)
        flicker += (fit.unrest.swing_rad * air.by_swing.sum(axis=1)) ** 2
        self._flicker = self.response * (_FLICKER_SHARE * np.sqrt(flicker))
        self.whitener = self._whitener(loadings)
        self._loadings = loadings
        self.misfit: Floats = self.whitener @ (misfit - np.quantile(stretch.value, 0.2))
        slopes = self.response @ air.by_parameter
        for column in range(COMMON)[SENSOR]:
            nudged = common_of(parameters + _NUDGE * (np.arange(len(parameters)) == column))
            slopes[:, column] = (
                stretch.read(air.plumes.sum(axis=1), nudged) - self.plumes
            ) / _NUDGE
        self.slopes: Floats = self.whitener @ slopes

    @cached_property
    def loadings(self) -> Floats:
        """On the weights, each in its own prior deviations."""
        return np.asarray(self.whitener.astype("f") @ self._loadings.astype("f"))

    def unexplained(self) -> Floats:
        """The readings less the plumes, and less what the sensor held from before the stretch."""
        rest = self.stretch.value - self.plumes
        rest -= self._flicker @ (self.misfit @ self.whitener @ self._flicker)
        held = np.column_stack([self.response[:, 0], np.ones(len(rest))])
        size = np.linalg.lstsq(held[:_FIRST_STEPS], rest[:_FIRST_STEPS])[0][0]
        return np.asarray(rest - size * held[:, 0])

    def weights(self, surprise: Floats) -> Floats:
        """Their mean, given this whitened misfit."""
        return np.asarray(self.sd * (surprise @ self.loadings).reshape(self.sd.shape))

    def squares(self, surprise: Floats) -> Floats:
        """For each field of `Unrest`, the sum of squares that was seen, and that was expected."""
        alpha, precision = surprise @ self.whitener, self.whitener.T @ self.whitener
        by_weight = [(surprise @ self.loadings) ** 2, np.sum(self.loadings**2, axis=0)]
        swells = np.reshape(by_weight, (2, *self.sd.shape))[..., 1:].sum(axis=2)
        memory = self._unrest.unexplained**2 * self.stretch.memory
        by_step = np.array([alpha**2, precision.diagonal()])
        return np.column_stack(
            [
                swells[:, 1:].sum(axis=1),
                swells[:, 0],
                [alpha @ memory @ alpha, np.vdot(precision, memory)],
                *(np.sum(by_step * each, axis=1) for each in self._noise),
            ]
        )

    def _whitener(self, loadings: Floats) -> Floats:
        value, steps = self.stretch.value, np.arange(len(self.stretch))
        order = np.arange(1, _DRIFT_WAVES + 1)
        drift = np.cos(np.pi * np.outer(steps / len(steps), order)) / order**2
        drift *= _DRIFT_SHARE * abs(np.quantile(value, 0.2))
        # The level, and what the sensor still held from before the stretch.
        unknown = value.std() * np.column_stack([np.ones(len(steps)), self.response[:, 0]])
        columns = np.column_stack([loadings, self._flicker, drift, unknown])
        covariance = columns @ columns.T + self._unrest.unexplained**2 * self.stretch.memory
        covariance[steps, steps] += sum(self._noise) + 1e-6 * value.var() + 1e-12
        lower = lapack.dpotrf(covariance.T, lower=True, overwrite_a=True)[0]
        return np.asarray(lapack.dtrtri(lower, lower=True, overwrite_c=True)[0])


def _weight_sd(fit: Fit, shape: tuple[int, ...]) -> Floats:
    sd = np.full(shape, fit.unrest.strength)
    sd[0] = fit.unrest.swing_rad
    sd[:, 0] = fit.change.strength
    sd[0, 0] = fit.change.turn_rad
    return sd


def _columns_of(source: int) -> slice:
    return slice(COMMON + OWN * source, COMMON + OWN * (source + 1))
