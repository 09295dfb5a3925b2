"""Do slow work on documents beside the calls or requests in flight, which it would otherwise hold up."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextvars import copy_context
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

from doceval.extractors.base import in_thread

T = TypeVar("T")


class Background:
    """One thread that does its work in order. Unlike an executor's, it can't keep an interrupted program alive."""

    def __init__(self) -> None:
        self._queue: SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None] = SimpleQueue()
        self._is_closed = False
        in_thread(self._serve)

    def submit(self, work: Callable[[], T]) -> Future[T]:
        self._queue.put((future := Future[T](), partial(copy_context().run, work)))
        return future

    def close(self) -> None:
        """Work that has not begun is dropped."""
        self._is_closed = True
        self._queue.put(None)

    def _serve(self) -> None:
        while (item := self._queue.get()) and not self._is_closed:
            future, work = item
            try:
                future.set_result(work())
            except BaseException as error:
                future.set_exception(error)


def read_ahead(items: Iterable[T], count: int) -> Iterator[deque[T]]:
    """Each item in turn, at the head of up to `count` that follow it."""
    window = deque[T]()
    for item in items:
        window.append(item)
        if len(window) > count:
            yield window
            window.popleft()
    while window:
        yield window
        window.popleft()
