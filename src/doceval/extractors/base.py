"""What every extractor shares."""

import contextlib
import os
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any, Protocol

from doceval.core.units import NETWORK_ERROR, Answer, Task

Deliver = Callable[[list[Answer]], None]
TIMEOUT = "timeout"


class Extractor(Protocol):
    def run(self, tasks: Iterator[Task], deliver: Deliver) -> None:
        """Answer the tasks, taking each only when ready to start it, and deliver answers as they arrive."""


class RunStopped(Exception):
    """No further call can succeed, or none may be paid for."""


def failure(
    task: Task, error_type: str, error: str, status: str = NETWORK_ERROR, latency_s: float | None = None
) -> Answer:
    return task.answer(status=status, error_type=error_type, error=error, latency_s=latency_s)


def timed_out(task: Task, seconds: float) -> Answer:
    return failure(task, TIMEOUT, f"timed out after {seconds:g} s", latency_s=seconds)


def backoff(retry: int) -> float:
    """Seconds before the first retry, the second, and so on: 1, 2, 4, 8, 8..., with jitter."""
    import random

    return float(2 ** min(retry, 3) * random.uniform(1, 1.25))


def in_thread(function: Callable[..., object], *arguments: Any) -> threading.Thread:
    """A daemon thread, so that a call that hangs can't keep the program from ending."""
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread


def fan_out(call: Callable[[Task], Answer], tasks: Iterator[Task], deliver: Deliver, width: int) -> None:
    """Keep `width` calls going in threads. One at a time needs no thread."""
    finished: queue.SimpleQueue[Answer | BaseException] = queue.SimpleQueue()
    running = 0

    def work(task: Task) -> None:
        try:
            finished.put(call(task))
        except BaseException as error:
            finished.put(error)

    def collect() -> None:
        outcome = finished.get()
        if isinstance(outcome, BaseException):
            raise outcome
        deliver([outcome])

    for task in tasks:
        if width == 1:
            deliver([call(task)])
            continue
        in_thread(work, task)
        running += 1
        if running == width:
            collect()
            running -= 1
    for _ in range(running):
        collect()


def kill_tree(pid: int) -> None:
    """End a process that was started in its own session, and all that it started."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True, check=False)
    else:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)
