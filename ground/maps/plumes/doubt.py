"""Plumes that a map may have wrong as a whole: the readings neither show nor rule them out."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ground.maps.plumes.fit import Fit
from ground.maps.plumes.shape import COMMON, offsets_m, plumes_at
from plumegrid.arrays import Floats
from plumegrid.site import Site

_LEAST_CHANCE = 1e-5
_CELLS_AT_ONCE = 5000


class Doubtful(NamedTuple):
    own: Floats
    """A row for each source."""
    chance: Floats
    """That the map is wrong to draw it, or wrong not to."""


def doubt_in_cells(doubtful: Sequence[Doubtful], fit: Fit, site: Site) -> Floats:
    """The variance that they add."""
    chance = np.concatenate([each.chance for each in doubtful])
    own = np.concatenate([each.own for each in doubtful])[chance > _LEAST_CHANCE]
    parameters = np.append(fit.parameters[:COMMON], own).astype("f")
    centers = np.column_stack(site.local_centers()) @ np.array([1, 1j])
    parts = []
    for places in np.array_split(centers, 1 + site.cells // _CELLS_AT_ONCE):
        plumes = np.zeros((len(places), len(own)))
        for each in fit.stretches:
            offset_m = offsets_m(parameters, places, each.wind.from_deg).astype("F")
            plumes += plumes_at(parameters, offset_m, 0, fit.unrest.swing_rad) / each.wind_m_s
        parts.append((plumes / len(fit.stretches)) ** 2 @ chance[chance > _LEAST_CHANCE])
    return np.concatenate(parts)
