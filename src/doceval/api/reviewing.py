"""Judge runs that have no labels yet."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from doceval.core.errors import InputError
from doceval.core.files import PathLike
from doceval.datasets.rows import is_path
from doceval.runs.comparing import tell_apart
from doceval.runs.history import open_run
from doceval.runs.project import Inputs
from doceval.runs.reviewing import Progress, Queue, ReviewTask


class Review:
    """A queue of cells for a person to decide: those that the runs dispute, and every fourth document in full.

    `runs` are anything that `compare_runs` takes, in a list or in a dict by name. `labels` is a path, which need not
    exist: decisions go to the review file beside it, and a later `Review` goes on from there.
    """

    def __init__(
        self,
        runs: Any,
        labels: PathLike,
        schema: Any = None,
        *,
        docs: PathLike | None = None,
        dataset: Any = None,
        date_order: str | None = None,
        decimal: str | None = None,
    ) -> None:
        if not is_path(labels):
            raise InputError("the labels must be a path, beside which decisions are saved")
        named = (
            runs.items()
            if isinstance(runs, Mapping)
            else [("", one) for one in (runs if isinstance(runs, list | tuple) else [runs])]
        )
        records = []
        for name, source in named:
            for record in open_run(source):
                record.info = replace(record.info, name=name or record.info.name)
                records.append(record)
        if not records:
            raise InputError("a review needs at least one run")
        tell_apart(records, [""] * len(records))
        self._queue = Queue(records, Inputs(docs, labels, dataset, schema, date_order, decimal))
        self.names = self._queue.names

    def _now(self) -> Queue:
        self._queue.refresh()
        return self._queue

    def next(self) -> ReviewTask | None:
        """None when every document has a whole label."""
        return self._now().next()

    def decide(self, document: str, values: Mapping[Any, Any]) -> None:
        """Give the right value, or None, for each of the task's fields. It is saved before this returns."""
        self._now().decide(document, values)

    def undo(self) -> None:
        """Take back your last decision."""
        self._now().undo()

    @property
    def winner(self) -> str | None:
        """The name of the run that is surely ahead on these documents, or None so far."""
        return self._now().winner()

    def accuracy(self, name: str) -> tuple[float, float, float]:
        """A run's estimated accuracy, and the ends of its 95% interval."""
        return self._now().accuracy(name)

    @property
    def progress(self) -> Progress:
        return self._now().progress()
