"""Grade cases a batch at a time. On a large dataset, helper processes take the batches that this one can't."""

import logging
import os
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from doceval.extract.base import in_thread
from doceval.jsontext import encode
from doceval.load.datasets import source_text
from doceval.model import FUNCTION_ADAPTER, Answer, Case, Graded, Record, ReplyCheck, Variant
from doceval.rules import Schema, Schemas
from doceval.scoring.grading import Grader
from doceval.stats.replies import ReplyTotals
from doceval.stats.totals import Totals

# A case, its answer for each repeat, and its prediction if that is already read.
Item = tuple[Case, Sequence[Answer], Record | None]
# Makes rows of a table from graded units. It runs where they were graded, so it must be picklable.
Render = Callable[[Variant, list[Graded]], Any]

_BATCH_CASES = 200
# A helper takes about as long to start as this much input takes to grade.
_BYTES_PER_HELPER, _MOST_HELPERS = 2 << 20, 7


@dataclass
class Tally:
    """All that the reports need of one batch."""

    totals: Totals = field(default_factory=Totals)
    replies: ReplyTotals = field(default_factory=ReplyTotals)
    # Each unit's DocResult, as JSON.
    documents: list[bytes] = field(default_factory=list)
    rendered: Any = None


def grade(
    grader: Grader, variant: Variant, case: Case, answers: Sequence[Answer], output: Record | None = None
) -> list[Graded]:
    if variant.adapter == FUNCTION_ADAPTER:
        return [grader.grade_output(case, answer, output) for answer in answers]
    return grader.grade_replies(case, answers)


def _tally(grader: Grader, variant: Variant, batch: list[Item], render: Render | None) -> Tally:
    tally, graded = Tally(), []
    for item in batch:
        units = grade(grader, variant, *item)
        tally.totals.add(units)
        graded += units
    tally.documents = [encode(unit.result) for unit in graded]
    if render or variant.adapter != FUNCTION_ADAPTER:
        for unit in graded:
            unit.check = unit.check or ReplyCheck()
            tally.replies.add(unit)
    tally.rendered = render and render(variant, graded)
    return tally


@contextmanager
def all_cores(*inputs: Path | None) -> Iterator["Batches"]:
    """Start helpers by the size of the inputs, so that they are ready by the time those are read.

    Only for commands: a new process imports the main module again, which a user's script may not expect.
    """
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    helpers = min(cores - 1, sum(map(_size, filter(None, inputs))) // _BYTES_PER_HELPER, _MOST_HELPERS)
    if not helpers:
        yield Batches()
        return
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    pool = ProcessPoolExecutor(helpers, multiprocessing.get_context("spawn"), _start_helper)
    # Helpers inherit this, so that Ctrl-C is ours alone to handle.
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    for _ in range(helpers):
        pool.submit(int)
    signal.signal(signal.SIGINT, handler)
    try:
        yield Batches(pool, helpers)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _size(path: Path) -> int:
    try:
        return sum(entry.stat().st_size for entry in os.scandir(path)) if path.is_dir() else path.stat().st_size
    except OSError:  # Reading it will say what is wrong.
        return 0


class Batches:
    def __init__(self, pool: Any = None, helpers: int = 0) -> None:
        self._pool, self._helpers = pool, helpers

    def tallies(
        self, grader: Grader, variant: Variant, items: Iterable[Item], render: Render | None = None
    ) -> Iterator[Tally]:
        """In order, and the same whoever graded them."""
        items = iter(items)
        pending: deque[tuple[list[Item], Any]] = deque()

        def is_running(outcome: Any) -> bool:
            return not isinstance(outcome, Tally) and not outcome.done()

        def oldest() -> Tally:
            batch, outcome = pending.popleft()
            if isinstance(outcome, Tally):
                return outcome
            # What a helper can't do is done here, where any real error is raised again.
            return _tally(grader, variant, batch, render) if outcome.exception() else outcome.result()

        # A user's function may keep state, or be costly to import, so it stays in this process.
        room = 2 * self._helpers if self._helpers and not grader.calls_user_code else 0
        while batch := list(islice(items, _BATCH_CASES)):
            has_room = len(batch) == _BATCH_CASES and sum(is_running(outcome) for _, outcome in pending) < room
            if has_room and (future := self._submit(grader, variant, batch, render)):
                pending.append((batch, future))
            else:
                pending.append(([], _tally(grader, variant, batch, render)))
            while pending and (not is_running(pending[0][1]) or len(pending) > 64):
                yield oldest()
        while pending:
            yield oldest()

    def _submit(self, grader: Grader, variant: Variant, batch: list[Item], render: Render | None) -> Any:
        schemas = grader.schemas
        if not isinstance(schemas, Schema):
            schemas = {case.id: schemas[case.id] for case, _, _ in batch}
        try:
            return self._pool.submit(_help, schemas, dict(grader.conventions.proofs), variant, batch, render)
        except RuntimeError:  # A helper was killed.
            return None


class _LabelsElsewhere:
    """A helper has no labels to prove a date order with. It fails the batch, and gets the proof with the next."""

    def __iter__(self) -> Iterator[Record]:
        raise LookupError


def _start_helper() -> None:
    import atexit
    import gc
    import multiprocessing

    gc.set_threshold(100_000)
    # It holds nothing that needs tidying, and the command waits for it to end.
    atexit.register(os._exit, 0)
    logging.getLogger("doceval").addHandler(logging.NullHandler())

    def end_with_parent() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    in_thread(end_with_parent)


def _help(
    schemas: Schemas, proofs: dict[str, Any], variant: Variant, batch: list[Item], render: Render | None
) -> Tally:
    grader = Grader(schemas, _LabelsElsewhere(), source_text, _LabelsElsewhere())
    grader.conventions.proofs = proofs
    return _tally(grader, variant, batch, render)
