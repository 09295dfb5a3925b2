"""Send function and command extraction to a Dask cluster. Documents and code travel with the tasks."""

import logging
import os
import tempfile
import threading
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from doceval.errors import InputError, describe, missing_extra
from doceval.extract.base import Deliver, RunStopped, failure
from doceval.extract.commands import CommandExtractor
from doceval.extract.processes import ProcessExtractor
from doceval.extract.secrets import Redactor
from doceval.model import Answer, ModelConfig, Task

_CONNECT_SECONDS = 30
_MOST_CODE_BYTES = 8 << 20


@dataclass
class Job:
    """How a worker answers a task: with the function `spec`, or else with the command in `config`."""

    spec: str = ""
    timeout: float | None = None
    config: ModelConfig | None = None
    retries: int = 0
    root: str = field(default_factory=os.getcwd)
    code: dict[str, bytes] = field(default_factory=dict)
    id: str = field(default_factory=lambda: uuid.uuid4().hex)


def function_job(spec: str, timeout: float | None) -> Job:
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
    return Job(f"{module}:{name}" if module else spec, timeout, root=str(root), code=code)


def command_job(config: ModelConfig, retries: int) -> Job:
    """Pack the Python scripts that the command names within this folder."""
    scripts = [Path(config.cwd or "", part) for part in config.command if part.endswith(".py")]
    local = [script for script in scripts if script.is_file() and not script.is_absolute() and ".." not in script.parts]
    return Job(config=config, retries=retries, code={script.as_posix(): script.read_bytes() for script in local})


class ClusterExtractor:
    def __init__(self, address: str, job: Job, concurrency: int | None) -> None:
        try:
            import distributed
        except ImportError:
            raise missing_extra("--scheduler", "cluster") from None
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        self._job, self._concurrency = job, concurrency
        try:
            self._client: Any = distributed.Client(address, timeout=_CONNECT_SECONDS / 3, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None

    def wait_until_ready(self) -> None:
        try:
            self._client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
            # A task of its own, so that each worker fetches the code once.
            self._shared_job = self._client.submit(_identity, self._job, pure=False)
            self._client.submit(_answer, self._shared_job, None, pure=False).result()
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"the cluster has no worker that can run doceval: {describe(error)}") from None

    def run(self, tasks: Iterator[Task], deliver: Deliver) -> None:
        from distributed import KilledWorker, as_completed

        in_flight: dict[Any, Task] = {}
        finished: Any = as_completed(loop=self._client.loop)  # type: ignore[no-untyped-call]
        try:
            while True:
                # Two for each thread keeps workers busy while answers travel.
                width = self._concurrency or 2 * max(sum(self._client.nthreads().values()), 1)
                for task in islice(tasks, max(width - len(in_flight), 0)):
                    future = self._client.submit(_answer, self._shared_job, task, pure=False)
                    in_flight[future] = task
                    finished.add(future)
                if not in_flight:
                    return
                for future in finished.next_batch():
                    task = in_flight.pop(future)
                    try:
                        deliver([future.result()])
                    except KilledWorker:
                        deliver([failure(task, "crash", "every worker that took this document died")])
        except InputError:
            raise
        except Exception as error:
            raise RunStopped(f"the cluster failed ({Redactor().error(describe(error))})") from None

    def close(self) -> None:
        if self._client.status == "running":
            self._client.run(_finish, self._job.id, on_error="ignore")
        self._client.close()


# The rest runs on workers. Each thread keeps its own child process for the length of a job.
_sites: dict[tuple[str, int], "_Site"] = {}


class _Site:
    def __init__(self, job: Job) -> None:
        with ExitStack() as stack:
            self.scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            self.root = Path(job.root)
            if not self.root.is_dir() or not all(_holds(self.root / name, data) for name, data in job.code.items()):
                self.root = self.scratch / "code"
                self.root.mkdir()
                for name, data in job.code.items():
                    _write(self.root / name, data)
            self.extractor: CommandExtractor | ProcessExtractor
            if job.config:
                config = replace(job.config, concurrency=1, cwd=str(self.root / (job.config.cwd or "")))
                self.extractor = stack.enter_context(closing(CommandExtractor(config, job.retries)))
            else:
                self.extractor = stack.enter_context(
                    closing(ProcessExtractor(job.spec, timeout=job.timeout, cwd=str(self.root)))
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


def _identity(job: Job) -> Job:
    return job


def _answer(job: Job, task: Task | None) -> Answer | None:
    key = job.id, threading.get_ident()
    if key not in _sites:
        _sites[key] = _Site(job)
    return _sites[key].answer(task) if task else None


def _finish(job_id: str) -> None:
    for key in [key for key in _sites if key[0] == job_id]:
        _sites.pop(key).close()
