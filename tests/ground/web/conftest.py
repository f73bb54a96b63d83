from contextlib import contextmanager

import numpy as np
import pytest
from fastapi.testclient import TestClient

from ground.files.writer import write_table
from ground.link.ingest import Ingest
from ground.link.keyring import Keyring
from ground.station import Station
from ground.web.app import create_app
from plumegrid.link.pairing import BrokerAddress
from plumegrid.readings import Flag, Instrument, Readings
from plumegrid.site import Site
from tests.browser import chromium, watched_page
from tests.flights import START_S, log_flight, survey


@pytest.fixture(scope="session")
def console_of():
    """The application with an ingest that is not connected. Tests speak to its fleet."""

    @contextmanager
    def opened(station, base_url="http://127.0.0.1:8750", **options):
        ingest = Ingest(station, Keyring(station.folder), BrokerAddress("127.0.0.1", 1))
        with TestClient(create_app(station, ingest, **options), base_url=base_url) as client:
            client.station, client.fleet = station, ingest.fleet
            yield client

    return opened


@pytest.fixture(scope="module")
def console(console_of, tmp_path_factory):
    """Of an empty station, which a module's tests share."""
    station = Station.create(tmp_path_factory.mktemp("empty"), Site(20.9808, 105.7874), True)
    with console_of(station) as client:
        yield client


@pytest.fixture(scope="session")
def real_flight():
    """Of an uncalibrated sensor of two channels, whose PM2.5 steps from 44 to 84."""
    site = Site(20.9808, 105.7874)
    flown = survey(site, spacing_m=300)[40:160]
    values = {"pm25": np.repeat([44.0, 84], 60), "pm10": np.repeat([60.0, 99], 60)}
    labels = {"alt_m": 40, "flags": Flag.UNCALIBRATED, "flight": 1, "instrument": Instrument("pms")}
    return Readings.of(flown.time_s, flown.lat, flown.lon, values, **labels)


@pytest.fixture(scope="module")
def flown(tmp_path_factory):
    """A station with two surveys, two hours apart. The cells are large, so that maps are quick."""
    site = Site(20.9808, 105.7874, cell_m=45)
    station = Station.create(tmp_path_factory.mktemp("flown"), site, simulated=True)
    for number in (1, 2):
        readings = survey(site, START_S + 7200 * (number - 1), number)
        kept = {name: readings.values[name] for name in ("pm25", "no2", "wind_speed", "wind_from")}
        log_flight(station, type(readings)(**vars(readings) | {"values": kept}), "kestrel", number)
    return station


@pytest.fixture(scope="session")
def colocation(tmp_path_factory):
    """A sensor's file and a monitor's: twelve days in which it read twice the truth, and 4 more."""
    folder, rng = tmp_path_factory.mktemp("colocation"), np.random.default_rng(0)
    time_s, truth = START_S - 3600 * np.arange(288, 0, -1), rng.uniform(5, 40, 288)
    truth += np.repeat(rng.uniform(0, 30, 12), 24)
    files = {"sensor.csv": 2 * truth + 4 + rng.normal(0, 0.2, 288), "monitor.csv": truth}
    for name, pm25 in files.items():
        write_table(Readings.of(time_s, 20.98, 105.78, {"pm25": pm25}), folder / name)
    return [folder / name for name in files]


@pytest.fixture(scope="module")
def browser(program):
    with chromium(program("chromium")) as launched:
        yield launched


@pytest.fixture
def open_page(browser):
    """Opens an address. The test fails if a page logs an error or asks for another host."""
    opened = []

    def open_address(address, expected=(), **options):
        page, faults = watched_page(browser, **options)
        opened.append((page, faults, expected))
        page.goto(address)
        return page

    yield open_address
    for page, faults, expected in opened:
        page.context.close()
        assert [each for each in faults if not any(word in each for word in expected)] == []
