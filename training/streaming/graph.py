"""A fully int8 TFLite graph, written with LiteRT's own schema.

TensorFlow's converter cannot be told the range of each tensor. Fixed ranges let a state's bytes go
straight back in, make every clamp free, and need no calibration data.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from plumegrid.arrays import Floats

# The versions that first took int8, so the oldest runtimes can run the file.
_VERSIONS = {
    "FULLY_CONNECTED": 4,
    **dict.fromkeys(("CONCATENATION", "SLICE", "TRANSPOSE", "LOGISTIC", "TANH", "MUL", "ADD"), 2),
}


@dataclass(frozen=True)
class Range:
    """An int8 value q stands for (q - zero) * step. What lies outside saturates."""

    step: float
    zero: int = 0


@dataclass(frozen=True)
class Tensor:
    index: int
    rows: int
    width: int
    range: Range


class Graph:
    def __init__(self) -> None:
        self._tensors: list[Any] = []
        self._operators: list[Any] = []
        self._buffers = [schema.BufferT()]
        self._constants: dict[bytes, int] = {}
        self._results: dict[tuple[object, ...], Tensor] = {}

    def tensor(self, rows: int, width: int, span: Range) -> Tensor:
        index = self._declare((rows, width), schema.TensorType.INT8, [span.step], span.zero)
        return Tensor(index, rows, width, span)

    def each(self, operator: str, out: Range, *inputs: Tensor, rectify: bool = False) -> Tensor:
        """An operator that works element by element. An input of one row stands for all rows."""
        fused = {"MUL": schema.MulOptionsT, "ADD": schema.AddOptionsT}.get(operator)
        shape = max(each.rows for each in inputs), inputs[0].width
        return self._apply(operator, inputs, (), shape, out, fused and fused(_activation(rectify)))

    def rows(self, source: Tensor, start: int, count: int) -> Tensor:
        box = [
            self._constant(np.array(each, np.int32)) for each in ([start, 0], [count, source.width])
        ]
        return self._apply("SLICE", [source], box, (count, source.width), source.range)

    def transposed(self, source: Tensor) -> Tensor:
        order, shape = self._constant(np.array([1, 0], np.int32)), (source.width, source.rows)
        return self._apply("TRANSPOSE", [source], [order], shape, source.range)

    def concatenate(self, parts: Sequence[Tensor]) -> Tensor:
        """They must have the same range."""
        if len(parts) == 1:
            return parts[0]
        shape = parts[0].rows, sum(part.width for part in parts)
        options = schema.ConcatenationOptionsT(axis=1)
        return self._apply("CONCATENATION", parts, (), shape, parts[0].range, options)

    def affine(
        self, source: Tensor, kernel: Floats, bias: Floats, out: Range, *, rectify: bool = False
    ) -> Tensor:
        """Each unit's weights get a step of their own."""
        steps = np.maximum(np.abs(kernel).max(axis=0), 1e-3) / 127
        bias_steps = steps * source.range.step
        constants = (
            self._constant(np.rint(kernel / steps).T.astype(np.int8), steps),
            self._constant(np.rint(bias / bias_steps).astype(np.int32), bias_steps),
        )
        options = schema.FullyConnectedOptionsT(_activation(rectify))
        shape = source.rows, len(bias)
        return self._apply("FULLY_CONNECTED", [source], constants, shape, out, options)

    def serialise(self, inputs: Mapping[str, Tensor], outputs: Mapping[str, Tensor]) -> bytes:
        codes = ((getattr(schema.BuiltinOperator, name), v) for name, v in _VERSIONS.items())
        ends = [{name: each.index for name, each in end.items()} for end in (inputs, outputs)]
        named = [[schema.TensorMapT(*item) for item in end.items()] for end in ends]
        indices = [list(end.values()) for end in ends]
        model = schema.ModelT(
            version=3,
            operatorCodes=[schema.OperatorCodeT(code, None, v, code) for code, v in codes],
            subgraphs=[schema.SubGraphT(self._tensors, *indices, self._operators)],
            description="Plumegrid streaming CNN-LSTM, one step",
            buffers=self._buffers,
            signatureDefs=[schema.SignatureDefT(*named, signatureKey="serving_default")],
        )
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
        return bytes(builder.Output())

    def _constant(self, values: np.ndarray, steps: Floats | None = None) -> int:
        """Stored once, however often it is used."""
        scale = [] if steps is None else steps.tolist()
        key = repr((values.shape, scale)).encode() + values.tobytes()
        if key not in self._constants:
            kind = getattr(schema.TensorType, values.dtype.name.upper())
            index = self._constants[key] = self._declare(values.shape, kind, scale, 0)
            self._tensors[index].buffer = len(self._buffers)
            self._buffers.append(schema.BufferT(np.frombuffer(values.tobytes(), np.uint8)))
        return self._constants[key]

    def _declare(self, shape: Sequence[int], kind: int, steps: list[float], zero: int) -> int:
        span = schema.QuantizationParametersT(scale=steps, zeroPoint=[zero] * len(steps))
        index = len(self._tensors)
        self._tensors.append(schema.TensorT(list(shape), kind, name=f"t{index}", quantization=span))
        return index

    def _apply(
        self,
        name: str,
        inputs: Sequence[Tensor],
        constants: Sequence[int],
        shape: tuple[int, int],
        out: Range,
        options: Any = None,
    ) -> Tensor:
        """What was asked for before, such as a term that all channels share, is not done again."""
        indices = [*(each.index for each in inputs), *constants]
        if (key := (name, out, *indices)) not in self._results:
            result = self._results[key] = self.tensor(*shape, out)
            operator = schema.OperatorT(list(_VERSIONS).index(name), indices, [result.index])
            if options:
                kind = getattr(schema.BuiltinOptions, type(options).__name__[:-1])
                operator.builtinOptionsType, operator.builtinOptions = kind, options
            self._operators.append(operator)
        return self._results[key]


def _activation(rectify: bool) -> int:
    kinds = schema.ActivationFunctionType
    return int(kinds.RELU if rectify else kinds.NONE)
