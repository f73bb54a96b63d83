"""Files made from chosen flights."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from fastapi.responses import FileResponse
from starlette.background import BackgroundTask

from ground.files.times import format_time
from ground.web.api.console import Console, Current, FlightIds
from ground.web.api.maps import Finite, band_at
from ground.web.background import tasks
from ground.web.pages import Language
from ground.web.report import ReportOptions
from plumegrid.channels import channel_named

router = APIRouter(prefix="/downloads", tags=["downloads"], default_response_class=FileResponse)


@router.get("/readings.csv")
async def readings(console: Current, flights: FlightIds) -> FileResponse:
    """The readings table, flagged readings included."""
    return await _download(console, flights, "readings.csv", tasks.readings_file)


@router.get("/notes.csv")
async def notes(console: Current, flights: FlightIds) -> FileResponse:
    """The notes taken during and around the flights."""
    return await _download(console, flights, "notes.csv", tasks.notes_file)


@router.get("/tracks.kml")
async def tracks(console: Current, flights: FlightIds) -> FileResponse:
    """The tracks and notes, for Google Earth or a GIS."""
    return await _download(console, flights, "tracks.kml", tasks.tracks_file)


@router.get("/map.{suffix}")
async def map_file(
    console: Current,
    suffix: Literal["csv", "geojson", "tif", "kmz", "png"],
    flights: FlightIds,
    channel: str,
    alt_m: Finite = None,
) -> FileResponse:
    """The estimated map, as `plumegrid map` writes it."""
    name = f"{channel_named(channel).name}.{suffix}"
    return await _download(console, flights, name, tasks.map_file, channel, band_at(alt_m))


@router.get("/report.html")
async def report(
    console: Current,
    flights: FlightIds,
    language: Language = "en",
    tz: str = "UTC",
    purpose: Annotated[str, Query(max_length=2000)] = "",
) -> FileResponse:
    """The report, as `plumegrid report` writes it."""
    standard = console.preferences.standard
    options = ReportOptions(language=language, standard=standard, tz=tz, purpose=purpose)
    return await _download(console, flights, "report.html", tasks.report_file, options)


async def _download(
    console: Console, flights: list[int], name: str, task: Callable[..., None], *arguments: object
) -> FileResponse:
    selection = console.select(flights)
    start = format_time(min(console.flight(each).start_s for each in flights)).replace(":", "")
    scratch = TemporaryDirectory(prefix="plumegrid-download-", ignore_cleanup_errors=True)
    path = Path(scratch.name) / name
    await console.desk.slow.run(task, selection, path, *arguments)
    return FileResponse(
        path, filename=f"{start}-{name}", background=BackgroundTask(scratch.cleanup)
    )
