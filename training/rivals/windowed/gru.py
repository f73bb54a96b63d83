"""The GRU for GNSS heights, here with the window, the loss and the budget of the other networks."""

from functools import partial

import keras

from plumegrid.model.published import Window
from training.rivals.task import per_quantity
from training.rivals.windowed.descent import fit_network
from training.series.networks import gru


def network(window: Window) -> keras.Model:
    shape = (window.hours, window.side**2)
    return keras.Sequential([keras.Input(shape), gru.layer(gru.UNITS), keras.layers.Dense(1)])


fit = per_quantity(partial(fit_network, network))
