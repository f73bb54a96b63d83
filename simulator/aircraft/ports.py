"""Serial ports for simulated devices. POSIX only."""

import os
import threading
import tty
from contextlib import suppress
from pathlib import Path


class Pty:
    """The device's end of a pseudo-terminal. Programs open `path`, as they would a udev link."""

    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)
        self._lock = threading.Lock()
        self._ends: tuple[int, int] | None = None
        self.plug()

    def write(self, data: bytes) -> None:
        """Never blocks: what a slow or absent reader leaves no room for is lost, as on a UART."""
        with self._lock, suppress(BlockingIOError):
            if self._ends and data:
                os.write(self._ends[0], data)

    def read(self) -> bytes:
        """What the program has sent since the last call."""
        with self._lock, suppress(BlockingIOError):
            if self._ends:
                return os.read(self._ends[0], 65536)
        return b""

    def plug(self) -> None:
        with self._lock:
            if self._ends:
                return
            # The program's end stays open here too, or ours would fail whenever nobody reads.
            ours, theirs = os.openpty()
            tty.setraw(theirs)
            os.set_blocking(ours, False)
            if self.path.is_symlink():
                self.path.unlink()
            self.path.symlink_to(os.ttyname(theirs))
            self._ends = ours, theirs

    def unplug(self) -> None:
        """The path vanishes, and a program that has it open gets an error."""
        with self._lock:
            if self._ends:
                self.path.unlink(missing_ok=True)
                for end in self._ends:
                    os.close(end)
                self._ends = None

    close = unplug
