import socket
import threading
from queue import SimpleQueue

import pytest
import serial

from edge.clock import Clock
from edge.config import PositionSource
from edge.sensing.readers import PositionReader, SensorReader
from firmware_interface.sensors.winsen import Ze12A
from simulator.air import Air
from simulator.aircraft.autopilot import SimulatedAutopilot
from simulator.aircraft.ports import Pty
from simulator.loop import free_port, wait_for

NO2_37_PPB = bytes.fromhex("FF 2C 04 00 00 25 03 E8 C0")


@pytest.fixture
def stopping():
    event = threading.Event()
    yield event
    event.set()


@pytest.fixture
def port(tmp_path):
    port = Pty(tmp_path / "no2")
    yield port
    port.close()


def reading(port, stopping):
    events = SimpleQueue()
    reader = SensorReader(Ze12A(port=str(port.path), gas="no2"), Clock(20), events)
    reader.start(stopping)
    return reader, events


def test_a_sensor_that_is_unplugged_and_comes_back_is_read_again(port, stopping):
    reader, events = reading(port, stopping)
    for reopened in (False, True):
        wait_for("the start command", port.read)
        port.write(NO2_37_PPB[:-1] + b"\0" + NO2_37_PPB)
        sampled = events.get(timeout=30)
        assert (round(sampled.sample.values["no2"]), sampled.reopened) == (70, reopened)
        port.unplug()
        wait_for("the fault", lambda: reader.fault and "Plug it in" in reader.fault.remedy)
        port.plug()
    assert reader.corrupt == 2


def test_a_silent_sensor_is_started_again(port, stopping):
    reader, _ = reading(port, stopping)
    assert wait_for("the start command", port.read) == wait_for("another", port.read)
    assert "silent" in reader.fault.reason


def test_a_port_that_another_program_holds_is_reported_and_taken_when_free(port, stopping):
    with serial.Serial(str(port.path), exclusive=True):
        reader, _ = reading(port, stopping)
        wait_for("the fault", lambda: "other program" in reader.fault.remedy)
    wait_for("the start command", port.read)
    with pytest.raises(serial.SerialException):
        serial.Serial(str(port.path), exclusive=True)


@pytest.mark.parametrize("scheme", ["udp", "tcp"])
def test_position_comes_from_a_router_that_shares_the_autopilot(scheme, station, stopping):
    address, events, clock = ("127.0.0.1", free_port()), SimpleQueue(), Clock(20)
    reader = PositionReader(PositionSource(f"{scheme}://127.0.0.1:{address[1]}"), clock, events)
    autopilot = SimulatedAutopilot(station.site, Air.random(0, station.site), time_to_fix_s=0)
    reader.start(stopping)
    if scheme == "tcp":
        with socket.create_server(address) as server:
            router = server.accept()[0]
    else:
        router = socket.socket(type=socket.SOCK_DGRAM)
        router.connect(address)

    def exchange():
        try:
            requests = router.recv(9999, socket.MSG_DONTWAIT)
        except OSError:
            requests = b""
        router.send(autopilot.step(1.8e9 + clock.now_s(), requests))
        return events.qsize()

    with router:
        wait_for("a fix", exchange)
    assert events.get().lat == pytest.approx(station.site.lat)
