"""Call a program: the prompt goes to its standard input, and its standard output is the answer."""

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator

from doceval.core.config import ModelConfig
from doceval.core.errors import MAX_RECORD_CHARS
from doceval.core.units import CONTENT_ERROR, CONTENT_FAULT, NETWORK_ERROR, NETWORK_FAULT, Answer, Task
from doceval.extractors.base import Deliver, backoff, failure, fan_out, in_thread, kill_tree
from doceval.extractors.guard import Guard
from doceval.extractors.secrets import Redactor

FILE_PLACEHOLDER = "{{file}}"
_POLL_SECONDS = 0.2


class CommandExtractor:
    def __init__(self, config: ModelConfig, retries: int) -> None:
        self._config, self._retries = config, retries
        self._running: set[subprocess.Popen[bytes]] = set()
        self._is_closed = False
        self._redactor, self._guard = Redactor(), Guard()

    def run(self, tasks: Iterator[Task], deliver: Deliver) -> None:
        fan_out(self.call, tasks, deliver, self._config.concurrency or 1)

    def close(self) -> None:
        self._is_closed = True
        for process in list(self._running):
            kill_tree(process.pid)
        self._guard.close()

    def call(self, task: Task) -> Answer:
        answer = self._attempt(task)
        for retry in range(self._retries):
            if answer.status != NETWORK_ERROR or self._is_closed:
                break
            time.sleep(backoff(retry))
            if self._is_closed:
                break
            answer = self._attempt(task)
            answer.attempts = retry + 2
        return answer

    def _attempt(self, task: Task) -> Answer:
        started = time.perf_counter()
        try:
            status, output, complaint = self._execute(task)
        except OSError as error:
            return failure(task, NETWORK_FAULT, f"cannot start {self._config.command[0]}: {error.strerror}")
        except subprocess.TimeoutExpired:
            return failure(
                task, NETWORK_FAULT, f"timed out after {self._config.timeout_s:g} s", latency_s=self._config.timeout_s
            )
        latency = time.perf_counter() - started
        if len(output) > MAX_RECORD_CHARS:
            return failure(
                task, CONTENT_FAULT, f"the answer is longer than {MAX_RECORD_CHARS:,} bytes", CONTENT_ERROR, latency
            )
        if status:
            last_line = complaint.strip().rpartition("\n")[2]
            return failure(
                task,
                NETWORK_FAULT,
                self._redactor.error(f"exit status {status}: {last_line}").rstrip(":"),
                latency_s=latency,
            )
        text = self._redactor.answer(output.decode("utf-8-sig", "backslashreplace").strip(), task)
        if not text:
            return failure(task, CONTENT_FAULT, "the answer is empty", CONTENT_ERROR, latency)
        return task.answer(response=text, latency_s=latency, output_units=len(text))

    def _execute(self, task: Task) -> tuple[int, bytes, str]:
        program, *arguments = (
            part.replace(FILE_PLACEHOLDER, os.path.abspath(task.path)) for part in self._config.command
        )
        # Files, not pipes: a child that outlives the command would hold a pipe open.
        with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
            stdin.write("\n\n".join([*(text for _, text in task.turns), task.prompt]).encode())
            stdin.seek(0)
            process = subprocess.Popen(
                [program if os.path.dirname(program) else shutil.which(program) or program, *arguments],
                cwd=self._config.cwd, stdin=stdin, stdout=stdout, stderr=stderr, start_new_session=True,
            )  # fmt: skip
            self._running.add(process)
            try:
                with self._guard.watching(process.pid):
                    self._wait(process, lambda: self._is_closed or os.fstat(stdout.fileno()).st_size > MAX_RECORD_CHARS)
            finally:
                if process.returncode is None:
                    kill_tree(process.pid)
                self._running.discard(process)
                process.wait()
            stdout.seek(0)
            stderr.seek(max(os.fstat(stderr.fileno()).st_size - (1 << 16), 0))
            return process.returncode, stdout.read(MAX_RECORD_CHARS + 1), stderr.read().decode(errors="replace")

    def _wait(self, process: "subprocess.Popen[bytes]", must_end: Callable[[], bool]) -> None:
        # Waiting with a timeout polls, which would blur latencies; joining a thread does not.
        waiter, deadline = in_thread(process.wait), time.monotonic() + self._config.timeout_s
        while waiter.is_alive() and not must_end():
            if (left := deadline - time.monotonic()) <= 0:
                raise subprocess.TimeoutExpired(process.args, self._config.timeout_s)
            waiter.join(min(left, _POLL_SECONDS))
