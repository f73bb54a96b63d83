"""What the console's workers do. Each opens the station itself, and gives back finished bytes."""

import functools
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import msgspec

from ground.files.writer import write_table
from ground.flights import readings_of
from ground.flights.account import account_of, notes_on
from ground.flights.exports import write_notes, write_tracks
from ground.maps import ChannelMap, map_channel
from ground.models.hindsight import hindsight
from ground.station import Station
from ground.store.flights import Flight
from ground.store.thermal import THERMAL, with_whole_frames
from ground.web.options import ReportOptions
from ground.web.report import write_report
from ground.web.views.layers import (
    Kind,
    Layer,
    concentration_bands,
    index_layer,
    map_layer,
    require_valid,
    survey_layer,
)
from ground.web.views.plans import PlanRequest, plan_view
from ground.web.views.summary import summarise
from ground.web.views.trace import trace_of
from plumegrid.altitude import Band
from plumegrid.defaults import Standard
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
        found = filter(None, map(self.station.flights.get, self.flight_ids))
        return sorted(found, key=lambda each: (each.start_s, each.id))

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


class Estimate(NamedTuple):
    made: ChannelMap | PlumegridError
    answer: bytes
    """As `layer` gives it."""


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


def estimate(selection: Selection, request: MapRequest) -> Estimate:
    channel, site = request.channel, selection.station.site
    readings = selection.readings(channel).between(None, request.until_s)
    try:
        made = map_channel(require_valid(readings), site, channel, band=request.band)
    except PlumegridError as error:
        return Estimate(error, msgspec.json.encode(MapAnswer(None, str(error))))
    return Estimate(made, msgspec.json.encode(MapAnswer(map_layer(made, readings))))


def parts(selection: Selection, request: MapRequest, among: Collection[str]) -> list[MapRequest]:
    """The map of each concentration at one height, first that which sets the site's index."""
    readings, site = selection.readings().between(None, request.until_s), selection.station.site
    bands = concentration_bands(readings, site, among, request.band)
    summary = summarise(readings, site, request.standard)
    leading = summary and summary.grade and summary.grade.leading
    names = sorted(bands, key=lambda name: name != leading)
    return [request._replace(channel=name, band=bands[name]) for name in names]


def index(encoded: Sequence[bytes], standard: Standard, behind: bool) -> bytes:
    """From each pollutant's answer of `layer`. Without one of them it could be too low."""
    answers = [msgspec.json.decode(each, type=MapAnswer) for each in encoded]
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


def report_file(
    selection: Selection, path: Path, options: ReportOptions, maps: Sequence[ChannelMap] | None
) -> None:
    is_unedited = selection.station.edits == selection.edits
    write_report(selection.station, selection.flights, options, path, maps if is_unedited else None)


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
