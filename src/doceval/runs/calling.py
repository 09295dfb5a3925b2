"""How calls are made, and the start of a function's processes."""

from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import Any

from doceval.core.errors import InputError
from doceval.extractors.functions import FunctionExtractor
from doceval.extractors.processes import ProcessExtractor


@dataclass
class Calling:
    """How calls are made. None of it changes an answer."""

    concurrency: int | None = None
    workers: int = 1
    timeout: float | None = None
    retries: int = 2
    scheduler: str | None = None
    max_cost: float | None = None


def start_function(function: Any, calling: Calling, stack: ExitStack) -> Any:
    """A name is imported in other processes, which start now. Call `wait_until_ready` on the result before use."""
    extractor: Any
    if callable(function):
        if calling.scheduler or calling.workers > 1:
            raise InputError("for workers or a scheduler, name the extractor as 'module:function'")
        extractor = FunctionExtractor(function, calling.concurrency or 1, calling.timeout)
    elif not isinstance(function, str):
        raise InputError("the extractor must be a function, or its name as 'module:function'")
    elif calling.scheduler:
        from doceval.extractors import cluster

        call = cluster.pack_function(function, calling.timeout)
        extractor = cluster.ClusterExtractor(calling.scheduler, call, calling.concurrency)
    else:
        extractor = ProcessExtractor(function, calling.workers, calling.concurrency or 1, calling.timeout)
    return stack.enter_context(closing(extractor))
