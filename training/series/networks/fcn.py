"""The fully connected network that Kim and others (2024) chose for holdover."""

import keras

from training.series.networks.descent import Recipe


def _hidden(units: int) -> list[keras.Layer]:
    return [keras.layers.Dense(units), keras.layers.Dropout(0.3)]


RECIPE = Recipe(
    _hidden, 20_000, rows_in=100, rows_out=10, updates=200, batch=32, passes=4, pace=0.0007
)
fit = RECIPE.fit
