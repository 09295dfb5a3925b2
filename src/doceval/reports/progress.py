"""A bar for a long run, in a terminal or a notebook."""

import threading
from typing import Any

from doceval.core.events import Event, RunStarted, UnitFinished
from doceval.core.figures import dollars, percent
from doceval.core.language import phrase

_AFTER_SECONDS = 1.0


class ProgressBar:
    """Follows a run's events. A quick run ends before it shows."""

    def __init__(self) -> None:
        self._total = self._done = self._correct = self._fields = 0
        self._cost: float | None = None
        self._lock = threading.Lock()
        self._timer = threading.Timer(_AFTER_SECONDS, self._show)
        self.shown: Any = None
        # The timer's thread doesn't know the language.
        self._left, self._right = phrase("left"), phrase("{share} right")

    def _show(self) -> None:
        from rich import progress
        from rich.console import Console

        columns = progress.BarColumn(), progress.MofNCompleteColumn(), "{task.description}"
        bar = progress.Progress(
            *columns,
            progress.TimeRemainingColumn(),
            self._left,
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
        )
        with self._lock:
            self._task = bar.add_task(self._status(), total=self._total, completed=self._done)
            bar.start()
            self.shown = bar

    def _status(self) -> str:
        accuracy = self._right.format(share=percent(self._correct / self._fields)) if self._fields else ""
        return accuracy + ("" if self._cost is None else f"  {dollars(self._cost)}")

    def __call__(self, event: Event) -> None:
        if isinstance(event, RunStarted):
            self._total = len(event.names) * event.documents * event.repeats
            self._timer.start()
        elif isinstance(event, UnitFinished):
            with self._lock:
                self._add(event)
                if self.shown:
                    self.shown.update(self._task, total=self._total, completed=self._done, description=self._status())

    def _add(self, event: UnitFinished) -> None:
        if not event.was_called:
            self._total -= 1
            return
        self._done += 1
        self._correct += event.result.fields_correct
        self._fields += event.result.fields_total
        if event.result.cost_usd is not None:
            self._cost = (self._cost or 0) + event.result.cost_usd

    def close(self) -> None:
        self._timer.cancel()
        if self._timer.is_alive():
            self._timer.join()
        if self.shown:
            self.shown.stop()
