"""A survey's map as the plumes of the sources that it shows, plus the inversion of the rest."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
from threadpoolctl import threadpool_limits

from ground.maps.channel_map import Estimate, Plumes
from ground.maps.inversion import invert
from ground.maps.inversion.legs import without_glitches
from ground.maps.plumes.cells import plumes_in_cells
from ground.maps.plumes.fit import BACKGROUND, Change, Fit, Unrest
from ground.maps.plumes.learning import Sources, explains, spread_of
from ground.maps.plumes.shape import TURN, common_of
from ground.maps.plumes.stretches import Stretch, WindDuring, stretches_of
from ground.maps.survey import Survey
from plumegrid.site import Site

_MOST_STRETCHES = 24
_LEAST_SHARE = 0.9
"""Of the readings, that must be in stretches."""
_WITHIN_A_SURVEY = Change(strength=0.03, turn_rad=0.03)
_TRIAL_TURNS_DEG = range(-32, 33, 8)
_SHOWN = 3.0
"""The log of how much likelier the readings must be with a source than without it."""
_BEYOND_DOUBT = 60.0
_CLEAR_NOISES = 10.0
_ZERO_ERROR = 1.5
_SHAPE_ERROR = 0.05


def draw(sources: Sources, survey: Survey, site: Site, wind_during: WindDuring) -> Estimate | None:
    """None unless the known sources, with any new ones, explain this survey."""
    step_m = sources.search.step_m
    raw, survey = survey.value, without_glitches(survey, step_m)
    stretches = list(islice(stretches_of(survey, step_m, wind_during), _MOST_STRETCHES + 1))
    if not 0 < len(stretches) <= _MOST_STRETCHES or _share_in(stretches, survey) < _LEAST_SHARE:
        return None
    with threadpool_limits(1):
        fit, lasting = _shown(sources.search.grown(_aligned(sources, stretches)), len(sources))
        if lasting < len(sources):
            fit = sources.search.grown(fit.improved(2, fitting=BACKGROUND))
        fit = fit.improved(3, fitting=Unrest._fields)
        if not (lasting and explains(fit)):
            return None
        plumes, variance, surely = plumes_in_cells(fit, site)
    rest = invert(_unexplained(fit, survey), site, stretches[0].wind)
    variance += (_SHAPE_ERROR * plumes) ** 2 + (_ZERO_ERROR * fit.unrest.noise) ** 2
    clear = _CLEAR_NOISES * fit.unrest.noise
    since_s = float(sources.stretches[0].time_s[0])
    return Estimate(
        rest.value + plumes,
        np.sqrt(rest.sd**2 + variance),
        np.maximum(rest.known, plumes**2 / (plumes**2 + variance)),
        tuple(dict.fromkeys(each.lag(common_of(fit.parameters)) for each in stretches)),
        int((survey.value != raw).sum()),
        Plumes(lasting, len(sources) - lasting, fit.sources - lasting, since_s),
        new_cells=tuple(int(own.argmax()) for own in surely.T[lasting:] if own.max() > clear),
    )


def _share_in(stretches: Sequence[Stretch], survey: Survey) -> float:
    held = np.zeros(len(survey.time_s), bool)
    for each in stretches:
        within = abs(survey.time_s - each.time_s.mean()) <= len(each) * each.step_s / 2
        held |= within & (survey.instrument == each.instrument)
    return float(held.mean())


def _aligned(sources: Sources, stretches: Sequence[Stretch]) -> Fit:
    """The known sources fitted to this survey, from whichever turn of the wind suits it best."""
    known = sources.stretches
    prior = sources.expected(same_sensor={s.sensor for s in stretches} <= {s.sensor for s in known})
    if not all(each.wind.speed_m_s for each in (*known, *stretches)):
        usual_m_s = float(np.median([each.wind_m_s for each in known]))
        stretches = [replace(s, wind=replace(s.wind, speed_m_s=usual_m_s)) for s in stretches]
    wary = sources.unrest._replace(unexplained=spread_of(stretches) / 4)
    start = Fit.start(stretches, prior, _WITHIN_A_SURVEY, wary)
    turns = np.outer(np.radians(_TRIAL_TURNS_DEG), np.eye(len(prior.mean))[TURN])
    trials = (replace(start, parameters=prior.mean + turn) for turn in turns)
    return max(trials, key=lambda each: each.evidence).improved(5, fitting=BACKGROUND)


def _shown(fit: Fit, known: int) -> tuple[Fit, int]:
    """Without the known sources that have stopped or were never met, and how many are left."""
    for source in reversed(range(known)):
        without = fit.without(source)
        if without.evidence > fit.evidence - _BEYOND_DOUBT:
            without = without.improved(2)
        if without.evidence > fit.evidence - _SHOWN:
            fit, known = without, known - 1
    return fit, known


def _unexplained(fit: Fit, survey: Survey) -> Survey:
    steps = [
        (each.time_s, each.places, part.unexplained(), np.full(len(each), each.instrument))
        for each, part in zip(fit.stretches, fit.parts, strict=True)
    ]
    columns = [np.concatenate(column) for column in zip(*steps, strict=True)]
    time_s, places, value, instrument = (each[np.argsort(columns[0])] for each in columns)
    position_m = np.column_stack([places.real, places.imag])
    return replace(survey, time_s=time_s, position_m=position_m, value=value, instrument=instrument)
