"""The paper's plain LSTM. It gives no sizes, so this is its CNN-LSTM without the convolutions."""

from functools import partial

import keras

from plumegrid.model.published import Window
from training.rivals.task import per_quantity
from training.rivals.windowed.descent import fit_network


def network(window: Window, *first_layers: keras.Layer) -> keras.Model:
    return keras.Sequential(
        [
            keras.Input((window.hours, window.side**2)),
            *first_layers,
            keras.layers.LSTM(256),
            keras.layers.Dense(32, activation="relu"),
            keras.layers.Dense(1),
        ]
    )


fit = per_quantity(partial(fit_network, network))
