"""The serial sensors. Nothing here does I/O: a `Device` says what to send, and decodes replies.

Every `Device` in a module of this folder is a model, so a new sensor needs no line here.
"""

import functools
import importlib
import operator
import pkgutil
from typing import TYPE_CHECKING

from firmware_interface.sensors.decoding import Decoder, Sample
from firmware_interface.sensors.device import Device

__all__ = ["Decoder", "Device", "Sample", "SensorConfig"]


def _models() -> list[type[Device]]:
    names = (found.name for found in pkgutil.iter_modules(__path__, f"{__name__}."))
    return [
        each
        for module in map(importlib.import_module, names)
        for each in vars(module).values()
        if isinstance(each, type) and issubclass(each, Device) and each is not Device
    ]


# One `[[sensor]]` table of the drone's configuration: any model, told apart by its `model`.
if TYPE_CHECKING:
    SensorConfig = Device
else:
    SensorConfig = functools.reduce(operator.or_, _models())
