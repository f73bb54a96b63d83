"""The features that each channel has. Arrays are (..., channels, places).

Each feature comes with the gain that brings it to about unit size.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from plumegrid.arrays import Floats
from plumegrid.model.features.field import Field
from plumegrid.model.features.habits import Habits, LastDay
from plumegrid.model.neighbourhood import MIDDLE, NEAR, Neighbourhood

_RESTLESS_H = 6

Gained = list[tuple[float, Floats]]


@dataclass(frozen=True)
class Air:
    field: Field
    levels: LastDay
    level_habits: Habits
    anomaly_habits: Habits
    local_change: Floats
    """That of the anomaly, over the last hour."""
    change: Floats
    """That of the estimate."""
    change_before: Floats
    restlessness: Floats
    """The usual size of `change`, lately."""

    @classmethod
    def unknown(cls, shape: tuple[int, ...]) -> Self:
        site, zero = (*shape[:-1], 1), np.zeros(shape, np.float32)
        habits = Habits.none(site), Habits.none(shape)
        return cls(Field.unknown(shape), LastDay.none(site), *habits, zero, zero, zero, zero)

    def after(self, values: Floats, around: Neighbourhood) -> "Air":
        field = self.field.after(values, around)
        trust = (field.site_age_h == 0).astype(np.float32)
        levels = self.levels.after(field.level, field.known)
        followed = (field.known & self.field.known).astype(np.float32)
        local_change = followed * (field.anomaly - self.field.anomaly)
        change = local_change + levels.rise(1)
        return Air(
            field,
            levels,
            self.level_habits.after(field.level, trust),
            self.anomaly_habits.after(field.anomaly, trust),
            local_change,
            change,
            self.change,
            self.restlessness + trust / _RESTLESS_H * (np.abs(change) - self.restlessness),
        )

    def features(self, around: Neighbourhood, upwind: list[Floats]) -> tuple[Gained, Gained]:
        """Those of each place, and those of the site."""
        ranked = np.sort(self.field.anomaly, axis=-1)
        least, median, most = (ranked[..., [rank]] for rank in (0, around.places // 2, -1))
        extremes = [(2.0, least), (2.5, median), (2.0, most)]
        return (
            [*self._own_past(), (6, median - self.field.anomaly), *self._around(around, upwind)],
            [*self._site(around), *extremes],
        )

    def _own_past(self) -> Gained:
        now, usual = self.field, self.anomaly_habits
        return [
            (1, now.estimate),
            (2, now.anomaly),
            (3, self.change),
            (3, self.change_before),
            (5, self.restlessness),
            (2, usual.fortnight - now.anomaly),
            (2, usual.daily - now.anomaly),
            (3, usual.recent - now.anomaly),
            (4, usual.cycle[0]),
            (6, usual.cycle[1] - usual.cycle[0]),
            (4, usual.cycle[6] - usual.cycle[0]),
            (2, _staleness(now.age_h)),
            (2, 1 - now.support),
            # With the site's, training would blur this.
            (1.5, np.sqrt(_staleness(now.site_age_h))),
        ]

    def _around(self, around: Neighbourhood, upwind: list[Floats]) -> Gained:
        anomaly, change = self.field.anomaly, self.local_change
        east, north = around.slope(anomaly)
        if any(part.any() for part in upwind):
            rises = [
                e * upwind[0] + n * upwind[1] for e, n in ((east, north), around.slope(change))
            ]
        else:
            rises = [np.zeros_like(self.field.level)] * 2
        return [
            (4, around.mean(anomaly, NEAR) - anomaly),
            (3, around.mean(anomaly, MIDDLE) - anomaly),
            (6, around.mean(change, NEAR) - change),
            (6, east),
            (6, north),
            (5, rises[0]),
            (8, rises[1]),
            *((6, pull) for pull in around.streak_pulls(anomaly, self.field.age_h == 0)),
        ]

    def _site(self, around: Neighbourhood) -> Gained:
        now, usual, rise = self.field, self.level_habits, self.levels.rise
        return [
            (1, now.level),
            (1.5, usual.daily - usual.spell),
            (1.5, now.level - usual.fortnight - usual.cycle[0]),
            (1.5, now.level - usual.daily),
            (3, now.level - usual.recent),
            *((6, rise(ago_h + 1, ago_h)) for ago_h in (0, 1, 2, 23)),
            (1, rise(12)),
            (1, rise(24)),
            (3, usual.cycle[0]),
            (6, usual.cycle[1] - usual.cycle[0]),
            (2, usual.cycle[6] - usual.cycle[0]),
            (3, now.roughness),
            (1, np.ones_like(now.level)),  # Tells a channel that is known from one that is not.
            *((4, tilt) for tilt in around.tilt(now.anomaly)),
            *((10, tilt) for tilt in around.tilt(self.local_change)),
        ]


def _staleness(age_h: Floats) -> Floats:
    """0 for this hour, 0.2 for the last, and nearly 1 after a week."""
    return age_h / (age_h + 4)
