"""Twins of the sensors that print lines."""

import re

import numpy as np

from firmware_interface.sensors.decoding import Frames
from firmware_interface.sensors.spec import Dgs
from firmware_interface.sensors.text_line import Field, TextLine
from plumegrid.channels import CHANNELS
from plumegrid.errors import PlumegridError
from simulator.air import Air
from simulator.sensors.response import TYPICAL
from simulator.sensors.twin import Twin


class DgsTwin(Twin[Dgs]):
    _zero_ppb = 0.0

    def frame(self) -> bytes:
        weather = (self.latest[name] for name in ("temperature", "humidity"))
        minutes, seconds = divmod(int(self.sampled_s - self.powered_s), 60)
        uptime = (minutes // 1440, minutes // 60 % 24, minutes % 60, seconds)
        fields = [
            "042617040460",
            str(round(self._ppb() - self._zero_ppb)),
            *(str(round(value * self.device.counts_per_degree)) for value in weather),
            *("13120", "25336", "27602"),
            *(f"{part:02}" for part in uptime),
        ]
        return ", ".join(fields[: self.device.fields_per_line]).encode() + b"\r\n"

    def commands(self) -> Frames:
        return Frames(rb"[\rZ]", 1, bool)

    def obey(self, command: bytes) -> bytes:
        if command == b"Z":  # As on the real one, a stray letter spoils the calibration.
            self._zero_ppb = self._ppb()
        return super().obey(command)

    def _ppb(self) -> float:
        return self.latest[self.device.gas] / CHANNELS[self.device.gas].ug_m3_per_ppb


class TextLineTwin(Twin[TextLine]):
    def __init__(self, device: TextLine, air: Air, seed: int) -> None:
        if unknown := set(device.channels) - TYPICAL.keys():
            raise PlumegridError(f"The simulator has no {', '.join(sorted(unknown))} sensor.")
        super().__init__(device, air, seed)

    def frame(self) -> bytes:
        fields = map(self._printed, self.device.layout)
        return f"{self.device.prefix}{self.device.separator.join(fields)}\r\n".encode()

    def commands(self) -> Frames:
        request = self.device.poll
        return Frames(re.escape(request) or rb"(?!)", len(request) or 1, bool)

    def _printed(self, field: Field | None) -> str:
        if field is None:
            return "0"
        zero, one = field.unit.convert(np.arange(2.0))
        return f"{(self.latest[field.channel] - zero) / (one - zero):.6g}"
