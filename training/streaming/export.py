"""One step of the network as a fully int8 TFLite file, with its state as inputs and outputs."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from plumegrid.arrays import Floats
from plumegrid.model.features import STEPS_PER_UNIT
from plumegrid.model.runtime import CHANGES, NEXT
from training.streaming.graph import Graph, Range, Tensor
from training.streaming.network import (
    LAYERS,
    MAX_ACTIVATION,
    MAX_CELL,
    SHARES,
    Kind,
    delayed,
    feature_columns,
    is_by_channel,
    width,
)
from training.streaming.weights import BIAS, Weights, channel_count, kernel

_BATCH = 400
"""A free batch size would need operators that small runtimes lack. This one stays in the cache,
and divides the default site."""

_FEATURE = Range(1 / STEPS_PER_UNIT)
_ACTIVATION = Range((MAX_ACTIVATION + 1) / 255, -64)
"""Rectified values and the LSTM's output, from -1, must share a range to be concatenated."""
_PARTIAL_SUM = Range(4 / 127)
_CELL = Range(MAX_CELL / 127)
_CHANGE = Range(3 / 127)
_BEFORE_SIGMOID, _BEFORE_TANH = Range(6 / 127), Range(3 / 127)
# TFLite's quantization specification fixes these two.
_SIGMOID, _TANH = Range(1 / 256, -128), Range(1 / 128)


@dataclass(frozen=True)
class _Term:
    source: Tensor
    kernel: Floats
    shared: bool = False
    """Whether it is the same for every channel."""


def export_int8(weights: Weights) -> bytes:
    step = _Step(weights)
    for name, layer in LAYERS.items():
        if layer.kind is Kind.LSTM:
            step.add_lstm(name)
        elif layer.kind is not Kind.OUTPUT:
            step.add_layer(name)
    return step.finish()


class _Step:
    """Each channel has operators of its own, so that every tensor is a plain table."""

    def __init__(self, weights: Weights) -> None:
        self._weights, self._graph = weights, Graph()
        self._channels = range(channel_count(weights))
        self._inputs: dict[str, Tensor] = {}
        self._outputs: dict[str, Tensor] = {}
        self._values: dict[str, list[Tensor]] = {}
        self._add_features("place", _BATCH)
        self._add_features("site", 1)

    def add_layer(self, name: str) -> None:
        bias = kernel(self._weights, name, BIAS)[..., 0, :]
        sums = (
            [(self._joint_terms(name), bias)]
            if LAYERS[name].kind is Kind.JOINT
            else [(self._terms(name, channel), bias[channel]) for channel in self._channels]
        )
        self._values[name] = [self._sum(t, b, _ACTIVATION, rectify=True) for t, b in sums]

    def add_lstm(self, name: str) -> None:
        each, units = self._graph.each, LAYERS[name].units
        hidden, cell = self._state(name, units, _ACTIVATION), self._state("cell", units, _CELL)
        terms = [*self._joint_terms(name), _Term(hidden, kernel(self._weights, name, name))]

        def gate(number: int, out: Range) -> Tensor:
            part = slice(number * units, (number + 1) * units)
            bias = kernel(self._weights, name, BIAS)[0, part]
            return self._sum([_Term(t.source, t.kernel[:, part]) for t in terms], bias, out)

        admit, keep, emit = (each("LOGISTIC", _SIGMOID, gate(n, _BEFORE_SIGMOID)) for n in range(3))
        news = each("MUL", _TANH, admit, each("TANH", _TANH, gate(3, _BEFORE_TANH)))
        cell = each("ADD", _CELL, each("MUL", _CELL, keep, cell), news)
        hidden = each("MUL", _ACTIVATION, emit, each("TANH", _TANH, cell))
        self._values[name] = [hidden]
        self._outputs |= {NEXT + name: hidden, NEXT + "cell": cell}

    def finish(self) -> bytes:
        """The two branches' last layers become one, which blends them."""
        shares = {name: np.repeat(each, 3) for name, each in SHARES.items()}
        changes = []
        for channel in self._channels:
            terms = [
                _Term(term.source, term.kernel * part)
                for name, part in shares.items()
                for term in self._terms(name, channel)
            ]
            bias = sum(kernel(self._weights, n, BIAS)[channel, 0] * s for n, s in shares.items())
            changes.append(self._sum(terms, np.asarray(bias), _CHANGE))
        outputs = {
            CHANGES: self._graph.transposed(self._graph.concatenate(changes)),
            **self._outputs,
        }
        return self._graph.serialise(self._inputs, outputs)

    def _add_features(self, name: str, places: int) -> None:
        """Features and changes have the places last. LiteRT turns them far quicker than numpy."""
        graph, columns = self._graph, dict(feature_columns(len(self._channels)))
        parts = {part: each for part, each in columns.items() if part.startswith(name)}
        first, last = columns[f"{name}_air"].start, columns[f"{name}_setting"].stop
        given = self._inputs[name] = graph.tensor(last - first, places, _FEATURE)
        for part, own in parts.items():
            starts = range(own.start - first, own.stop - first, width(part))
            self._values[part] = [
                graph.transposed(graph.rows(given, x, width(part))) for x in starts
            ]

    def _joint_terms(self, name: str) -> list[_Term]:
        terms: list[_Term] = []
        for source in LAYERS[name].reads:
            matrix, tensors = kernel(self._weights, name, source), self._read(source)
            terms += map(_Term, tensors, matrix.reshape(len(tensors), *matrix.shape[-2:]))
        return terms

    def _terms(self, name: str, channel: int) -> list[_Term]:
        terms = []
        for source in LAYERS[name].reads:
            matrix, by_channel = kernel(self._weights, name, source), is_by_channel(source)
            tensor, is_own = self._read(source)[channel if by_channel else 0], matrix.ndim == 3
            shared = not (by_channel or is_own)
            terms.append(_Term(tensor, matrix[channel] if is_own else matrix, shared))
        return terms

    def _read(self, source: str) -> list[Tensor]:
        if source not in self._values:
            name, ago_h = delayed(source)
            (self._outputs[NEXT + source],) = self._read(f"{name}-{ago_h - 1}".removesuffix("-0"))
            self._values[source] = [self._state(source, width(source), _ACTIVATION)]
        return self._values[source]

    def _state(self, name: str, units: int, span: Range) -> Tensor:
        self._inputs[name] = self._graph.tensor(_BATCH, units, span)
        return self._inputs[name]

    def _sum(
        self, terms: Sequence[_Term], bias: Floats, out: Range, *, rectify: bool = False
    ) -> Tensor:
        """Terms that are alike make one product. The site's, which are one row, are added first."""
        groups: dict[tuple[int, bool, float], list[_Term]] = defaultdict(list)
        for term in terms:
            groups[term.source.rows, term.shared, term.source.range.step].append(term)
        products = [
            (
                self._graph.concatenate([t.source for t in group]),
                np.vstack([t.kernel for t in group]),
            )
            for _, group in sorted(groups.items())
        ]
        if len(products) == 1:
            return self._graph.affine(*products[0], bias, out, rectify=rectify)
        partial = _PARTIAL_SUM if rectify else out
        total = self._graph.affine(*products[0], bias, partial)
        *middle, last = (self._graph.affine(*each, 0 * bias, partial) for each in products[1:])
        for product in middle:
            total = self._graph.each("ADD", partial, total, product)
        return self._graph.each("ADD", out, total, last, rectify=rectify)
