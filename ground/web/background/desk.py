"""Asking the workers about flights. Each answer is kept until their readings change."""

import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial

from ground.web.background import tasks
from ground.web.background.tasks import MapRequest, Selection
from ground.web.background.workers import Workers
from ground.web.views.layers import AQI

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
        if request.kind == "measured":
            return await self.ask(tasks.layer, flights, *request)
        if request.channel == AQI and (
            parts := await self.quick.run(tasks.index_parts, flights, request)
        ):
            return await self._index(flights, parts, hurry)
        return await self.slow.shared(
            partial(self.revision, flights), tasks.layer, flights, *request
        )

    async def _index(self, flights: Selection, parts: list[MapRequest], hurry: bool) -> bytes:
        """It shares its pollutants' maps. In a hurry, each worker renews only one of them.

        Those are the first, which sets the index, and the oldest. No map of over ten seconds ago
        is used for readings that have changed.
        """
        wanted = self.revision(flights)
        kept = {each: self.slow.kept(tasks.layer, flights, *each) for each in parts}
        by_turn = [parts[0], *sorted(parts[1:], key=lambda each: kept[each].started_s)]
        due = [each for each in by_turn if kept[each].revision < wanted]
        since_s = time.monotonic() - _OLDEST_PART_S
        can_wait = [each for each in due[self.slow.processes :] if kept[each].started_s > since_s]
        renewed = [each for each in due if not (hurry and each in can_wait)]
        await self.slow.in_turns(partial(self.layer, flights, each) for each in renewed)
        bodies = [each.body for each in kept.values()]
        return await self.quick.run(tasks.index, bodies, parts[0].standard, renewed != due)
