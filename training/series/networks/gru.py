"""The GRU for GNSS heights (Trần Xuân Trường and others, 2025). The window is our choice."""

import keras

from training.series.networks.descent import Recipe

UNITS = 100


def layer(units: int) -> keras.Layer:
    """The paper's equations reset the state before its weights, where Keras's default is after."""
    return keras.layers.GRU(units, reset_after=False)


RECIPE = Recipe(
    lambda units: [layer(units)],
    UNITS,
    rows_in=20,
    rows_out=1,
    updates=120,
    batch=128,
    passes=40,
    loss="huber",
    pace=0.1,
)
fit = RECIPE.fit
