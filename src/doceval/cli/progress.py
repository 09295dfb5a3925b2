"""Show a run as it goes: a line for each document and, on a terminal, a bar for long runs."""

import sys
import threading
from typing import Any

from doceval.cli.common import say
from doceval.harness.batches import grade
from doceval.harness.collecting import Watcher
from doceval.harness.project import Project
from doceval.model import Answer, Variant
from doceval.report.console import document_line
from doceval.report.words import dollars, percent

_BAR_AFTER_SECONDS = 1.0


class Progress(Watcher):
    def __init__(
        self, project: Project, total: int, *, show_lines: bool, show_bar: bool, repeats: int, variants: int
    ) -> None:
        self._project, self._total, self._show_lines = project, total, show_lines
        self._repeats, self._variants = repeats, variants
        self._done = self._correct = self._fields = 0
        self._cost: float | None = None
        self._bar: Any = None
        self._lock = threading.Lock()
        self._timer = threading.Timer(_BAR_AFTER_SECONDS, self._start_bar) if show_bar and sys.stderr.isatty() else None
        if self._timer:
            self._timer.start()

    def _start_bar(self) -> None:
        from rich import progress
        from rich.console import Console

        columns = (
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            "{task.description}",
            progress.TimeRemainingColumn(),
            "left",
        )
        with self._lock:
            self._bar = progress.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
            self._task = self._bar.add_task(self._status(), total=self._total, completed=self._done)
            self._bar.start()

    def _status(self) -> str:
        accuracy = f"{percent(self._correct / self._fields)} right" if self._fields else ""
        return accuracy + ("" if self._cost is None else f"  {dollars(self._cost)}")

    def skipping(self) -> None:
        self._total -= 1

    def finished(self, variant: Variant, total: int, units: list[tuple[int, int, Answer]]) -> None:
        if not self._show_lines and not self._timer:
            return
        lines = []
        for position, index, answer in units:
            case = self._project.dataset.case(index)
            result = grade(self._project.grader, variant, case, [answer])[0].result
            self._done += 1
            self._correct += result.fields_correct
            self._fields += result.fields_total
            if result.cost_usd is not None:
                self._cost = (self._cost or 0) + result.cost_usd
            name = case.filename + (f" #{answer.repeat}" if self._repeats > 1 else "")
            lines.append(
                document_line(position, total, f"{variant.name}: {name}" if self._variants > 1 else name, result)
            )
        with self._lock:
            if self._bar:
                self._bar.update(self._task, total=self._total, completed=self._done, description=self._status())
            if self._show_lines and self._bar and sys.stdout.isatty():
                self._bar.console.out("\n".join(lines), highlight=False)
            elif self._show_lines:
                say(lines)

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer.join()
        if self._bar:
            self._bar.stop()
