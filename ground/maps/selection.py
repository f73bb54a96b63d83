"""Which readings go into a map, and what must be said about them."""

import math

import numpy as np

from ground.files.account import counted
from ground.files.times import format_time
from ground.maps.channel_map import Wind
from ground.store.surveys import latest_survey
from plumegrid.altitude import Band, busiest_band
from plumegrid.arrays import Floats
from plumegrid.channels import HUMID_PERCENT, PARTICLES, channel_named
from plumegrid.errors import PlumegridError
from plumegrid.readings import Flag, Readings
from plumegrid.site import Site

# Optical counters read high above this (Jayaratne et al. 2018, AMT 11:4883).
_HUMIDITY_HOLDS_S = 1800.0
_CALM_M_S = 0.5
_LEAST_STEADINESS = 0.5


def survey_between(
    readings: Readings, channel: str, since_s: float | None, until_s: float | None, latest: bool
) -> Readings:
    """The readings in a span. If `latest` and it has no start, only the channel's last survey."""
    kept = readings
    if since_s is not None:
        kept = kept[kept.time_s >= since_s]
    if until_s is not None:
        kept = kept[kept.time_s <= until_s]
    if not len(kept):
        if not np.isfinite(readings.time_s).any():
            raise PlumegridError("There are no readings to map. Fly a survey, or import one.")
        first, last = (format_time(float(f(readings.time_s))) for f in (np.nanmin, np.nanmax))
        raise PlumegridError(
            f"No reading is between --since and --until: they run {first} to {last}."
        )
    return latest_survey(kept, channel) if latest and since_s is None else kept


def measured(readings: Readings, channel: str) -> tuple[Readings, Readings]:
    """A channel's readings, and the valid ones among them, of which there are some."""
    rows = readings[np.isfinite(readings.column(channel_named(channel).name))]
    if not len(rows):
        others = ", ".join(readings.channels) or "nothing"
        raise PlumegridError(f"There are no {channel} readings. These readings hold {others}.")
    if np.isnan(rows.lat).all():
        raise PlumegridError(f"No {channel} reading has a position. Give --track or --places.")
    valid = rows.valid()
    if not len(valid):
        raise PlumegridError(
            f"None of the {len(rows)} {channel} readings is valid: each lacks a time or a"
            " position, or was taken in warm-up, on the ground or by a faulty sensor."
        )
    return rows, valid


def usable(
    readings: Readings, site: Site, channel: str, band: Band | None
) -> tuple[Readings, Band, list[str]]:
    """A channel's valid readings in one band on or near the site, and notes on the others."""
    rows, valid = measured(readings, channel)
    reach = np.abs(site.to_local(valid.lat, valid.lon)).max(axis=0) / site.half_width_m
    if not (reach <= 1).any():
        raise PlumegridError(
            f"No {channel} reading is on the site at {site.lat},{site.lon}; the first is at"
            f" {valid.lat[0]:.5f},{valid.lon[0]:.5f}. Check --center and --size."
        )
    band = band or busiest_band(valid.alt_m[reach <= 1])
    near = valid[reach <= 2]
    kept = near[band.holds(near.alt_m)]
    if not len(kept):
        raise PlumegridError(
            f"No {channel} reading is between {band.low_m:g} and {band.high_m:g} m. Heights run"
            f" from {near.alt_m.min():.0f} to {near.alt_m.max():.0f} m: choose one with --alt."
        )
    left_out = {"invalid": len(rows) - len(valid), "far from the site": len(valid) - len(near)}
    if len(kept) < len(near):
        other = busiest_band(near.alt_m[~band.holds(near.alt_m)])
        most_m = (other.low_m + other.high_m) / 2
        left_out[f"at other heights, most near {most_m:.0f} m"] = len(near) - len(kept)
    notes = [f"Left out as {why}: {counted(n, 'reading')}." for why, n in left_out.items() if n]
    return kept.in_time_order(), band, notes


def labels_of(mapped: Readings, channel: str, everything: Readings) -> tuple[str, ...]:
    """Humidity may come from another instrument, so it is sought in `everything`."""
    applies = {
        "simulated": mapped.flagged(Flag.SIMULATED).any(),
        "uncalibrated": mapped.uncalibrated(channel).any(),
        "outside_calibration": mapped.flagged(Flag.OUTSIDE_CALIBRATION).any(),
        "humid": channel in PARTICLES and _was_humid(mapped.time_s, everything),
    }
    return tuple(label for label, holds in applies.items() if holds)


def _was_humid(time_s: Floats, readings: Readings) -> bool:
    humidity = readings[np.isfinite(readings.column("humidity"))].valid().in_time_order()
    if not len(humidity):
        return False
    nearest = np.rint(np.interp(time_s, humidity.time_s, np.arange(len(humidity)))).astype(int)
    recent = np.abs(humidity.time_s[nearest] - time_s) <= _HUMIDITY_HOLDS_S
    return bool((humidity.values["humidity"][nearest[recent]] > HUMID_PERCENT).any())


def measured_wind(readings: Readings, start_s: float, end_s: float) -> Wind | None:
    """The mean wind, unless it was calm or had no prevailing direction."""
    during = (readings.time_s >= start_s) & (readings.time_s <= end_s)
    rows = readings[during & np.isfinite(readings.column("wind_from"))].valid()
    # An autopilot that does not estimate the wind reports zeros, so a calm says nothing.
    rows = rows[~(rows.column("wind_speed") < _CALM_M_S)]
    if not len(rows):
        return None
    mean = np.exp(1j * np.radians(rows.values["wind_from"])).mean()
    if abs(mean) < _LEAST_STEADINESS:
        return None
    speeds_m_s = rows.column("wind_speed")[np.isfinite(rows.column("wind_speed"))]
    return Wind(
        from_deg=float(np.angle(mean, deg=True) % 360),
        spread_deg=math.degrees(math.sqrt(max(-2 * math.log(abs(mean)), 0))),
        speed_m_s=float(speeds_m_s.mean()) if len(speeds_m_s) else None,
    )
