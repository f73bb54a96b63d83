"""One step of the exported int8 network, for any number of places."""

from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from plumegrid.arrays import Ints, Mask
from plumegrid.errors import PlumegridError
from plumegrid.model.bundle import NETWORK, Bundle
from plumegrid.model.features import LEAD_UNITS, LEADS_H, Features, Steps

CHANGES, NEXT = "changes", "next_"
"""The network's output. Every input `x` but those of `Features` is state, and gives `next_x`."""

State = Mapping[str, np.ndarray]


@contextmanager
def refusing_damage(bundle: Bundle) -> Iterator[None]:
    try:
        yield
    except (ValueError, RuntimeError) as error:
        raise PlumegridError(
            f"LiteRT cannot run {bundle.folder / NETWORK}: {error}. Train the model again."
        ) from None


class Int8Network:
    """Holds no state of its own, so a step can be tried and thrown away."""

    def __init__(self, bundle: Bundle, threads: int = 1) -> None:
        # The layers are too small for LiteRT's own threads, so each of ours takes some places.
        with refusing_damage(bundle):
            content = bundle.files[NETWORK]
            self._interpreters = [
                Interpreter(model_content=content, num_threads=1) for _ in range(threads)
            ]
            signature = self._interpreters[0].get_signature_runner()
            self._inputs = signature.get_input_details()
            self._outputs = signature.get_output_details()
            del signature  # LiteRT will not allocate or run while this refers to its tensors.
            for interpreter in self._interpreters:
                interpreter.allocate_tensors()
        self._batch = int(self._outputs[CHANGES]["shape"][1])
        step = float(self._outputs[CHANGES]["quantization"][0])
        self.change_per_step = step * np.array(LEAD_UNITS[:-1], np.float32)[:, None]
        """By horizon."""

    def empty_state(self, places: int) -> State:
        rows = -(-places // self._batch) * self._batch
        return {
            name: np.full((rows, tensor["shape"][1]), tensor["quantization"][1], np.int8)
            for name, tensor in self._inputs.items()
            if name not in Features._fields
        }

    def step(self, state: State, features: Features, idle: Mask) -> tuple[State, Steps]:
        """The next state, and the changes as (channels, horizons, 3, places).

        `idle` marks the channels that no place measured in this hour.
        """
        places, rows = features.place.shape[1], len(next(iter(state.values())))
        padded = np.pad(features.place, [(0, 0), (0, rows - places)])
        after = {name: np.empty_like(table) for name, table in state.items()}
        changes = np.empty((self._outputs[CHANGES]["shape"][0], rows), np.int8)

        def run(interpreter: Interpreter, starts: Ints) -> None:
            interpreter.set_tensor(self._inputs["site"]["index"], features.site)
            for start in starts.tolist():
                batch = slice(start, start + self._batch)
                interpreter.set_tensor(self._inputs["place"]["index"], padded[:, batch])
                for name, table in state.items():
                    interpreter.set_tensor(self._inputs[name]["index"], table[batch])
                interpreter.invoke()
                for name, table in after.items():
                    table[batch] = interpreter.get_tensor(self._outputs[NEXT + name]["index"])
                changes[:, batch] = interpreter.get_tensor(self._outputs[CHANGES]["index"])

        shares = np.array_split(np.arange(0, rows, self._batch), len(self._interpreters))
        first, *others = zip(self._interpreters, shares, strict=True)
        with ThreadPoolExecutor(len(shares)) as pool:
            running = [pool.submit(run, *each) for each in others]
            run(*first)
            for each in running:
                each.result()
        by_lead = changes.reshape(len(idle), len(LEADS_H), 3, rows)
        by_lead[idle, 0] = by_lead[idle, -1]
        return after, by_lead[:, :-1, :, :places]
