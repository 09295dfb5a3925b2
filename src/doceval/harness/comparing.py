"""Compare runs."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import msgspec

from doceval.errors import InputError
from doceval.load.reports import load_report
from doceval.rules import Rule
from doceval.scoring.text import fold
from doceval.scoring.values import MOMENT, NUMBER, make_reader
from doceval.stats.alignment import shared_documents
from doceval.stats.comparison import compare
from doceval.types import Comparison, RunResult


def load_runs(sources: Iterable[RunResult | str | os.PathLike[str]]) -> list[RunResult]:
    """Read reports, and give runs that share a name their file's name, or failing that a number."""
    found = [
        (run, "" if isinstance(source, RunResult) else os.fspath(source))
        for source in sources
        for run in ([source] if isinstance(source, RunResult) else load_report(Path(source)))
    ]
    names = [run.extractor_name for run, _ in found]
    for hints in ([path for _, path in found], range(1, len(found) + 1)):
        counts = Counter(names)
        names = [
            f"{name} ({hint})" if counts[name] > 1 and hint else name for name, hint in zip(names, hints, strict=True)
        ]
    return [replace(run, extractor_name=name) for (run, _), name in zip(found, names, strict=True)]


def compare_results(runs: Sequence[RunResult], allow_different: bool = False) -> Comparison:
    if len(runs) < 2:
        raise InputError("a comparison needs at least two runs")
    read = make_reader(Rule(), ())

    def canonical(value: str) -> object:
        reading = read(value)
        return reading.key if reading.kind in (NUMBER, MOMENT) else fold(value)

    notes: list[str] = []
    try:
        return compare(runs, shared_documents(runs, allow_different, notes), canonical, notes)
    except (msgspec.ValidationError, IndexError) as error:
        raise InputError(f"a report's documents are damaged ({error})") from None
