"""Call a user's function in this process."""

import math
import threading
import time
from collections.abc import Awaitable, Callable, Iterator
from typing import Any

from doceval.core.config import ModelConfig
from doceval.core.errors import MAX_RECORD_CHARS, describe
from doceval.core.jsontext import encode, plain, scrub
from doceval.core.units import CONTENT_ERROR, Answer, Request, Task
from doceval.extractors.base import Deliver, failure, fan_out, in_thread, timed_out
from doceval.extractors.secrets import Redactor


def name_of(function: Any) -> str:
    """As `module:function`."""
    named = function if hasattr(function, "__qualname__") else type(function)
    return function if isinstance(function, str) else f"{named.__module__}:{named.__qualname__}"


class FunctionExtractor:
    def __init__(self, function: Callable[..., Any], concurrency: int = 1, timeout: float | None = None) -> None:
        self._function, self._concurrency, self._timeout = function, concurrency, timeout
        self._redactor = Redactor()
        self._loop: Any = None
        self._lock = threading.Lock()

    def run(self, tasks: Iterator[Task], deliver: Deliver) -> None:
        fan_out(self.call, tasks, deliver, self._concurrency)

    def wait_until_ready(self) -> None:
        """The function is in this process, so it is."""

    def close(self) -> None:
        if self._loop:
            self._loop.call_soon_threadsafe(self._loop.stop)

    def call(self, task: Task) -> Answer:
        if self._timeout is None:
            return self._call(task)
        # A thread can't be killed, so one that runs late is left behind.
        answers: list[Answer] = []
        in_thread(lambda: answers.append(self._call(task))).join(self._timeout)
        return answers[0] if answers else timed_out(task, self._timeout)

    def _call(self, task: Task) -> Answer:
        started = time.perf_counter()
        try:
            result = self._invoke(task)
            if type(result) is not dict and isinstance(result, Awaitable):
                result = self._await(result)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            # The function may have put a key into the environment since it was imported.
            is_clear = str(error) and not isinstance(error, KeyError | SystemExit)
            message = Redactor().error(str(error) if is_clear else describe(error))
            return failure(task, type(error).__name__, message, latency_s=time.perf_counter() - started)
        answer = task.answer(latency_s=time.perf_counter() - started)
        try:
            if isinstance(result, tuple) and len(result) == 2:
                result, answer.cost_usd = result[0], _read_cost(result[1])
            answer.response = self._redactor.answer(self._response(result), task)
        except Exception as error:
            answer.status, answer.error_type, answer.error = (
                CONTENT_ERROR,
                "bad_result",
                self._redactor.error(str(error)),
            )
        return answer

    def _invoke(self, task: Task) -> Any:
        return self._function(task.data or b"", task.path)

    def _response(self, result: Any) -> str:
        return _to_json(result)

    def _await(self, awaitable: Awaitable[Any]) -> Any:
        """All calls share one loop, as async clients expect. It has its own thread, so a notebook's loop may run."""
        import asyncio

        async def guarded() -> tuple[Any, BaseException | None]:
            try:
                return await asyncio.wait_for(awaitable, self._timeout and self._timeout + 0.1), None
            except BaseException as error:
                return None, error

        def serve(loop: asyncio.AbstractEventLoop) -> None:
            loop.run_forever()
            loop.close()

        with self._lock:
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                in_thread(serve, self._loop)
        result, error = asyncio.run_coroutine_threadsafe(guarded(), self._loop).result()
        if error:
            raise error
        return result


class AdapterExtractor(FunctionExtractor):
    """The user's own way to a model: a function that takes a `Request`, and returns the reply."""

    def __init__(self, function: Callable[..., Any], config: ModelConfig) -> None:
        super().__init__(function, config.concurrency or 1, config.timeout_s)
        self._config = config

    def _invoke(self, task: Task) -> Any:
        path = task.path if task.is_file else None
        return self._function(
            Request(task.prompt, self._config.model, self._config.extra_body, path, task.data, task.turns)
        )

    def _response(self, result: Any) -> str:
        return scrub(result.strip()) if isinstance(result, str) else _to_json(result)


def _read_cost(cost: Any) -> float | None:
    if cost is None:
        return None
    if isinstance(cost, bool) or not hasattr(cost, "__float__") or not 0 <= float(cost) < math.inf:
        raise ValueError(f"the extractor returned {cost!r} as its cost, not a number of dollars")
    return float(cost)


def _to_json(result: Any) -> str:
    record = plain(result)
    if type(record) not in (dict, list):
        raise ValueError(f"the extractor returned {type(result).__name__}, not a dict or a list")
    text = encode(record).decode()
    if len(text) > MAX_RECORD_CHARS:
        raise ValueError(f"the extractor returned more than {MAX_RECORD_CHARS:,} characters")
    return text
