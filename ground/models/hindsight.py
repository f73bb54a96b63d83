"""How the forecasts that drones made in the field did against later flights."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from ground.station import Station
from plumegrid.arrays import Floats
from plumegrid.channels import CHANNELS
from plumegrid.hourly import HOUR_S, Hourly, hourly_means
from plumegrid.link.grids import unpack_grids
from plumegrid.link.messages import Layer
from plumegrid.model.bundle import Score
from plumegrid.model.forecaster import HORIZONS_H, MEMORY_H
from training.scoring import score_sums

_SCORED_H = 7 * 24


@dataclass(frozen=True)
class Hindsight:
    scores: tuple[Score, ...] = ()
    """`count` is of measured cells, over all hours."""
    hours: tuple[int, ...] = ()
    """The flown hours that some forecast was for, counted from the Unix epoch."""
    models: tuple[str, ...] = ()
    """The digests of the bundles that made these forecasts."""


def hindsight(station: Station) -> Hindsight:
    """Scores the last forecast of each hour, on the week up to the latest flight."""
    end_hour = max((int(each.end_s // HOUR_S) + 1 for each in station.flights.latest(1)), default=0)
    due = [
        layer
        for horizon_h in HORIZONS_H[1:]
        for layer in station.records.layers_for(horizon_h, range(end_hour - _SCORED_H, end_hour))
        if layer.site == station.site
    ]
    if not due:
        return Hindsight()
    since_s = (min(map(_made_hour, due)) - MEMORY_H) * HOUR_S
    readings = station.for_models(station.readings(since_s, end_hour * HOUR_S))
    history = hourly_means(readings, station.site)
    totals: dict[tuple[str, int], Floats] = defaultdict(lambda: np.zeros(4))
    hours, models = set(), set()
    for layer in due:
        if (sums := _sums(layer, history)) is not None:
            totals[layer.channel, layer.horizon_h] += sums
            hours.add(_made_hour(layer) + layer.horizon_h)
            models.add(layer.model)
    scores = (
        Score(channel, horizon_h, int(sums[0]), *(sums[1:] / sums[0]).tolist())
        for channel in CHANNELS
        for horizon_h in HORIZONS_H
        if (sums := totals.get((channel, horizon_h))) is not None
    )
    return Hindsight(tuple(scores), tuple(sorted(hours)), tuple(sorted(models)))


def _made_hour(layer: Layer) -> int:
    return layer.made_ms // 1000 // HOUR_S


def _sums(layer: Layer, history: Hourly) -> Floats | None:
    table, made = history.values.get(layer.channel), _made_hour(layer)
    if table is None or made + layer.horizon_h not in history.hours:
        return None
    (truth,) = table[history.hours == made + layer.horizon_h]
    last = _persistence(table[(history.hours <= made) & (history.hours >= made - MEMORY_H)])
    sums = score_sums(truth, last, unpack_grids(layer.grids, layer.site.cells))
    return sums if sums[0] else None


def _persistence(earlier: Floats) -> Floats:
    """Each cell's last measurement or, if it has none, the site's last mean.

    This is the rule of `training.scoring`, for a week at once: it runs for every stored forecast.
    """
    earlier = earlier[np.isfinite(earlier).any(axis=1)][::-1]
    if not len(earlier):
        return np.full(earlier.shape[1], np.nan)
    own = earlier[np.isfinite(earlier).argmax(axis=0), np.arange(earlier.shape[1])]
    return np.asarray(np.nan_to_num(own, nan=np.nanmean(earlier[0])))
