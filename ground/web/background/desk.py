"""Asking the workers about flights. Each answer is kept until their readings change."""

import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ground.maps import ChannelMap
from ground.web.background import tasks
from ground.web.background.tasks import Estimate, MapRequest, Selection
from ground.web.background.workers import Workers
from ground.web.options import ReportOptions
from ground.web.views.layers import AQI
from plumegrid.channels import CHANNELS, POLLUTANTS
from plumegrid.errors import PlumegridError

_OLDEST_PART_S = 10


@dataclass(frozen=True)
class Desk:
    quick: Workers
    """For what takes milliseconds, so that no report or estimate holds up the live map."""
    slow: Workers
    revision: Callable[[Selection], int]

    async def ask(self, task: Callable[..., bytes], flights: Selection, *more: Hashable) -> bytes:
        return await self.quick.shared(partial(self.revision, flights), task, flights, *more)

    async def layer(self, flights: Selection, request: MapRequest, hurry: bool = False) -> bytes:
        if request.kind == "estimated" and request.channel != AQI:
            return (await self._estimate(flights, request)).answer
        if request.kind == "estimated" and (
            parts := await self.quick.run(tasks.parts, flights, request, POLLUTANTS)
        ):
            return await self._index(flights, parts, hurry)
        return await self.ask(tasks.layer, flights, *request)

    async def channel_map(self, flights: Selection, request: MapRequest) -> ChannelMap:
        """The one behind the estimated layer, so a download need not wait for it again."""
        made = (await self._estimate(flights, request)).made
        if isinstance(made, PlumegridError):
            raise PlumegridError(str(made))
        return made

    async def write_report(self, flights: Selection, path: Path, options: ReportOptions) -> None:
        revision, request = self.revision(flights), MapRequest(AQI, "estimated", options.standard)
        parts = await self.quick.run(tasks.parts, flights, request, tuple(CHANNELS))
        parts.sort(key=lambda each: list(CHANNELS).index(each.channel))
        maps = await self.slow.in_turns(partial(self.channel_map, flights, each) for each in parts)
        # In flight the readings have moved on, and a report's maps must be of its own table.
        current = maps if self.revision(flights) == revision else None
        await self.slow.run(tasks.report_file, flights, path, options, current)

    async def _estimate(self, flights: Selection, request: MapRequest) -> Estimate:
        revision = partial(self.revision, flights)
        return await self.slow.shared(revision, tasks.estimate, flights, request)

    async def _index(self, flights: Selection, parts: list[MapRequest], hurry: bool) -> bytes:
        """It shares its pollutants' maps. In a hurry, each worker renews only one of them.

        Those are the first, which sets the index, and the oldest. No map of over ten seconds ago
        is used for readings that have changed.
        """
        wanted = self.revision(flights)
        kept = {each: self.slow.kept(tasks.estimate, flights, each) for each in parts}
        by_turn = [parts[0], *sorted(parts[1:], key=lambda each: kept[each].started_s)]
        due = [each for each in by_turn if kept[each].revision < wanted]
        since_s = time.monotonic() - _OLDEST_PART_S
        can_wait = [each for each in due[self.slow.processes :] if kept[each].started_s > since_s]
        renewed = [each for each in due if not (hurry and each in can_wait)]
        fresh = await self.slow.in_turns(partial(self._estimate, flights, each) for each in renewed)
        estimates = [*fresh, *(kept[each].result for each in parts if each not in renewed)]
        answers = [each.answer for each in estimates]
        return await self.quick.run(tasks.index, answers, parts[0].standard, renewed != due)
