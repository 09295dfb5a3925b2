"""Run the libraries that parse documents in another process, where a crash or a hang harms only that document."""

import atexit
import faulthandler
import os
import pickle
import subprocess
import sys
from contextlib import suppress
from importlib import import_module
from queue import LifoQueue
from typing import Any

from doceval.core.errors import InputError, describe

SECONDS = 15.0
MEMORY_BYTES = 4 << 30
# As faulthandler ends a process.
_TIMED_OUT = 1
_START = "import sys; sys.path[:] = sys.argv[1:]; from doceval.sources.isolation import serve; serve()"


class _Reader:
    """One process, started when it is first needed and again after it dies."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def call(self, function: str, arguments: tuple[Any, ...], seconds: float) -> tuple[Any, str | None]:
        """The result, or why there is none."""
        if self._process is None or self._process.poll() is not None:
            self.stop()
            command, pipe = [sys.executable, "-c", _START, *sys.path], subprocess.PIPE
            self._process = subprocess.Popen(
                command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, start_new_session=True
            )
        process = self._process
        assert process.stdin and process.stdout
        try:
            pickle.dump((function, arguments, seconds), process.stdin)
            process.stdin.flush()
            answer: tuple[Any, str | None] = pickle.load(process.stdout)
            return answer
        except (EOFError, OSError, pickle.UnpicklingError):
            if process.wait() == _TIMED_OUT:
                return None, f"reading it took more than the limit of {seconds:.0f} s"
            return None, "it crashed its reader"
        except BaseException:
            # Its answer would be taken for the next document's.
            self.stop()
            raise

    def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()


class _Readers:
    """Two, so that a document that is being scored doesn't hold up one that is to be sent. Threads take turns."""

    def __init__(self) -> None:
        self._all = _Reader(), _Reader()
        # The last one used is the next, so the second starts only if both are needed at once.
        self._idle: LifoQueue[_Reader] = LifoQueue()
        for reader in self._all:
            self._idle.put(reader)

    def call(self, function: str, path: str, *arguments: Any, seconds: float = SECONDS) -> Any:
        """Call a function of this package, such as `pdfs.count_pages`, for the document at `path`."""
        reader = self._idle.get()
        try:
            result, problem = reader.call(function, arguments, seconds)
        finally:
            self._idle.put(reader)
        if problem:
            raise InputError(f"{path}: {problem}")
        return result

    def stop(self) -> None:
        for reader in self._all:
            reader.stop()


_readers = _Readers()
isolated = _readers.call
atexit.register(_readers.stop)
if sys.platform != "win32":
    os.register_at_fork(after_in_child=lambda: _Readers.__init__(_readers))


def serve() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    if sys.platform == "linux":
        import resource

        with suppress(ValueError):  # The limit is lower already.
            resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    answer: tuple[Any, str | None]
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        function, arguments, seconds = pickle.load(sys.stdin.buffer)
        module, name = function.split(".")
        faulthandler.dump_traceback_later(seconds, exit=True)
        try:
            answer = getattr(import_module(f"doceval.sources.{module}"), name)(*arguments), None
        except InputError as error:
            answer = None, str(error)
        except MemoryError:
            answer = None, f"reading it took more than the limit of {MEMORY_BYTES >> 30} GB of memory"
        except Exception as error:
            answer = None, f"not a readable document ({describe(error)})"
        faulthandler.cancel_dump_traceback_later()
        pickle.dump(answer, answers)
        answers.flush()
