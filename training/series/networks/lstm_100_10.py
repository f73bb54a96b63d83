"""The LSTM of Kim and others (2024) that predicts ten days from a hundred."""

import keras

from training.series.networks.descent import Recipe


def _hidden(units: int) -> list[keras.Layer]:
    # Keras's 0.99 would leave the running means far behind after a short training.
    return [keras.layers.LSTM(units), keras.layers.BatchNormalization(momentum=0.5)]


RECIPE = Recipe(_hidden, 1000, rows_in=100, rows_out=10, updates=8, batch=16, pace=0.005)
fit = RECIPE.fit
