"""A serial port, or a socket on which a MAVLink router shares one."""

import select
import socket
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Protocol
from urllib.parse import urlsplit

import serial

Address = tuple[str, int]

MAX_BAUD = 4_000_000

_CALLER_S = 15.0
_READ_BYTES = 1 << 16
_BITS_PER_BYTE = 10
_GATHER_BYTES = 32


class Port(Protocol):
    def read(self, timeout_s: float) -> bytes:
        """What has arrived, as soon as anything has."""

    def write(self, data: bytes) -> None: ...


def network_address(port: str) -> tuple[str, Address] | None:
    """The scheme and address of `udp://HOST:PORT` or `tcp://HOST:PORT`. None for a device."""
    if ":" not in port.partition("/")[0]:
        return None
    parts = urlsplit(port)
    if parts.scheme not in ("udp", "tcp") or not parts.hostname or not parts.port:
        raise ValueError(f"the port {port!r} is not a device, udp://HOST:PORT or tcp://HOST:PORT")
    return parts.scheme, (parts.hostname, parts.port)


def open_port(port: str, baud: int) -> AbstractContextManager[Port]:
    match network_address(port):
        case None:
            return open_serial(port, baud)
        case "tcp", address:
            return open_tcp(address)
        case _, address:
            return listen_udp(address)


@contextmanager
def open_serial(device: str, baud: int) -> Iterator[Port]:
    if not 0 < baud <= MAX_BAUD:  # pyserial takes 0, which tells the port to hang up.
        raise ValueError(f"{baud} is not a baud rate")
    # Exclusive, since two readers of one port each get half of the bytes.
    with serial.Serial(device, baud, timeout=0, write_timeout=1, exclusive=True) as line:
        yield _SerialPort(line)


@contextmanager
def open_tcp(address: Address) -> Iterator[Port]:
    with socket.create_connection(address, timeout=2) as stream:
        stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        yield _SocketPort(stream, address)


@contextmanager
def listen_tcp(address: Address) -> Iterator[Port]:
    """Waits for one caller."""
    with socket.create_server(address) as server:
        server.settimeout(_CALLER_S)
        stream, caller = server.accept()
    with stream:
        yield _SocketPort(stream, caller)


@contextmanager
def open_udp(address: Address) -> Iterator[Port]:
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as caller:
        yield _SocketPort(caller, address)


@contextmanager
def listen_udp(address: Address) -> Iterator[Port]:
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as listener:
        listener.bind(address)
        yield _SocketPort(listener, None)


class _SerialPort:
    def __init__(self, line: serial.Serial) -> None:
        self._line = line

    def read(self, timeout_s: float) -> bytes:
        if sys.platform == "win32":  # There, select takes only sockets.
            if self._line.timeout != timeout_s:  # Setting it configures the whole port again.
                self._line.timeout = timeout_s
            return self._line.read(self._line.in_waiting or 1)
        if not select.select([self._line], [], [], timeout_s)[0]:
            return b""
        if self._line.in_waiting < _GATHER_BYTES:
            # A UART hands over a few bytes at a time, and waking for each would cost the CPU.
            gather_s = _GATHER_BYTES * _BITS_PER_BYTE / self._line.baudrate
            select.select([], [], [], min(timeout_s, gather_s))
        return self._line.read(_READ_BYTES)

    def write(self, data: bytes) -> None:
        self._line.write(data)


class _SocketPort:
    """Over UDP, it answers whoever spoke last."""

    def __init__(self, opened: socket.socket, peer: Address | None) -> None:
        self._socket, self._peer = opened, peer

    def read(self, timeout_s: float) -> bytes:
        received = b""
        # All that is queued at once, so that old messages are seen beside the newest.
        while select.select([self._socket], [], [], 0 if received else timeout_s)[0]:
            try:
                data, sender = self._socket.recvfrom(_READ_BYTES)
            except ConnectionResetError:
                if self._socket.type == socket.SOCK_STREAM:
                    raise
                break  # On Windows, an earlier datagram found nobody listening.
            if not data and self._socket.type == socket.SOCK_STREAM:
                raise ConnectionError("the other end closed the connection")
            received, self._peer = received + data, sender or self._peer
            if len(received) > _READ_BYTES:
                break
        return received

    def write(self, data: bytes) -> None:
        if self._socket.type == socket.SOCK_STREAM:
            self._socket.sendall(data)
        elif self._peer:
            self._socket.sendto(data, self._peer)
