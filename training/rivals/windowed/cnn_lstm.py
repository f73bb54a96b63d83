"""The published CNN-LSTM (Nguyễn Việt Hưng and others, 2021): one network for each quantity."""

from functools import partial

import keras

from plumegrid.model.published import Window
from training.rivals.task import per_quantity
from training.rivals.windowed import lstm
from training.rivals.windowed.descent import fit_network


def network(window: Window) -> keras.Model:
    """The paper's parameter counts imply the kernel and the padding. It names no activation."""
    convolutions = []
    for filters in (32, 64):
        convolutions += [
            keras.layers.Conv1D(filters, kernel_size=3, padding="same"),
            # Keras's 0.99 would leave the running means far behind after a short training.
            keras.layers.BatchNormalization(momentum=0.9),
            keras.layers.ReLU(),
        ]
    return lstm.network(window, *convolutions)


fit = per_quantity(partial(fit_network, network))
