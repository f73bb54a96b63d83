"""Keeps the messages that we need coming.

A request is lost in a reboot, and a ground station on the same port can undo it at any time. So
count what arrives, and ask again for whatever falls short.
"""

import math
from collections import Counter

from firmware_interface.mavlink import vehicle
from firmware_interface.mavlink.packets import Message, dialect

# A reading waits for the next position, so this rate bounds how late the live page is.
_COMMON_HZ = {vehicle.POSITION: 10, vehicle.GPS: 2, vehicle.TIME: 1}
# ArduPilot complains on the pilot's screen when it is asked for one of PX4's messages.
_OWN_HZ = {
    dialect.MAV_AUTOPILOT_ARDUPILOTMEGA: {
        vehicle.ARDUPILOT_ESTIMATOR: 1,
        vehicle.ARDUPILOT_WIND: 1,
    },
    dialect.MAV_AUTOPILOT_PX4: {vehicle.PX4_ESTIMATOR: 1, vehicle.PX4_WIND: 1},
}
_STREAMS_HZ = {
    dialect.MAV_DATA_STREAM_POSITION: 10,
    dialect.MAV_DATA_STREAM_EXTENDED_STATUS: 2,
    dialect.MAV_DATA_STREAM_EXTRA3: 1,
}
"""The groups that hold those messages in ArduPilot before 4.0, which cannot send them singly."""
_COUNT_FOR_S = 5.0
_ENOUGH = 0.55
_PATIENCE = 6
"""Many aircraft never send wind, so after the first few counts it is asked for less often."""


class Rates:
    def __init__(self) -> None:
        self._arrived: Counter[int] = Counter()
        self._since_s = -math.inf
        self._rounds = 0
        self._takes_intervals = False

    def count(self, message: Message) -> None:
        self._arrived[message.get_msgId()] += 1
        if message.get_msgId() == dialect.MAVLINK_MSG_ID_COMMAND_ACK:
            self._takes_intervals |= (
                message.command == dialect.MAV_CMD_SET_MESSAGE_INTERVAL
                and message.result == dialect.MAV_RESULT_ACCEPTED
            )

    def requests(self, heartbeat: Message, clock_s: float) -> list[Message]:
        elapsed_s = clock_s - self._since_s
        if elapsed_s < _COUNT_FOR_S:
            return []
        wanted_hz = dict(_COMMON_HZ)
        if self._rounds < _PATIENCE or self._rounds % _PATIENCE == 0:
            wanted_hz |= _OWN_HZ.get(heartbeat.autopilot, {})
        short_hz = {
            number: hz
            for number, hz in wanted_hz.items()
            if self._arrived[number] < _ENOUGH * hz * elapsed_s
        }
        target = vehicle.sender(heartbeat)
        requests = [
            dialect.MAVLink_command_long_message(
                *target, dialect.MAV_CMD_SET_MESSAGE_INTERVAL, 0, number, 1e6 / hz, 0, 0, 0, 0, 0
            )
            for number, hz in short_hz.items()
        ]
        if self._rounds and not self._takes_intervals and short_hz.keys() & _COMMON_HZ:
            requests += [
                dialect.MAVLink_request_data_stream_message(*target, stream, hz, 1)
                for stream, hz in _STREAMS_HZ.items()
            ]
        self._arrived.clear()
        self._since_s = clock_s
        self._rounds += 1
        return requests
