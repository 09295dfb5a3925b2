"""Send function and command extraction to a Dask cluster. Documents and code travel with the tasks."""

import logging
import os
import queue
import sqlite3
import tempfile
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from doceval.core.config import ModelConfig
from doceval.core.errors import InputError, describe, missing_extra
from doceval.core.units import Answer, Task
from doceval.extractors.base import Deliver, RunStopped, failure
from doceval.extractors.commands import CommandExtractor
from doceval.extractors.processes import ProcessExtractor
from doceval.extractors.secrets import Redactor

_CONNECT_SECONDS = 30
_MOST_CODE_BYTES = 8 << 20


@dataclass
class RemoteCall:
    """How a worker answers a task: with the function `spec`, or else with the command in `config`."""

    spec: str = ""
    timeout: float | None = None
    config: ModelConfig | None = None
    retries: int = 0
    root: str = field(default_factory=os.getcwd)
    code: dict[str, bytes] = field(default_factory=dict)
    id: str = field(default_factory=lambda: uuid.uuid4().hex)


def pack_function(spec: str, timeout: float | None) -> RemoteCall:
    """Pack the Python files beside the function's module and in its package. Others must be installed on workers."""
    module, _, name = spec.rpartition(":")
    root = Path.cwd()
    if module.endswith(".py"):
        root, module = Path(module).resolve().parent, Path(module).stem
    package = root / module.partition(".")[0]
    files = [*root.glob("*.py"), *(package.rglob("*.py") if module else ())]
    if sum(file.stat().st_size for file in files) > _MOST_CODE_BYTES:
        files = []
    code = {file.relative_to(root).as_posix(): file.read_bytes() for file in files}
    return RemoteCall(f"{module}:{name}" if module else spec, timeout, root=str(root), code=code)


def pack_command(config: ModelConfig, retries: int) -> RemoteCall:
    """Pack the Python scripts that the command names within this folder."""
    scripts = [Path(config.cwd or "", part) for part in config.command if part.endswith(".py")]
    local = [script for script in scripts if script.is_file() and not script.is_absolute() and ".." not in script.parts]
    return RemoteCall(config=config, retries=retries, code={script.as_posix(): script.read_bytes() for script in local})


class ClusterExtractor:
    def __init__(self, address: str, call: RemoteCall, concurrency: int | None) -> None:
        try:
            import distributed
        except ImportError:
            raise missing_extra("--scheduler", "cluster") from None
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        self._call, self._concurrency = call, concurrency
        try:
            self._client: Any = distributed.Client(address, timeout=_CONNECT_SECONDS / 3, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None

    def wait_until_ready(self) -> None:
        try:
            self._client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
            # A task of its own, so that each worker fetches the code once.
            self._shared_call = self._client.submit(_identity, self._call, pure=False)
            ready = self._client.submit(_fingerprint, self._shared_call, pure=False)
            ready.add_done_callback((finished := queue.SimpleQueue[Any]()).put)
            self.fingerprint: str = self._result(self._next_finished(finished)[0])
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"the cluster has no worker that can run doceval: {describe(error)}") from None

    def run(self, tasks: Iterator[Task], deliver: Deliver) -> None:
        from distributed import KilledWorker

        in_flight: dict[Any, Task] = {}
        finished = queue.SimpleQueue[Any]()
        try:
            while True:
                # Two for each thread keeps workers busy while answers travel.
                width = self._concurrency or 2 * max(sum(self._client.nthreads().values()), 1)
                for task in islice(tasks, max(width - len(in_flight), 0)):
                    future = self._client.submit(_answer, self._shared_call, task, pure=False)
                    in_flight[future] = task
                    future.add_done_callback(finished.put)
                if not in_flight:
                    return
                for future in self._next_finished(finished):
                    task = in_flight.pop(future)
                    try:
                        deliver([self._result(future)])
                    except KilledWorker:
                        deliver([failure(task, "crash", "every worker that took this document died")])
        # A full disk here is no fault of the cluster's.
        except (InputError, RunStopped, sqlite3.Error):
            raise
        except Exception as error:
            raise RunStopped(f"the cluster failed ({Redactor().error(describe(error))})") from None

    def _next_finished(self, finished: queue.SimpleQueue[Any]) -> list[Any]:
        first = self._while_there_are_workers(lambda: finished.get(timeout=1))
        return [first, *(finished.get() for _ in range(finished.qsize()))]

    def _result(self, future: Any) -> Any:
        """If its worker dies before it is fetched, it is computed again."""
        if future.status == "error":
            return future.result()
        return self._while_there_are_workers(lambda: future.result(timeout=_CONNECT_SECONDS))

    def _while_there_are_workers(self, attempt: Callable[[], Any]) -> Any:
        """Dask itself would wait for a new worker for ever."""
        worker_seen_at = time.monotonic()
        while time.monotonic() < worker_seen_at + _CONNECT_SECONDS:
            with suppress(queue.Empty, TimeoutError):
                return attempt()
            if self._client.nthreads():
                worker_seen_at = time.monotonic()
        raise RunStopped(f"the cluster has had no workers for {_CONNECT_SECONDS} s")

    def close(self) -> None:
        if self._client.status == "running":
            self._client.run(_finish, self._call.id, on_error="ignore")
        self._client.close()


