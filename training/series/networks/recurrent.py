"""Keras's recurrent layers, forward only. Each turns windows into its last hidden state."""

import numpy as np
from msgspec import Struct

from plumegrid.arrays import Floats
from plumegrid.regression.models import sigmoid


class _Weights(Struct, frozen=True):
    kernel: Floats
    recurrent: Floats
    bias: Floats

    def _singles(self, windows: Floats) -> tuple[Floats, Floats, Floats]:
        """Each row's input to the gates, the recurrent weights and the first state, as trained."""
        rows = windows.T[..., None].astype(np.float32)
        inputs = rows * self.kernel.astype(np.float32) + self.bias.astype(np.float32)
        state = np.zeros((len(windows), len(self.recurrent)), np.float32)
        return inputs, self.recurrent.astype(np.float32, copy=False), state


class Gru(_Weights, frozen=True, tag="gru"):
    """With `reset_after=False`."""

    def __call__(self, windows: Floats) -> Floats:
        inputs, recurrent, state = self._singles(windows)
        gates = 2 * state.shape[1]
        for row in inputs:
            keep, reset = np.hsplit(sigmoid(row[:, :gates] + state @ recurrent[:, :gates]), 2)
            news = np.tanh(row[:, gates:] + (reset * state) @ recurrent[:, gates:])
            state = news + keep * (state - news)
        return state


class Lstm(_Weights, frozen=True, tag="lstm"):
    def __call__(self, windows: Floats) -> Floats:
        inputs, recurrent, state = self._singles(windows)
        cell = state
        for row in inputs:
            admit, keep, news, emit = np.hsplit(row + state @ recurrent, 4)
            cell = sigmoid(keep) * cell + sigmoid(admit) * np.tanh(news)
            state = sigmoid(emit) * np.tanh(cell)
        return state
