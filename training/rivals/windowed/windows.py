"""The input that the paper gives all four of its methods."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from plumegrid.arrays import Floats, Ints
from plumegrid.hourly import Hourly
from plumegrid.model.features import LogScale
from plumegrid.model.neighbourhood import Neighbourhood
from plumegrid.model.published import nearest_places
from training.rivals.cases import Cases, Past
from training.rivals.task import Task


@dataclass(frozen=True)
class Windows:
    quantity: str
    scale: LogScale
    hours: int
    nearest: Ints

    @classmethod
    def of(cls, task: Task, quantity: str) -> Self:
        around = Neighbourhood(task.history.lat, task.history.lon)
        nearest = nearest_places(around, task.window.side**2)
        return cls(quantity, task.scale(quantity), task.window.hours, nearest)

    def past(self, history: Hourly) -> Past:
        return Past.of(history.hours, self.scale.encode(history.values[self.quantity]))

    def cut(self, past: Past, cases: Cases) -> Floats:
        """(cases, hours, K²) in the log scale, the oldest hour first."""
        rows = past.rows(cases.hour[:, None] + np.arange(1 - self.hours, 1))
        return past.values[rows[..., None], self.nearest[cases.place, None]].astype(np.float32)

    def flat(self, history: Hourly, cases: Cases) -> Floats:
        return self.cut(self.past(history), cases).reshape(len(cases), -1)
