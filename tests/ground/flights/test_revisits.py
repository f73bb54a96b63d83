import numpy as np
import pytest

from ground.flights.revisits import revisits
from plumegrid.readings import Instrument, Readings
from plumegrid.site import Site

SITE = Site(20.9808, 105.7874)


def flown(east_m, delay_s=0):
    """Air that rises to the east, read late by a sensor whose zero jumps by 3 after 150 s."""
    time_s = np.arange(len(east_m), dtype=float)
    pm25 = 100 + np.interp(time_s - delay_s, time_s, east_m) / 10 + 3 * (time_s >= 150)
    place = SITE.to_geographic(east_m, np.full(len(east_m), 5))
    return Readings.of(time_s, *place, {"pm25": pm25}, instrument=Instrument(delay_s=delay_s))


def test_a_line_flown_out_and_back_shows_the_drift_and_not_the_lag():
    out_m = np.linspace(-400, 400, 150)
    found = revisits(flown(np.concatenate([out_m, out_m[::-1]]), delay_s=12), "pm25", SITE)
    assert found.change == pytest.approx(3, abs=0.2) and found.scatter < 0.3 and found.cells > 20


def test_a_line_flown_once_and_a_hover_have_no_second_pass():
    assert revisits(flown(np.linspace(-400, 400, 300)), "pm25", SITE) is None
    assert revisits(flown(np.full(300, 5.0)), "pm25", SITE) is None