# The rest runs on workers. Each thread keeps its own child process for the length of a run.
_sessions: dict[tuple[str, int], "_WorkerSession"] = {}


class _WorkerSession:
    def __init__(self, call: RemoteCall) -> None:
        with ExitStack() as stack:
            self.scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            self.root = Path(call.root)
            if not self.root.is_dir() or not all(_holds(self.root / name, data) for name, data in call.code.items()):
                self.root = self.scratch / "code"
                self.root.mkdir()
                for name, data in call.code.items():
                    _write(self.root / name, data)
            self.extractor: CommandExtractor | ProcessExtractor
            if call.config:
                config = replace(call.config, concurrency=1, cwd=str(self.root / (call.config.cwd or "")))
                self.extractor = stack.enter_context(closing(CommandExtractor(config, call.retries)))
            else:
                self.extractor = stack.enter_context(
                    closing(ProcessExtractor(call.spec, timeout=call.timeout, cwd=str(self.root)))
                )
                self.extractor.wait_until_ready()
            self.close = stack.pop_all().close

    def answer(self, task: Task) -> Answer:
        answers: list[Answer] = []
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            # Code that opens the path, rather than using the bytes, needs a file there.
            if task.data is not None and task.is_file:
                if not _holds(self.root / task.path, task.data):
                    parts = [
                        part for part in task.path.replace("\\", "/").split("/") if part != ".." and ":" not in part
                    ]
                    task = replace(task, path=str(_write(Path(folder, *parts), task.data)))
                elif isinstance(self.extractor, CommandExtractor):
                    task = replace(task, path=str(self.root / task.path))
            self.extractor.run(iter([task]), answers.extend)
        return answers[0]


def _holds(path: Path, data: bytes) -> bool:
    return path.is_file() and path.read_bytes() == data


def _write(path: Path, data: bytes) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def _identity(call: RemoteCall) -> RemoteCall:
    return call


def _session(call: RemoteCall) -> _WorkerSession:
    key = call.id, threading.get_ident()
    if key not in _sessions:
        _sessions[key] = _WorkerSession(call)
    return _sessions[key]


def _fingerprint(call: RemoteCall) -> str:
    extractor = _session(call).extractor
    return extractor.fingerprint if isinstance(extractor, ProcessExtractor) else ""


def _answer(call: RemoteCall, task: Task) -> Answer:
    return _session(call).answer(task)


def _finish(call_id: str) -> None:
    for key in [key for key in _sessions if key[0] == call_id]:
        _sessions.pop(key).close()
