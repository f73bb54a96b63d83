"""Messages that wait for ingest. Past a limit they are refused unread, and drones send them again.

It never makes the connection wait, which would miss its keep-alive and leave the broker to queue.
"""

import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator

from plumegrid.link.envelope import MAX_MESSAGE_BYTES, Refused

MAX_MESSAGES_PER_S = 500
"""Of each drone. In flight one sends about 20."""
MAX_WAITING_BYTES = 32 * MAX_MESSAGE_BYTES

_OVERHEAD_BYTES = 200
"""About what Python needs to hold an empty message."""
_TAKE_FOR_S = 0.1

Mail = tuple[str, bytes]
"""The topic and the payload."""


class Inbox:
    def __init__(self, clock_s: Callable[[], float] = time.monotonic) -> None:
        self._clock_s = clock_s
        self._waiting: deque[Mail] = deque()
        self._waiting_bytes = 0
        self._second = -1
        self._counts: Counter[str] = Counter()
        self._arrived = threading.Condition()

    def put(self, topic: str, payload: bytes) -> None:
        """Raises `Refused`."""
        if len(payload) > MAX_MESSAGE_BYTES:
            raise Refused("oversized")
        if (second := int(self._clock_s())) != self._second:
            self._second, self._counts = second, Counter()
        self._counts[topic] += 1
        if self._counts[topic] > MAX_MESSAGES_PER_S:
            raise Refused("too frequent")
        with self._arrived:
            if self._waiting_bytes >= MAX_WAITING_BYTES:
                raise Refused("station busy")
            self._waiting.append((topic, payload))
            self._waiting_bytes += len(payload) + _OVERHEAD_BYTES
            self._arrived.notify()

    def take(self, timeout_s: float) -> Iterator[Mail]:
        """What has piled up, for one commit, so that a slow disk only makes the commits larger.

        A message can inflate a thousandfold. So it ends when the caller has spent a tenth of a
        second on unpacking them, which bounds the memory that they take.
        """
        with self._arrived:
            count = self._arrived.wait_for(lambda: len(self._waiting), timeout_s)
        end_s = self._clock_s() + _TAKE_FOR_S
        for _ in range(count):
            with self._arrived:
                topic, payload = self._waiting.popleft()
                self._waiting_bytes -= len(payload) + _OVERHEAD_BYTES
            yield topic, payload
            if self._clock_s() > end_s:
                return
