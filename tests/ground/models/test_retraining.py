from dataclasses import replace

import numpy as np
import pytest

from ground.models.registry import Registry
from ground.models.retraining import retrain
from ground.station import Station
from plumegrid.model.bundle import NETWORK, STARTER, WEIGHTS, Bundle
from plumegrid.readings import Flag
from plumegrid.site import Site
from simulator.air import Air
from simulator.survey import history
from tests.cluster import cluster
from training.streaming.export import export_int8
from training.streaming.weights import weights_from_bytes, weights_to_bytes
from training.workers import SERIAL

SITE = Site(21, 105.8, size_m=225)
START_S = 1_780_002_000


def flights(count):
    return history(Air.random(3, SITE), SITE, START_S, count, spacing_m=45)


def station_with(folder, readings, simulated=True):
    station = Station.create(folder, SITE, simulated)
    station.add_table(readings, "flights")
    return station


def test_too_few_flights_says_how_many_more(tmp_path):
    (refusal,) = retrain([station_with(tmp_path, flights(4))])
    assert "needs 2 more flights" in str(refusal)


@pytest.mark.parametrize("flag", [Flag.SIMULATED, Flag.BENCH])
def test_a_real_site_never_learns_from_simulated_or_bench_readings(tmp_path, flag):
    readings = flights(9)
    real = readings.flags & ~np.uint16(Flag.SIMULATED)
    flags = np.where(readings.flight > 5, real | np.uint16(flag), real)
    (refusal,) = retrain([station_with(tmp_path, replace(readings, flags=flags), simulated=False)])
    assert "needs 1 more flight:" in str(refusal)


def test_a_biased_model_is_replaced_without_learning_from_the_flights_that_judge_it(tmp_path):
    starter = Bundle.load(STARTER)
    weights = weights_from_bytes(starter.files[WEIGHTS])
    for branch in ("changes.bias", "outlook_changes.bias"):
        weights[branch][0, ::3] += 0.6
    biased = Bundle.of(tmp_path, starter.manifest, export_int8(weights), weights_to_bytes(weights))

    def retrained(name, readings, workers):
        station = station_with(tmp_path / name, readings)
        registry = Registry(station.models_folder)
        registry.promote(registry.add(biased, "").folder.name)
        young = station_with(tmp_path / f"young {name}", flights(1))
        refusal, outcome = retrain([young, station], workers)
        assert "needs 5 more flights" in str(refusal)
        return outcome, registry

    readings = flights(24)
    outcome, registry = retrained("plain", readings, SERIAL)
    assert outcome.promoted, outcome.reason
    assert registry.current().digest == outcome.bundle.digest
    assert (outcome.version, registry.note("v2")) == ("v2", outcome.reason)
    assert outcome.bundle.manifest.simulated

    # Other air in the last quarter of the flights, so much dirtier that the bias now helps.
    factor = 1.5 ** np.maximum(readings.flight - 18.0, 0)
    values = {name: column * factor for name, column in readings.values.items()}
    # A cluster must learn the very same model from the flights before them.
    with cluster(tmp_path) as (remote, _):
        other, registry = retrained("dirtier", replace(readings, values=values), remote)
    assert other.bundle.files[NETWORK] == outcome.bundle.files[NETWORK]
    assert not other.promoted
    assert (registry.current_version(), registry.versions()) == ("v1", ["starter", "v1", "v2"])
