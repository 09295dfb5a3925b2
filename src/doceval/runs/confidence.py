"""Choose where a run's confidences come from, and judge them. Their statistics need numpy, which is slow to import."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from doceval.core.confidence import OUTPUT, REPEATS, RUNS, Confidence
from doceval.core.results import RunResult
from doceval.core.scorecard import DocResult
from doceval.core.verdict import Verdict
from doceval.runs.project import Project

if TYPE_CHECKING:
    from doceval.stats.confidence import Rated


def own_confidence(project: Project, result: RunResult, has_confidences: bool) -> Confidence | None:
    """Agreement takes time, so it is counted only where there is a target."""
    target = project.inputs.target_precision
    if not (has_confidences or target):
        return None
    from doceval.stats.confidence import judge

    if not has_confidences and result.repeats > 1:
        return judge(_by_agreement(project, result, ()), REPEATS, result.repeats, target)
    units = enumerate(result.documents)
    rated = ((unit, at // result.repeats, [one.confidence for one in unit.fields]) for at, unit in units)
    return judge(rated, OUTPUT, 1, target)


def add_agreement(project: Project, results: Sequence[RunResult]) -> None:
    """For each run that has no confidence of its own."""
    from doceval.stats.confidence import judge

    for result in results:
        if result.confidence and not result.confidence.source:
            rated = _by_agreement(project, result, [other for other in results if other is not result])
            result.confidence = judge(rated, RUNS, len(results), project.inputs.target_precision)


def _by_agreement(project: Project, result: RunResult, runs: Sequence[RunResult]) -> Iterator["Rated"]:
    """With the first repeat of each of the other `runs` or, if there are none, with its own other repeats."""
    from doceval.stats.confidence import agreement

    def agree(unit: DocResult, one: Verdict, other: Verdict) -> bool:
        matcher = project.matcher(unit.id)
        return matcher.is_right(matcher.columns.at(one.path), one.output, other.output)

    for position in range(result.total_documents):
        units = result.documents[position * result.repeats : (position + 1) * result.repeats]
        for unit in units:
            others = [run.documents[position * run.repeats] for run in runs] or [
                one for one in units if one is not unit
            ]
            yield unit, position, agreement(unit, others, agree)
