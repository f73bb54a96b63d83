import pytest

from simulator.air import Air
from simulator.aircraft.rig import Rig
from simulator.loop import StationProcess
from tests.loop import Mosquitto


@pytest.fixture(params=["amqtt", "mosquitto"])
def either_station(request, station, program):
    """Starts `ground serve` on each broker. Pair drones first: Mosquitto reads its logins once."""
    broker = Mosquitto(program("mosquitto"), station) if request.param == "mosquitto" else None
    server = StationProcess(station, broker and broker.address)

    def start():
        for process in filter(None, [broker, server]):
            process.start()
            request.addfinalizer(process.stop)

    server.start_with_broker = start
    return server


@pytest.fixture
def rig_for(station):
    def make(drone, **options):
        air = Air.random(1, station.site)
        return Rig(drone.config, station.site, air, 1_800_000_000.0, **options)

    return make
