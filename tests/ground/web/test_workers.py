import asyncio
import os

import pytest

from ground.web.background.workers import Workers
from plumegrid.errors import PlumegridError


def test_viewers_share_one_computation_until_the_readings_change_and_a_crash_is_survived():
    pool = Workers(1)

    async def twenty_viewers(revision):
        asked = (pool.shared(lambda: revision, os.urandom, 16) for _ in range(20))
        return set(await asyncio.gather(*asked))

    async def scenario():
        first = await twenty_viewers(1)
        assert len(first) == 1 and await twenty_viewers(1) == first
        with pytest.raises(PlumegridError, match="ended"):
            await pool.run(os._exit, 1)
        second = await twenty_viewers(2)
        assert len(second) == 1 and second != first

    try:
        asyncio.run(scenario())
    finally:
        pool.stop()
