"""A map in words, for the terminal and for the files that carry it."""

import math

from ground.files.account import counted
from ground.files.times import format_time
from ground.maps.channel_map import ChannelMap, Hotspot, Plumes
from plumegrid.channels import CHANNELS

_METHODS = {
    "inversion": "Estimated by lag-aware inversion",
    "mean": "Measured cell means",
    "idw": "Estimated by inverse distance weighting",
    "kriging": "Estimated by ordinary kriging",
}
_LABELS = {
    "simulated": "Simulated: not real air.",
    "uncalibrated": "Uncalibrated: the values are indicative.",
    "outside_calibration": "Outside calibration: some readings are beyond its ranges or dates.",
    "humid": "Humid: above 75% RH, particle counters read high unless calibrated for it.",
}


def title(made: ChannelMap) -> str:
    channel = CHANNELS[made.channel]
    return f"{channel.label}, {channel.unit}"


def provenance(made: ChannelMap) -> list[str]:
    """When, where and how."""
    height = ""
    if math.isfinite(made.band.low_m):
        height = f", at {made.band.low_m:g} to {made.band.high_m:g} m"
    side, readings = made.site.side, counted(int(made.samples.sum()), "reading")
    return [
        f"{format_time(made.start_s)} to {format_time(made.end_s)}{height}.",
        f"{_METHODS[made.method]}: {readings}, {side} x {side} cells of {made.site.cell_m:g} m.",
        *([_history_in_words(made.plumes)] if made.plumes else []),
    ]


def cautions(made: ChannelMap) -> list[str]:
    return [_LABELS[label] for label in made.labels]


def wind_in_words(made: ChannelMap) -> str:
    if made.wind is None:
        return "The wind is not known."
    speed = "" if made.wind.speed_m_s is None else f" at {made.wind.speed_m_s:.1f} m/s"
    return f"Wind from {round(made.wind.from_deg) % 360}°{speed}."


def hotspot_in_words(made: ChannelMap, spot: Hotspot) -> str:
    return (
        f"{spot.peak:.1f} ± {spot.sd:.1f} {CHANNELS[made.channel].unit} at"
        f" {spot.lat:.6f},{spot.lon:.6f}, {spot.excess:.1f} above the background"
        f"{', from a new source' if spot.is_new else ''}"
    ).replace(" ± nan", "")


def summary(made: ChannelMap) -> list[str]:
    background = "Upwind background" if made.wind else "Background (the cleaner cells)"
    return [
        title(made),
        *provenance(made),
        *cautions(made),
        *made.notes,
        *(
            f"{lag.sensor or 'The sensor'} as fitted: T90 {lag.t90_s:.0f} s,"
            f" delay {lag.delay_s:.1f} s."
            for lag in made.lags
        ),
        wind_in_words(made),
        f"{background}: {made.background:.1f}. {counted(len(made.hotspots), 'hotspot')}.",
        *(
            f"  {number}. {hotspot_in_words(made, spot)}{_source(spot)}."
            for number, spot in enumerate(made.hotspots, 1)
        ),
    ]


def _history_in_words(plumes: Plumes) -> str:
    absent = f", {plumes.absent} not seen and so not drawn" if plumes.absent else ""
    new = f", {plumes.new} new" if plumes.new else ""
    return (
        f"Uses the history since {format_time(plumes.since_s)[:10]}:"
        f" {counted(plumes.lasting, 'lasting source')}{new}{absent}."
    )


def _source(spot: Hotspot) -> str:
    return (
        f"; its source is likely within {spot.source_reach_m:.0f} m upwind"
        if spot.source_area
        else ""
    )
