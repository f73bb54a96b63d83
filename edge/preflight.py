"""The status that `edge check` reports."""

import logging
import sys
import threading
import time
from pathlib import Path

from edge.clock import Clock
from edge.config import Config
from edge.instance import AlreadyRunning, Instance, ask_service
from edge.service import Service
from plumegrid.link.messages import Status
from plumegrid.link.pairing import Pairing

_TRIAL_S = 8.0


def current_status(file: Path, config: Config, pairing: Pairing) -> Status:
    """From the running service, or else from running one for a few seconds."""
    try:
        instance = Instance(Path(config.data))
    except AlreadyRunning:
        while not (status := ask_service(Path(config.data))):
            time.sleep(0.2)
        return status
    print("No service is running, so the devices are tried directly.", file=sys.stderr)
    logging.disable()
    statuses, stopping, end_s = [], threading.Event(), time.monotonic() + _TRIAL_S

    def keep(status: Status) -> None:
        statuses.append(status)
        instance.report(status)
        if status.go or time.monotonic() > end_s:
            stopping.set()

    Service(file, config, pairing, Clock(config.clock_rate)).run(stopping, keep)
    return statuses[-1]
