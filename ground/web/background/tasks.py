"""What the console's workers do. Each opens the station itself, and gives back finished bytes."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import msgspec

from ground.files import write_table
from ground.flights import readings_of
from ground.flights.account import account_of, notes_on
from ground.flights.exports import write_notes, write_tracks
from ground.maps import map_channel
from ground.maps.outputs import write_map
from ground.models.hindsight import hindsight
from ground.station import Station
from ground.store.flights import Flight
from ground.store.thermal import THERMAL, with_whole_frames
from ground.web.report import ReportOptions, write_report
from ground.web.views.layers import Kind, Layer, concentration_bands, index_layer, survey_layer
from ground.web.views.plans import PlanRequest, plan_view
from ground.web.views.summary import summarise
from ground.web.views.trace import trace_of
from plumegrid.altitude import Band
from plumegrid.aqi import Standard
from plumegrid.channels import POLLUTANTS
from plumegrid.errors import PlumegridError
from plumegrid.readings import Readings


@dataclass(frozen=True)
class Selection:
    folder: Path
    flight_ids: tuple[int, ...]
    edits: int = 0
    """As `Station.edits`, so that nothing made before an exclusion is used after it."""

    @property
    def station(self) -> Station:
        return _station(self.folder)

    @property
    def flights(self) -> list[Flight]:
        return [flight for each in self.flight_ids if (flight := self.station.flights.get(each))]

    def readings(self, channel: str = "") -> Readings:
        """For the ground's temperature, thermal frames serve better than their means."""
        read = _with_frames if channel == THERMAL else _readings
        parts = [read(self.folder, flight, self.edits) for flight in self.flights]
        return Readings.concatenate(parts).in_time_order()


class MapRequest(NamedTuple):
    channel: str
    kind: Kind
    standard: Standard
    band: Band | None = None
    until_s: float | None = None


@dataclass(frozen=True)
class MapAnswer:
    layer: Layer | None
    reason: str = ""
    """Why there is no layer."""
    behind: bool = False
    """Whether a part of it lacks the last seconds of readings. Asking again catches up."""


def layer(
    selection: Selection,
    channel: str,
    kind: Kind,
    standard: Standard,
    band: Band | None,
    until_s: float | None,
) -> bytes:
    """`null` where there is nothing to map, as at the start of every flight."""
    readings = selection.readings(channel).between(None, until_s)
    try:
        made = survey_layer(readings, selection.station.site, channel, kind, standard, band)
    except PlumegridError as error:
        return msgspec.json.encode(MapAnswer(None, str(error)))
    return msgspec.json.encode(MapAnswer(made))


def index_parts(selection: Selection, request: MapRequest) -> list[MapRequest]:
    """The map of each pollutant, first that of the one which sets the site's index."""
    readings, site = selection.readings().between(None, request.until_s), selection.station.site
    bands = concentration_bands(readings, site, POLLUTANTS, request.band)
    summary = summarise(readings, site, request.standard)
    leading = summary and summary.grade and summary.grade.leading
    names = sorted(bands, key=lambda name: name != leading)
    return [request._replace(channel=name, band=bands[name]) for name in names]


def index(parts: Sequence[bytes], standard: Standard, behind: bool) -> bytes:
    """From each pollutant's answer of `layer`. Without one of them it could be too low."""
    answers = [msgspec.json.decode(each, type=MapAnswer) for each in parts]
    if missing := [each for each in answers if not each.layer]:
        return msgspec.json.encode(missing[0])
    try:
        made = index_layer([each.layer for each in answers if each.layer], standard)
    except PlumegridError as error:
        return msgspec.json.encode(MapAnswer(None, str(error)))
    return msgspec.json.encode(MapAnswer(made, behind=behind))


def trace(selection: Selection) -> bytes:
    return msgspec.json.encode(trace_of(selection.readings(), selection.station.site))


def account(selection: Selection) -> bytes:
    (flight,) = selection.flights
    return msgspec.json.encode(account_of(selection.station, flight, selection.readings()))


def past_forecasts(folder: Path) -> bytes:
    return msgspec.json.encode(hindsight(_station(folder)))


def plan(folder: Path, request: PlanRequest) -> bytes:
    return msgspec.json.encode(plan_view(_station(folder), request), enc_hook=float)


def readings_file(selection: Selection, path: Path) -> None:
    write_table(selection.readings(), path)


def notes_file(selection: Selection, path: Path) -> None:
    write_notes(notes_on(selection.station, selection.flights), path)


def tracks_file(selection: Selection, path: Path) -> None:
    tracks = {each: _alone(selection, each).readings() for each in selection.flights}
    write_tracks(tracks, notes_on(selection.station, selection.flights), path)


def map_file(selection: Selection, path: Path, channel: str, band: Band | None) -> None:
    site = selection.station.site
    write_map(map_channel(selection.readings(channel), site, channel, band=band), path)


def report_file(selection: Selection, path: Path, options: ReportOptions) -> None:
    write_report(selection.station, selection.flights, options, path)


def _alone(selection: Selection, flight: Flight) -> Selection:
    return replace(selection, flight_ids=(flight.id,))


_station = functools.cache(Station.open)


@functools.lru_cache(maxsize=16)
def _readings(folder: Path, flight: Flight, _edits: int) -> Readings:
    return readings_of(_station(folder), [flight])


@functools.lru_cache(maxsize=16)
def _with_frames(folder: Path, flight: Flight, edits: int) -> Readings:
    station = _station(folder)
    return with_whole_frames(_readings(folder, flight, edits), station, station.site)
