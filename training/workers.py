"""Independent jobs on this machine's cores or on a Dask cluster, through one code path."""

import os
import signal
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import dataclass
from multiprocessing import active_children, get_context
from typing import Annotated, TypeVar

from cyclopts import Parameter, validators
from threadpoolctl import threadpool_limits

from plumegrid import progress
from plumegrid.errors import PlumegridError

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_DEFAULT_JOBS = 4
"""Each process may hold its own TensorFlow and its own copy of the data."""
_CONNECT_S = 10


@Parameter(name="*")
@dataclass(frozen=True)
class Workers:
    jobs: Annotated[int | None, Parameter(validator=validators.Number(gte=1))] = None
    """The number of processes on this machine. By default one for each core, up to 4."""
    cluster: str | None = None
    """A Dask scheduler's address, such as tcp://HOST:8786, to run on in place of this machine."""

    def map(
        self, function: Callable[[Item], Result], items: Iterable[Item], label: str = "Run"
    ) -> list[Result]:
        """In the items' order. A call must be seeded and share nothing: it may run twice."""
        items = list(items)
        count = min(self.jobs or min(os.cpu_count() or 1, _MOST_DEFAULT_JOBS), len(items))
        if count <= 1 and not self.cluster:
            with threadpool_limits(1):
                return [function(item) for item in _counted(items, len(items), label)]
        with _cluster(self.cluster) if self.cluster else _processes(count) as executor:
            futures = [executor.submit(_on_one_thread, function, item) for item in items]
            for future in _counted(as_completed(futures), len(items), label):
                future.result()
            return [future.result() for future in futures]


LOCAL, SERIAL = Workers(), Workers(jobs=1)


def _counted(things: Iterable[Item], total: int, label: str) -> Iterator[Item]:
    progress.say(f"{label} 1 of {total}")
    for done, thing in enumerate(things, 1):
        yield thing
        progress.say(f"{label} {min(done + 1, total)} of {total}")


def _on_one_thread(function: Callable[[Item], Result], item: Item) -> Result:
    """Sums depend on the number of threads, and results must not depend on the machine."""
    for library in ("OMP_NUM", "OPENBLAS_NUM", "TF_NUM_INTRAOP", "TF_NUM_INTEROP"):
        os.environ[f"{library}_THREADS"] = "1"
    with threadpool_limits(1):
        return function(item)


@contextmanager
def _processes(count: int) -> Iterator[Executor]:
    others = set(active_children())
    # Spawned, since TensorFlow does not survive a fork. Ctrl-C is the parent's to handle.
    pool = ProcessPoolExecutor(
        count, get_context("spawn"), signal.signal, (signal.SIGINT, signal.SIG_IGN)
    )
    try:
        yield pool
    except BrokenExecutor:
        raise PlumegridError(
            "A worker process was killed, most likely for lack of memory. Give fewer --jobs."
        ) from None
    finally:
        for process in set(active_children()) - others:
            process.terminate()
        pool.shutdown(cancel_futures=True)


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    from distributed import Client

    try:
        client = Client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise PlumegridError(f"No Dask scheduler answers at {address}: {error}") from None
    with client:
        progress.say(f"Waiting for a worker at {address}")
        client.wait_for_workers(1)
        yield client.get_executor(pure=False)
