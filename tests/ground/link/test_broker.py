"""Where amqtt and paho by themselves do not do what the link needs."""

import asyncio
import queue
import socket
import ssl
import struct
import threading
from contextlib import ExitStack, suppress

import pytest

from ground.link.broker import EmbeddedBroker
from ground.link.keyring import Keyring
from ground.link.pairing import pair
from plumegrid.link.connection import Connection, Login
from plumegrid.link.envelope import MAX_MESSAGE_BYTES
from plumegrid.link.messages import down_topic, up_topic
from plumegrid.link.pairing import STATION_USER, BrokerAddress
from simulator.loop import free_port, wait_for

CONNECT, PUBLISH, RETAIN, SUBSCRIBE, PING, PONG = 0x10, 0x30, 0x01, 0x82, 0xC0, 0xD0


def text(value):
    return struct.pack(">H", len(value)) + value.encode()


def packet(kind, body=b""):
    """With its length in all four bytes, which brokers accept."""
    length = [len(body) >> shift & 0x7F | 0x80 * (shift < 21) for shift in (0, 7, 14, 21)]
    return bytes([kind, *length]) + body


class Bench:
    """The embedded broker in a thread, and clients that do only what they are told."""

    def __init__(self, station, opened):
        self.keyring, self.opened = Keyring(station.folder), opened
        self.broker = EmbeddedBroker(self.keyring, free_port())

    def dial(self):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname = False
        context.load_verify_locations(cadata=self.keyring.certificate)
        plain = socket.create_connection(("127.0.0.1", self.broker.address.port), timeout=10)
        return self.opened.enter_context(context.wrap_socket(plain))

    def log_in(self, user, password=None, topic=None):
        client, login = self.dial(), text(user) + text(password or self.password(user))
        name = text(str(client.getsockname()[1]))
        client.sendall(packet(CONNECT, text("MQTT") + b"\x04\xc2\x00\x0a" + name + login))
        assert (client.recv(4)[-1] == 0) == (password is None)
        if topic:
            client.sendall(packet(SUBSCRIBE, b"\0\1" + text(topic) + b"\0"))
            assert client.recv(5)[-1] == 0
        return client

    def connect(self, user, topic):
        inbox = queue.SimpleQueue()
        login = Login([self.broker.address], user, self.password(user), self.keyring.certificate)
        connection = Connection(login, topic, lambda _, payload: inbox.put(payload))
        connection.start()
        self.opened.callback(connection.stop)
        wait_for("an answer", lambda: connection.problem != "not connected yet")
        return connection, inbox

    def password(self, user):
        return self.keyring.secret(user).password


@pytest.fixture
def bench(station):
    for name in ("ant", "bee"):
        pair(station, name, [BrokerAddress("127.0.0.1")])
    started, ended = threading.Event(), threading.Event()

    async def serve(broker):
        await broker.start()
        started.set()
        await asyncio.to_thread(ended.wait)
        broker._server.close()

    with ExitStack() as opened:
        bench = Bench(station, opened)
        threading.Thread(target=asyncio.run, args=[serve(bench.broker)], daemon=True).start()
        opened.callback(ended.set)
        assert started.wait(30)
        yield bench


def is_hung_up(client):
    with suppress(ConnectionError, ssl.SSLError):
        return client.recv(1) == b""
    return True


def test_refused_logins_leave_nothing_behind(bench):
    for _ in range(3):
        bench.log_in("ant", "revoked").close()
    wait_for("no session", lambda: not bench.broker._broker.sessions, 10)


@pytest.mark.parametrize("logs_in", [False, True])
def test_a_client_that_falls_silent_is_hung_up_on(bench, monkeypatch, logs_in):
    monkeypatch.setattr("ground.link.streams._SILENCE_S", 1.0)
    assert is_hung_up(bench.log_in("ant") if logs_in else bench.dial())
    wait_for("no session", lambda: not bench.broker._broker.sessions, 10)


def test_a_packet_far_past_the_limit_ends_the_connection_before_it_is_read(bench):
    client = bench.log_in("ant")
    client.sendall(bytes([PUBLISH, 0xFF, 0xFF, 0xFF, 0x7F]) + text(up_topic("ant")))
    assert is_hung_up(client)


def test_a_retained_message_reaches_no_other_drone(bench):
    station = bench.log_in(STATION_USER, topic=up_topic("+"))
    bench.log_in("ant").sendall(packet(PUBLISH | RETAIN, text(up_topic("ant")) + b"private"))
    assert station.recv(99).endswith(b"private")
    bee = bench.log_in("bee")
    for _ in range(2):
        bee.sendall(packet(PING))
        assert bee.recv(99) == bytes([PONG, 0])


def test_what_a_stalled_subscriber_cannot_take_is_dropped(bench, monkeypatch):
    monkeypatch.setattr("ground.link.streams._MAX_UNSENT_BYTES", 2 * MAX_MESSAGE_BYTES)
    stalled = bench.log_in(STATION_USER, topic=up_topic("ant"))
    _, inbox = bench.connect(STATION_USER, up_topic("ant"))
    ant, sent = bench.log_in("ant"), 30
    for _ in range(sent):
        ant.sendall(packet(PUBLISH, text(up_topic("ant")) + bytes(MAX_MESSAGE_BYTES)))
        inbox.get(timeout=30)
    stalled.settimeout(1)
    received = 0
    with suppress(TimeoutError):
        while data := stalled.recv(1 << 16):
            received += len(data)
    assert 1 <= received // MAX_MESSAGE_BYTES <= sent // 2


def test_a_refused_subscription_is_no_link(bench):
    connection, _ = bench.connect("ant", down_topic("bee"))
    assert "refused the subscription" in connection.problem


def test_a_connection_that_is_stopped_while_it_logs_in_stays_stopped(bench):
    login = Login([bench.broker.address], "ant", bench.password("ant"), bench.keyring.certificate)
    connection = Connection(login, down_topic("ant"), print)
    connection.start()
    connection.stop()
    connection._thread.join(10)
    assert not connection._thread.is_alive()
