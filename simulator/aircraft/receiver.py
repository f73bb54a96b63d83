"""A GPS receiver on an aircraft that has no autopilot to ask. It writes NMEA once a second."""

import math
from datetime import UTC, datetime

from pynmeagps import calc_checksum

from plumegrid.site import Site
from simulator.aircraft.airframe import Airframe

_KNOT_M_S = 1852 / 3600
_GPS_EPOCH_S = 315_964_800
_STANDS_S = 10.0
_MAX_BACKLOG_S = 60


class SimulatedReceiver(Airframe):
    """Is switched on at its first step. The pilot takes off after ten seconds with a fix."""

    def __init__(
        self, site: Site, *, home: tuple[float, float] = (0.0, 0.0), time_to_fix_s: float = 30.0
    ) -> None:
        super().__init__(site, home)
        self._time_to_fix_s = time_to_fix_s
        self._on_s = math.nan

    def step(self, time_s: float, received: bytes = b"") -> bytes:
        if math.isnan(self._on_s):
            self._on_s = self._now_s = time_s
        first = math.floor(max(self._now_s, time_s - _MAX_BACKLOG_S)) + 1
        sentences = b"".join(map(self._epoch, range(first, math.floor(time_s) + 1)))
        self._now_s = time_s
        return sentences

    def _epoch(self, time_s: int) -> bytes:
        fixed_for_s = time_s - self._on_s - self._time_to_fix_s
        self._now_s = time_s
        self._move(may_arm=fixed_for_s >= _STANDS_S)
        # Until its first fix, a receiver counts from the start of GPS time.
        shown_s = time_s if fixed_for_s >= 0 else _GPS_EPOCH_S + round(time_s - self._on_s)
        time, date = datetime.fromtimestamp(shown_s, UTC).strftime("%H%M%S.00 %d%m%y").split()
        if fixed_for_s < 0 or self.gps_lost:
            return _sentences(f"GNRMC,{time},V,,,,,,,{date},,,N", f"GNGGA,{time},,,,,0,00,,,,,,,")
        state = self.state
        lat, lon, msl_m = self._geographic(state)
        place = f"{_angle(lat, 2, 'NS')},{_angle(lon, 3, 'EW')}"
        knots = math.hypot(state.east_m_s, state.north_m_s) / _KNOT_M_S
        return _sentences(
            f"GNRMC,{time},A,{place},{knots:.2f},{state.heading_deg:.1f},{date},,,A",
            f"GNGGA,{time},{place},1,12,0.8,{msl_m:.1f},M,0.0,M,,",
        )


def _angle(degrees: float, digits: int, sides: str) -> str:
    whole, minutes = divmod(round(abs(degrees) * 60, 5), 60)
    return f"{whole:0{digits}.0f}{minutes:08.5f},{sides[degrees < 0]}"


def _sentences(*bodies: str) -> bytes:
    return "".join(f"${body}*{calc_checksum(body)}\r\n" for body in bodies).encode("ascii")
