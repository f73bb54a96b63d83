"""The mean of the last 10 measured rows: the plain baseline for one step ahead."""

from collections.abc import Iterator

import pandas as pd
from msgspec import Struct

from plumegrid.arrays import Floats, Ints
from training.series.settings import Settings

_ROWS = 10


class Mean(Struct, frozen=True, tag="mean"):
    def paths(self, values: Floats, origins: Ints, counts: Ints) -> Iterator[Floats]:
        means = pd.Series(values).dropna().rolling(_ROWS, 1).mean().reindex(origins).to_numpy()
        return (means[:count] for count in counts)


def fit(values: Floats, settings: Settings) -> Mean:
    return Mean()
