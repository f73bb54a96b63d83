"""A pool of processes, with one computation for all viewers who ask the same."""

import asyncio
import importlib
import math
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Hashable, Iterable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, field
from multiprocessing.connection import Connection, wait
from multiprocessing.context import BaseContext
from typing import Any, Generic, TypeVar

from ground.web import limits
from ground.web.background.priority import give_way
from plumegrid.errors import PlumegridError

_Result = TypeVar("_Result")
_TASKS = "ground.web.background.tasks"
_REST_S = 0.4
"""Between the starts of two computations of the same thing."""
_KEPT_BYTES = 64_000_000
_KEPT_ANSWERS = 500


@dataclass
class Answer(Generic[_Result]):
    result: _Result
    """None until the first has been made."""
    size: int = 0
    revision: float = -math.inf
    started_s: float = -math.inf
    """On the monotonic clock."""
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


def preload() -> BaseContext:
    """On Linux one process starts to load the libraries now, and each worker is a copy of it."""
    if sys.platform != "linux":
        return multiprocessing.get_context("spawn")
    from multiprocessing import forkserver

    forkserver.set_forkserver_preload([_TASKS])
    forkserver.ensure_running()
    return multiprocessing.get_context("forkserver")


class Workers:
    """They start on first use, unless `start` is called sooner."""

    def __init__(self, processes: int) -> None:
        self.processes = processes
        self._pool: ProcessPoolExecutor | None = None
        self._answers: OrderedDict[Hashable, Answer[Any]] = OrderedDict()
        self._waiting = 0
        self._lifeline, self._held = multiprocessing.Pipe(duplex=False)

    async def start(self) -> None:
        if self._pool is None:
            await asyncio.gather(*(self.run(int) for _ in range(self.processes)))

    def stop(self) -> None:
        """Whatever they are doing."""
        self._held.close()
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    async def run(self, task: Callable[..., _Result], *arguments: Any) -> _Result:
        if self._waiting >= limits.WAITING_TASKS:
            raise limits.Busy(f"{self._waiting} maps and files are waiting. Try again soon.", 10)
        pool = self._pool = self._pool or ProcessPoolExecutor(
            self.processes, preload(), _prepare, (self._lifeline,)
        )
        self._waiting += 1
        try:  # Submitting waits while a process starts.
            return await asyncio.wrap_future(await asyncio.to_thread(pool.submit, task, *arguments))
        except BrokenProcessPool:
            if pool is self._pool:
                self._pool = None
            raise PlumegridError(
                "The process that makes maps ended, perhaps for lack of memory. Try again."
            ) from None
        finally:
            self._waiting -= 1

    async def shared(
        self, revision: Callable[[], int], task: Callable[..., _Result], *arguments: Hashable
    ) -> _Result:
        """An answer that is at least as new as `revision()` is now."""
        wanted, answer = revision(), self.kept(task, *arguments)
        async with answer.lock:
            if answer.revision < wanted:
                await asyncio.sleep(max(0, answer.started_s + _REST_S - time.monotonic()))
                started_s, current = time.monotonic(), revision()
                answer.result = await self.run(task, *arguments)
                answer.size = len(pickle.dumps(answer.result))
                answer.started_s, answer.revision = started_s, current
                self._forget_oldest()
        return answer.result

    def kept(self, task: Callable[..., _Result], *arguments: Hashable) -> Answer[_Result]:
        """The last answer of `shared`, however old."""
        answer = self._answers.setdefault((task, arguments), Answer(None))
        self._answers.move_to_end((task, arguments))
        if len(self._answers) > _KEPT_ANSWERS:
            self._answers.popitem(last=False)
        return answer

    async def in_turns(self, requests: Iterable[Callable[[], Awaitable[_Result]]]) -> list[_Result]:
        """No more at once than there are workers, so that another viewer's map gets in between."""
        turns = asyncio.Semaphore(self.processes)

        async def in_turn(request: Callable[[], Awaitable[_Result]]) -> _Result:
            async with turns:
                return await request()

        return await asyncio.gather(*map(in_turn, requests))

    def _forget_oldest(self) -> None:
        while sum(each.size for each in self._answers.values()) > _KEPT_BYTES:
            self._answers.popitem(last=False)


def _prepare(lifeline: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with, args=[lifeline], daemon=True).start()
    give_way(os.getpid())
    importlib.import_module(_TASKS)


def _end_with(lifeline: Connection) -> None:
    """Its other end closes when the pool is stopped, or the station is killed."""
    wait([lifeline])
    os._exit(0)
