"""End the commands that are still running when this process dies, however it dies."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress


class Guard:
    """A small process that is told of each command, and acts once its input closes."""

    def __init__(self) -> None:
        command = [sys.executable, "-I", "-S", __file__]
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, bufsize=0, start_new_session=True
        )

    @contextmanager
    def watching(self, pid: int) -> Iterator[None]:
        self._tell(pid)
        try:
            yield
        finally:
            self._tell(pid)

    def _tell(self, pid: int) -> None:
        assert self._process.stdin
        with suppress(OSError, ValueError):
            self._process.stdin.write(b"%d\n" % pid)

    def close(self) -> None:
        self._process.communicate()


if __name__ == "__main__":
    running = set[int]()
    for line in sys.stdin:
        running ^= {int(line)}
    for leader in running:
        with suppress(OSError):
            os.kill(leader, signal.SIGTERM) if sys.platform == "win32" else os.killpg(leader, signal.SIGKILL)
