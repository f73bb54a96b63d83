"""One grid of numbers to draw: measured, estimated or forecast, of a channel or of the index."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from ground.maps import ChannelMap, Hotspot, Method, Wind, map_channel
from ground.web.views.labels import calibration_label, joined_labels
from plumegrid import aqi, progress
from plumegrid.altitude import Band, busiest_band
from plumegrid.arrays import Floats
from plumegrid.channels import CHANNELS, POLLUTANTS
from plumegrid.errors import PlumegridError
from plumegrid.hourly import HOUR_S
from plumegrid.link import messages
from plumegrid.link.grids import unpack_grids
from plumegrid.model.forecaster import HORIZONS_H, Forecast
from plumegrid.readings import Readings
from plumegrid.site import OUTSIDE, Site

AQI = "aqi"
"""Stands in for a channel."""
Kind = Literal["measured", "estimated", "forecast"]


@dataclass(frozen=True)
class Layer:
    """Lists run row by row from the south-west cell. Null is not known."""

    kind: Kind
    channel: str
    value: list[float | None]
    start_s: float
    end_s: float
    labels: tuple[str, ...] = ()
    """Any of `simulated`, `calibrated`, `uncalibrated`, `outside_calibration` and `humid`."""
    extras: dict[str, list[float | None]] = field(default_factory=dict)
    """Per cell, where they exist: `sd`, `samples`, `known`, and the 90% band `low` and `high`."""
    leading: list[str] | None = None
    """For the index, the pollutant that sets it."""
    heights_m: tuple[float | None, float | None] | None = None
    wind: Wind | None = None
    background: float | None = None
    hotspots: tuple[Hotspot, ...] = ()
    horizon_h: int | None = None


def survey_layer(
    readings: Readings,
    site: Site,
    channel: str,
    kind: Kind,
    standard: aqi.Standard,
    band: Band | None = None,
) -> Layer:
    """Cell means, or the inversion."""
    require_valid(readings)
    method: Method = "mean" if kind == "measured" else "inversion"
    if channel != AQI:
        return map_layer(map_channel(readings, site, channel, method, band=band), readings)
    maps = concentration_maps(readings, site, POLLUTANTS, method, band)
    return index_layer([map_layer(each, readings) for each in maps], standard)


def require_valid(readings: Readings) -> Readings:
    if not len(readings.valid()):
        raise PlumegridError("There is no valid reading to map.")
    return readings


def concentration_maps(
    readings: Readings,
    site: Site,
    among: Collection[str] = CHANNELS,
    method: Method = "inversion",
    band: Band | None = None,
) -> list[ChannelMap]:
    """Of each channel that has valid readings on the site, all at the same height."""
    maps = []
    for name, own_band in concentration_bands(readings, site, among, band).items():
        progress.say(f"Mapping {name}")
        maps.append(map_channel(readings, site, name, method, band=own_band))
    return maps


def concentration_bands(
    readings: Readings, site: Site, among: Collection[str], band: Band | None
) -> dict[str, Band | None]:
    """The channels at one height, by default the busiest. None where that is a channel's own."""
    valid = readings.valid()
    valid = valid[site.cell_of(valid.lat, valid.lon) != OUTSIDE]
    common = band or busiest_band(valid.alt_m)
    own = {
        name: busiest_band(valid.alt_m[np.isfinite(valid.values[name])])
        for name in valid[common.holds(valid.alt_m)].channels
        if name in among and CHANNELS[name].is_concentration
    }
    return {name: band if each == common else common for name, each in own.items()}


def with_index(layers: Sequence[Layer], standard: aqi.Standard) -> list[Layer]:
    """The index first, if these layers have one."""
    try:
        return [index_layer(layers, standard), *layers]
    except PlumegridError:
        return list(layers)


def map_layer(made: ChannelMap, readings: Readings) -> Layer:
    """`readings` are those that the map was made from."""
    valid = readings.valid()
    calibrated = calibration_label(valid[made.band.holds(valid.alt_m)], made.channel)
    layer = Layer(
        "measured",
        made.channel,
        listed(made.value),
        made.start_s,
        made.end_s,
        (*calibrated, *made.labels),
        {"samples": made.samples.tolist()},
        heights_m=(made.band.low_m, made.band.high_m),
        wind=made.wind,
    )
    if made.method == "mean":
        return layer
    extras = {"sd": listed(made.sd), "known": listed(made.known), **layer.extras}
    return replace(
        layer, kind="estimated", extras=extras, background=made.background, hotspots=made.hotspots
    )


def onboard_layer(sent: messages.Layer, labels: tuple[str, ...]) -> Layer:
    """What a drone's int8 model made."""
    table = unpack_grids(sent.grids, sent.site.cells)
    hour_s = sent.made_ms // 1000 // HOUR_S * HOUR_S
    return _predicted(sent.channel, table, hour_s, sent.horizon_h, labels)


def forecast_layer(
    forecast: Forecast, channel: str, horizon_h: int, labels: tuple[str, ...]
) -> Layer:
    table = forecast.table(channel)[:, HORIZONS_H.index(horizon_h)]
    return _predicted(channel, table, forecast.hour.timestamp(), horizon_h, labels)


def index_layer(layers: Sequence[Layer], standard: aqi.Standard) -> Layer:
    """The indicative index of layers of one kind and time. Its band joins those of its parts."""
    layers = [each for name in POLLUTANTS for each in layers if each.channel == name]

    def graded(columns: Mapping[str, list[float | None]]) -> aqi.Index:
        return aqi.indicative({key: np.array(x, float) for key, x in columns.items()}, standard)

    index = graded({each.channel: each.value for each in layers})
    if not np.isfinite(index.value).any():
        needs = "PM2.5 or PM10" if standard == "vn" else "a pollutant that it grades"
        raise PlumegridError(f"There is no index here: {aqi.EDITIONS[standard]} needs {needs}.")
    first = layers[0]
    extras: dict[str, list[float | None]] = {
        end: listed(graded({each.channel: each.extras[end] for each in layers}).value)
        for end in ("low", "high")
        if end in first.extras
    }
    if "known" in first.extras:
        extras["known"] = first.extras["known"]
    return replace(
        first,
        channel=AQI,
        value=listed(index.value),
        end_s=min(each.end_s for each in layers),
        labels=joined_labels(each.labels for each in layers),
        extras=extras,
        leading=index.pollutant.tolist(),
        background=None,
        hotspots=(),
    )


def listed(values: Floats, decimals: int = 2) -> list[float | None]:
    """NaN becomes null when it is encoded."""
    return list(np.round(values.astype(float), decimals).tolist())


def _predicted(
    channel: str, table: Floats, made_s: float, horizon_h: int, labels: tuple[str, ...]
) -> Layer:
    value, low, high = map(listed, table)
    start_s, band = made_s + horizon_h * HOUR_S, {"low": low, "high": high}
    span_s = start_s, start_s + HOUR_S
    return Layer("forecast", channel, value, *span_s, labels, band, horizon_h=horizon_h)
