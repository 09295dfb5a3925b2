"""Thresholds that a run must reach."""

import difflib
from collections.abc import Iterator, Sequence

from doceval.errors import InputError
from doceval.harness.project import Project
from doceval.rules import fold_name
from doceval.scoring.columns import cells_of, flatten
from doceval.types import RunResult

# A field, or None for overall accuracy, and the least accuracy that passes.
Gate = tuple[str | None, float]


def check_gates(project: Project, gates: Sequence[Gate]) -> None:
    """A misspelt field is refused before the run, not found after it."""
    wanted = {fold_name(field) for field, _ in gates if field is not None}
    columns: set[str] = set()
    for case in project.dataset:
        if wanted <= columns:
            return
        columns |= {
            fold_name(column.name) for column, _ in cells_of(flatten(case.label), project.grader.judge(case).columns)
        }
    for field in sorted(wanted - columns):
        close = difflib.get_close_matches(field, columns, 1)
        raise InputError(
            f"--fail-under: no label has the field {field!r}" + (f"; did you mean {close[0]!r}?" if close else "")
        )


def failed_gates(results: Sequence[RunResult], gates: Sequence[Gate]) -> Iterator[str]:
    for result in results:
        for field, least in gates:
            correct, total = result.fields_correct, result.fields_total
            if field is not None:
                matching = [stats for name, stats in result.by_field.items() if fold_name(name) == fold_name(field)]
                correct, total = sum(stats.correct for stats in matching), sum(stats.total for stats in matching)
            # Counts, not the rounded figure: 89.996% is under 90%.
            if not total or correct / total < least:
                subject = field or "overall accuracy"
                yield f"{result.extractor_name}: {subject} is {correct}/{total}, under {least * 100:g}%"
