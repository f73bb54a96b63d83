"""What a command costs, run as a user runs it."""

import contextlib
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

_GIVE_UP_BYTES = 4e9


@dataclass(frozen=True)
class Cost:
    wall_s: float
    cpu_s: float
    peak_bytes: int
    """Of the command itself, without any workers."""

    def __str__(self) -> str:
        return f"{self.wall_s:.2f} s, {self.cpu_s:.2f} s of CPU, {self.peak_bytes / 1e6:,.0f} MB"


def measure(*arguments: str | Path) -> Cost:
    command = [sys.executable, "-m", "plumegrid", *map(str, arguments)]
    peak, cpu_s, start_s = 0, _children_cpu_s(), time.perf_counter()
    with tempfile.TemporaryFile("w+", encoding="utf-8") as said:
        with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=said) as child:
            while child.poll() is None:
                with contextlib.suppress(psutil.NoSuchProcess):
                    peak = max(peak, child.memory_info().rss)
                if peak > _GIVE_UP_BYTES:
                    child.kill()
                time.sleep(0.01)
        if child.returncode:
            said.seek(0)
            sys.exit(f"{command} failed, at {peak / 1e9:.1f} GB: {said.read()}")
    return Cost(time.perf_counter() - start_s, _children_cpu_s() - cpu_s, peak)


def _children_cpu_s() -> float:
    times = os.times()
    return times.children_user + times.children_system
