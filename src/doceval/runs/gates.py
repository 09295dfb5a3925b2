"""Thresholds that a run must reach."""

import difflib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from doceval.core.errors import InputError
from doceval.core.figures import percent
from doceval.core.results import RunResult
from doceval.core.rules import fold_name
from doceval.reports.words import left_out_words
from doceval.runs.project import Project
from doceval.scoring.columns import cells_of, flatten
from doceval.stats.totals import worst_accuracy

# A field, or None for overall accuracy, and the least accuracy that passes.
Gate = tuple[str | None, float]

# Only the noise of adding shares up is forgiven.
_NOISE = 1e-12


def read_gates(given: Any) -> list[Gate]:
    """From a share, a dict of shares by field, or a list of those or of texts such as "total=90%"."""
    if isinstance(given, Mapping):
        given = [f"{field or ''}={least}" for field, least in given.items()]
    if isinstance(given, list | tuple):
        return [gate for one in given for gate in read_gates(one)]
    if given is None:
        return []
    field, _, figure = str(given).rpartition("=")
    try:
        least = float(figure.removesuffix("%")) / (100 if figure.endswith("%") else 1)
    except ValueError:
        least = -1
    if not 0 <= least <= 1:
        raise InputError(f"--fail-under: {given!r} must be a share such as 0.9 or 90%, or FIELD=0.9")
    return [(field.strip() or None, round(least, 12))]


def check_gates(project: Project, gates: Sequence[Gate]) -> None:
    """A misspelt field is refused before the run, not found after it."""
    wanted = {fold_name(field) for field, _ in gates if field is not None}
    columns: set[str] = set()
    for case in project:
        if wanted <= columns:
            return
        columns |= {
            fold_name(column.name) for column, _ in cells_of(flatten(case.label), project.matcher(case.id).columns)
        }
    for field in sorted(wanted - columns):
        close = difflib.get_close_matches(field, columns, 1)
        raise InputError(
            f"--fail-under: no label has the field {field!r}" + (f"; did you mean {close[0]!r}?" if close else "")
        )


def failed_gates(result: RunResult, gates: Sequence[Gate], allow_missing: bool) -> Iterator[str]:
    if gates and result.left_out and not allow_missing:
        yield f"{result.extractor_name}: {left_out_words(result.left_out)}; --allow-missing accepts that"
    for field, least in gates:
        found = {"overall accuracy": result.overall_accuracy}
        if field is not None:
            found = {
                name: stats.accuracy for name, stats in result.by_field.items() if fold_name(name) == fold_name(field)
            }
        for subject, accuracy in (found or {str(field): 0.0}).items():
            name, floor = result.extractor_name, f"{least * 100:g}"
            if accuracy < least - _NOISE:
                yield f"{name}: {subject} is {percent(accuracy, 2)}, under {floor}%"
            elif field and result.failed and (worst := worst_accuracy(result.documents, subject)) < least - _NOISE:
                yield f"{name}: {subject} is {percent(worst, 2)} with every failure counted against it, under {floor}%"
