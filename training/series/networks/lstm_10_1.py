"""The LSTM of Kim and others (2024) that predicts one day from ten."""

import keras

from training.series.networks.descent import Recipe


def _hidden(units: int) -> list[keras.Layer]:
    return [keras.layers.LSTM(units), keras.layers.Dense(300)]


RECIPE = Recipe(_hidden, 1000, rows_in=10, rows_out=1, updates=40, batch=32, pace=0.03)
fit = RECIPE.fit
