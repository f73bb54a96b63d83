"""The drones, now."""

from dataclasses import dataclass

import numpy as np
from fastapi import APIRouter, Response
from fastapi.responses import StreamingResponse

from ground.web import limits
from ground.web.api.console import Current, json_response
from ground.web.live.state import Live

router = APIRouter(tags=["live"])


@dataclass(frozen=True)
class Thermal:
    celsius: list[float]
    """24 rows of 32 pixels, as seen from above with the nose up."""
    age_s: float


@router.get("/live", response_model=Live)
async def live(console: Current) -> Response:
    """Each drone's preflight check, position and latest values with their ages, and the alarms."""
    return json_response(console.feed.now())


@router.get("/live/events", response_class=StreamingResponse)
async def live_events(console: Current) -> Response:
    """The same as server-sent events: at each change, and at least twice a second."""
    if console.feed.viewers >= limits.VIEWERS:
        raise limits.Busy(f"The limit is {limits.VIEWERS} viewers at once. Close a page.", 10)
    return StreamingResponse(console.feed.events(), media_type="text/event-stream")


@router.get("/live/thermal", response_model=Thermal | None)
async def thermal_picture(console: Current, drone: str) -> Response:
    """The latest thermal frame since the drone was switched on, if there is one."""
    heard = console.ingest.fleet.drones().get(drone)
    if not (heard and (picture := console.station.records.latest_picture(drone, heard.boot))):
        return json_response(None)
    celsius = np.frombuffer(picture.pixels, "<i2") / 100
    return json_response(Thermal(celsius.tolist(), heard.age_s(picture.reading.clock_ms)))
