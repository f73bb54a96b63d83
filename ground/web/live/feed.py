"""Keeps the live state current, and encodes each change once for all viewers."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import suppress

import msgspec

from ground.flights import latest_survey
from ground.link.ingest import Ingest
from ground.station import Station
from ground.store.flights import Flight
from ground.web.live.alarms import Alarms, Rule
from ground.web.live.state import Live, drone_state
from plumegrid.errors import PlumegridError

_HEARTBEAT_S = 0.5
_LEAST_INTERVAL_S = 0.025


class Feed:
    def __init__(
        self, station: Station, ingest: Ingest, rules: Callable[[], Iterable[Rule]]
    ) -> None:
        self._station, self._ingest, self._rules = station, ingest, rules
        self._alarms = Alarms()
        self._revision, self._survey = -1, list[Flight]()
        self._viewers: set[asyncio.Event] = set()
        self._event, self._closed = b"", False

    @property
    def viewers(self) -> int:
        return len(self._viewers)

    def now(self) -> Live:
        drones, problem = self._ingest.fleet.drones(), self._ingest.problem
        try:
            if (revision := self._station.revision) != self._revision:
                self._survey = latest_survey(self._station)
                self._revision = revision
        except PlumegridError as error:
            problem = str(error)
        return Live(
            {name: drone_state(each, each.status) for name, each in drones.items() if each.status},
            self._ingest.fleet.refused(),
            problem,
            self._alarms.update(drones, self._rules()),
            self._survey,
            self._revision,
        )

    async def run(self) -> None:
        loop, news = asyncio.get_running_loop(), asyncio.Event()

        def on_news() -> None:
            if self._viewers and not news.is_set():
                loop.call_soon_threadsafe(news.set)

        self._ingest.fleet.on_news = on_news
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(news.wait(), _HEARTBEAT_S)
            news.clear()
            if self._viewers:
                self._event = self._encoded()
                for viewer in self._viewers:
                    viewer.set()
            await asyncio.sleep(_LEAST_INTERVAL_S)

    async def events(self) -> AsyncIterator[bytes]:
        """Server-sent events. A slow viewer skips states, and holds up nobody."""
        viewer = asyncio.Event()
        self._viewers.add(viewer)
        try:
            yield self._encoded()
            while await viewer.wait() and not self._closed:
                viewer.clear()
                yield self._event
        finally:
            self._viewers.discard(viewer)

    def close(self) -> None:
        self._closed = True
        for viewer in self._viewers:
            viewer.set()

    def _encoded(self) -> bytes:
        return b"data: " + msgspec.json.encode(self.now()) + b"\n\n"
