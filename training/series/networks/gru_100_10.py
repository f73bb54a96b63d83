"""The GRU of Kim and others (2024), which predicts ten days from a hundred."""

import keras

from training.series.networks import gru
from training.series.networks.descent import Recipe


def _hidden(units: int) -> list[keras.Layer]:
    return [gru.layer(units), keras.layers.Dense(200)]


RECIPE = Recipe(
    _hidden, 1000, rows_in=100, rows_out=10, updates=8, batch=16, loss="huber", huber_delta=50.0
)
fit = RECIPE.fit
