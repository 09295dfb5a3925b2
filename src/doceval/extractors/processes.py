"""Run a user's function in child processes, so that a crash or a hang fails one document alone."""

import contextlib
import math
import queue
import subprocess
import sys
import time
from collections import deque
from collections.abc import Iterator
from typing import Any

import msgspec

from doceval.core.errors import InputError
from doceval.core.units import Answer, Task
from doceval.extractors.base import TIMEOUT, Deliver, failure, in_thread, kill_tree, timed_out

# Calls this quick are sent in batches of about this length, which saves a round trip for each.
_BATCH_SECONDS, _BATCH_TASKS, _BATCH_BYTES = 0.01, 256, 1 << 20
_GRACE_SECONDS = 2.0
_decode = msgspec.json.Decoder(Answer | str | dict[str, str]).decode_lines


class _Worker:
    def __init__(self, command: list[str], cwd: str | None, inbox: "queue.SimpleQueue[tuple[_Worker, bytes]]") -> None:
        self.process = subprocess.Popen(
            command, cwd=cwd, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
        )
        self.is_ready = False
        # It takes no more tasks: it holds a suspect, or a thread that ran late.
        self.is_reserved = self.is_retiring = False
        self.held: dict[tuple[str, int], tuple[Task, float]] = {}
        self.heard_at = 0.0
        self.batch_size = 1
        in_thread(self._listen, inbox)
        self._reaper = in_thread(self._reap)

    def _reap(self) -> None:
        """Children of the extractor could hold the pipe open after it dies."""
        self.process.wait()
        kill_tree(self.process.pid)

    def _listen(self, inbox: "queue.SimpleQueue[tuple[_Worker, bytes]]") -> None:
        assert self.process.stdout
        pending = bytearray()
        with self.process.stdout as pipe:
            while chunk := pipe.read1(1 << 20):  # type: ignore[attr-defined]
                lines, newline, rest = chunk.rpartition(b"\n")
                if newline:
                    inbox.put((self, bytes(pending) + lines))
                    pending.clear()
                pending += rest
                # Waking for each quick answer would cost more than the answer.
                if self.batch_size >= 32:
                    time.sleep(_BATCH_SECONDS / 10)
        inbox.put((self, b""))

    def send(self, tasks: list[Task]) -> None:
        assert self.process.stdin
        # If it has died, its closed output says so next.
        with contextlib.suppress(OSError):
            self.process.stdin.write(msgspec.json.encode(tasks) + b"\n")
            self.process.stdin.flush()
        now = time.monotonic()
        self.heard_at = self.heard_at if self.held else now
        self.held.update({(task.case_id, task.repeat): (task, now) for task in tasks})

    def wait_for_exit(self) -> None:
        self._reaper.join(_GRACE_SECONDS)

    def stop(self) -> None:
        if self.is_ready and not self.held and not self.is_retiring:
            self.send([])
            self.wait_for_exit()
        if self._reaper.is_alive():
            kill_tree(self.process.pid)
        self.process.wait()
        with contextlib.suppress(OSError):
            self.process.stdin.close()  # type: ignore[union-attr]


