"""One client's connection to the embedded broker, with the limits that amqtt does not have."""

import asyncio

from amqtt.adapters import StreamReaderAdapter, StreamWriterAdapter

from plumegrid.link.envelope import MAX_MESSAGE_BYTES

# Room above the limit, so that a message just past it reaches ingest and is counted there.
_MAX_PACKET_BYTES = 2 * MAX_MESSAGE_BYTES
_MAX_UNSENT_BYTES = 16 * MAX_MESSAGE_BYTES
_SILENCE_S = 100.0
"""More than MQTT allows a client with the customary keep-alive of a minute."""


class BoundedReader(StreamReaderAdapter):  # type: ignore[misc]
    """amqtt would read a packet of 256 MB, even before the login, and it ignores the keep-alive:
    a drone that flew out of range would hold its socket for ever."""

    def __init__(self, reader: asyncio.StreamReader, transport: asyncio.WriteTransport) -> None:
        super().__init__(reader)
        self._transport = transport
        self._timer = self._new_timer()

    async def read(self, n: int = -1) -> bytes:
        if n > _MAX_PACKET_BYTES:
            self._transport.abort()
            # After any error that it knows, amqtt reads on, and takes the payload for packets.
            raise ConnectionAbortedError("packet too large")
        data = bytes(await super().read(n))
        self._timer.cancel()
        self._timer = self._new_timer()
        return data

    def close(self) -> None:
        self._timer.cancel()

    def _new_timer(self) -> asyncio.TimerHandle:
        return asyncio.get_running_loop().call_later(_SILENCE_S, self._transport.abort)


class DroppingWriter(StreamWriterAdapter):  # type: ignore[misc]
    """amqtt would queue without end for a slow subscriber. What is dropped here is sent again."""

    def write(self, data: bytes) -> None:
        """`data` is always one whole packet."""
        if self._writer.transport.get_write_buffer_size() < _MAX_UNSENT_BYTES:
            super().write(data)

    async def drain(self) -> None:
        """To wait would only move the queue into amqtt."""
