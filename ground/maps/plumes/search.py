"""Looking for the sources that a fit lacks: one at a time, the clearest first."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from ground.maps.plumes.fit import BACKGROUND, Fit
from ground.maps.plumes.shape import COMMON, STRENGTH, Own, offsets_m, own_of, plumes_at
from plumegrid import progress
from plumegrid.arrays import Floats, Places

MOST_SOURCES = 10
_CANDIDATES_ACROSS = 20
_WORTH_TRYING_SDS = 3.5
_CLEAR = 8.0
"""The log of how much likelier a further source must make the readings."""
_WIDTH_STEPS, _REACH_WIDTHS = 0.8, 8.0


@dataclass(frozen=True)
class Search:
    candidates: Places
    step_m: float

    @classmethod
    def over(cls, flown: Places, step_m: float) -> Self:
        """A grid over what was flown, and a little beyond."""
        east_m, north_m = (
            np.linspace(each.min() - step_m, each.max() + step_m, _CANDIDATES_ACROSS)
            for each in (flown.real, flown.imag)
        )
        return cls(np.add.outer(east_m, 1j * north_m).ravel(), step_m)

    @property
    def width_m(self) -> float:
        """That of a usual source."""
        return _WIDTH_STEPS * self.step_m

    def usual_sources(self, parameters: Floats, places: Places) -> Floats:
        """These parameters with other sources: one of strength 1 at each place."""
        usual = Own(0, 0, 0, math.log(self.width_m), math.log(_REACH_WIDTHS * self.width_m))
        own = np.tile(usual, (len(places), 1))
        own[:, 0], own[:, 1] = places.real, places.imag
        return np.append(parameters[:COMMON], own)

    def grown(self, fit: Fit) -> Fit:
        """With further sources, for as long as one stands clear of what is left unexplained."""
        while fit.sources < MOST_SOURCES:
            progress.say(f"Looking for source {fit.sources + 1}")
            own, clear_sds = _clearest(self.usual_sources(fit.parameters, self.candidates), fit)
            if not clear_sds > _WORTH_TRYING_SDS:
                break
            sd = Own(3 * self.step_m, 3 * self.step_m, 1.0, 0.4, 0.5)
            more = fit.with_source(own, sd).improved(3, fitting=BACKGROUND)
            if not more.evidence > fit.evidence + _CLEAR:
                break
            fit = more
        return fit


def _clearest(trial: Floats, fit: Fit) -> tuple[Own, float]:
    """Of the trial sources, at the strength that fits, and that strength in its own deviations."""
    own = own_of(trial)
    step = fit.posterior.mean - fit.parameters
    match, norm, shared = np.zeros(len(own)), np.zeros(len(own)), np.zeros((len(step), len(own)))
    for part in fit.parts:
        stretch = part.stretch
        offset_m = offsets_m(trial, stretch.places, stretch.wind.from_deg).astype("F")
        air = plumes_at(trial.astype("f"), offset_m) / stretch.wind_m_s
        read = part.whitener.astype("f") @ (part.response.astype("f") @ air)
        match += (part.misfit - part.slopes @ step) @ read
        norm += np.sum(read**2, axis=0)
        shared += part.slopes.T @ read
    norm -= np.sum(shared * (fit.posterior.covariance @ shared), axis=0)
    # A plume that the flights only grazed would need an absurd strength.
    norm = np.maximum(norm, 0) + 0.02 * norm.max() + 1e-30
    best = int(np.argmax(match / np.sqrt(norm)))
    own[best, STRENGTH] = math.log(max(match[best] / norm[best], 1e-30))
    return Own(*own[best].tolist()), float(match[best] / np.sqrt(norm[best]))