class ProcessExtractor:
    def __init__(
        self, spec: str, workers: int = 1, concurrency: int = 1, timeout: float | None = None, cwd: str | None = None
    ) -> None:
        """The workers start at once, and import the function while the caller reads the labels."""
        self._spec, self._concurrency, self._timeout, self._cwd = spec, concurrency, timeout, cwd
        self._inbox: queue.SimpleQueue[tuple[_Worker, bytes]] = queue.SimpleQueue()
        self._count = workers
        # Of the function, as the first worker imported it.
        self.fingerprint = ""
        self._workers = [self._start() for _ in range(workers)]
        self._unstarted: deque[Task] = deque()
        # Calls that shared a process when it died. Each runs again alone, to find which one killed it.
        self._suspects: deque[Task] = deque()

    def _start(self) -> _Worker:
        # -B: cached bytecode goes by whole seconds, so it could hide a quick edit. -P: no shadowing our imports.
        arguments = [self._spec, str(self._concurrency), str(self._timeout or 0)]
        return _Worker(
            [sys.executable, "-B", "-P", "-m", "doceval.extractors.worker", *arguments], self._cwd, self._inbox
        )

    def wait_until_ready(self) -> None:
        while not all(worker.is_ready for worker in self._workers):
            self._receive()

    def close(self) -> None:
        while self._workers:
            self._workers.pop().stop()

    def run(self, tasks: Iterator[Task], deliver: Deliver) -> None:
        while True:
            for worker in self._workers:
                self._feed(worker, tasks)
            if not any(worker.held for worker in self._workers) and not self._suspects and not self._unstarted:
                if (task := next(tasks, None)) is None:
                    return
                self._unstarted.append(task)
            self._workers += [self._start() for _ in range(self._count - len(self._workers))]
            if answers := self._receive():
                deliver(answers)

    def _feed(self, worker: _Worker, tasks: Iterator[Task]) -> None:
        if not worker.is_ready or worker.is_retiring or (worker.held and worker.is_reserved):
            return
        worker.is_reserved = bool(self._suspects)
        if self._suspects:
            if not worker.held:
                worker.send([self._suspects.popleft()])
            return
        room = self._concurrency - len(worker.held)
        if self._concurrency == 1 and worker.batch_size > 1:
            # The next batch is read while the last is worked on.
            room = worker.batch_size if len(worker.held) < worker.batch_size else 0
        batch, size = list[Task](), 0
        while len(batch) < room and (size < _BATCH_BYTES or self._concurrency > 1):
            task = self._unstarted.popleft() if self._unstarted else next(tasks, None)
            if task is None:
                break
            batch.append(task)
            size += len(task.data or b"")
        if batch:
            worker.send(batch)

    def _deadline(self, worker: _Worker) -> float:
        if not worker.held or self._timeout is None:
            return math.inf
        if self._concurrency == 1:
            return worker.heard_at + self._timeout
        # The worker times its own threads, unless one of them won't let it run.
        return next(iter(worker.held.values()))[1] + self._timeout + _GRACE_SECONDS

    def _receive(self) -> list[Answer]:
        answers: list[Answer] = []
        wait = min(map(self._deadline, self._workers), default=math.inf) - time.monotonic()
        with contextlib.suppress(queue.Empty):
            messages = [self._inbox.get(timeout=min(max(wait, 0), 1))]
            messages += [self._inbox.get() for _ in range(self._inbox.qsize())]
            for worker, lines in messages:
                if worker in self._workers:
                    answers += self._read(worker, lines) if lines else self._remove(worker, is_late=False)
        for worker in list(self._workers):
            if self._deadline(worker) < time.monotonic() or (worker.is_retiring and not worker.held):
                answers += self._remove(worker, is_late=True)
        return answers

    def _read(self, worker: _Worker, lines: bytes) -> list[Answer]:
        answers: list[Any] = _decode(lines)
        worker.heard_at = time.monotonic()
        if not worker.is_ready:
            if isinstance(answers[0], str):
                raise InputError(answers[0])
            self.fingerprint = self.fingerprint or answers[0]["fingerprint"]
            worker.is_ready = True
            return []
        for answer in answers:
            del worker.held[answer.case_id, answer.repeat]
            worker.is_retiring |= answer.error_type == TIMEOUT
        fitting = int(_BATCH_SECONDS / (max(answer.latency_s for answer in answers) + 1e-6))
        worker.batch_size = max(1, min(fitting, worker.batch_size + len(answers), _BATCH_TASKS))
        return answers

    def _remove(self, worker: _Worker, is_late: bool) -> list[Answer]:
        self._workers.remove(worker)
        worker.is_retiring = True
        if not is_late:
            worker.wait_for_exit()
        worker.stop()
        status = worker.process.returncode
        ending = f"signal {-status}" if status < 0 else f"exit status {status}"
        if not worker.is_ready:
            raise InputError(f"cannot import the extractor {self._spec}: its process ended with {ending}")
        tasks = [task for task, _ in worker.held.values()]
        if self._concurrency > 1 and len(tasks) != 1:
            self._suspects += tasks
            return []
        self._unstarted += tasks[1:]
        message = f"the extractor's process died ({ending})"
        return [
            timed_out(task, self._timeout or 0) if is_late else failure(task, "crash", message) for task in tasks[:1]
        ]
