"""Refuse to score outputs that have none of the labels' keys, as such a score says nothing of the extractor."""

from collections.abc import Collection, Sequence

from doceval.core.errors import InputError
from doceval.core.results import RunResult
from doceval.core.rules import fold_name
from doceval.core.units import FUNCTION_ADAPTER
from doceval.core.verdict import Outcome
from doceval.outputs.parsers import find_parser
from doceval.runs.grading import response_of, score_response
from doceval.runs.project import Project
from doceval.scoring.columns import align, flatten

_MOST_SHOWN = 12
_FOR_PREDICTIONS = (
    "Say where each row has its fields with --label-key or --prediction-key, or give the fields `aliases` in a --schema"
)


def require_shared_keys(project: Project, results: Sequence[RunResult], advice: str = _FOR_PREDICTIONS) -> list[str]:
    """One such run among others only gets a note, so that it hides none of their results."""
    problems = note_unshared_keys(project, results)
    if len(problems) == len(results):
        raise InputError(f"{problems[0]} {advice}")
    return problems


def how_to_rescore(folder: str) -> str:
    return (
        "The answers are saved. Give the fields `aliases` in a schema, or say where each row has its label with "
        f"--label-key, and score them with `doceval evaluate --results {folder}`, which calls nothing"
    )


def note_unshared_keys(project: Project, results: Sequence[RunResult]) -> list[str]:
    problems = []
    for result in results:
        if problem := _unshared_keys(project, result):
            result.notes.append(problem)
            problems.append(problem)
    return problems


def _unshared_keys(project: Project, result: RunResult) -> str:
    assert result.record
    labelled: dict[str, None] = {}
    given: dict[str, None] = {}
    for unit in result.documents:
        if any(one.output is not None and one.outcome != Outcome.INVENTED for one in unit.fields):
            return ""
        labelled |= dict.fromkeys(label := flatten(unit.label or {}))
        if unit.error is None:
            # The verdicts don't tell a null from a key that was left out.
            matcher = project.matcher(unit.id)
            response = response_of(unit.answer, result.record.variant.adapter != FUNCTION_ADAPTER)
            opened = score_response(matcher, unit.label or {}, response, find_parser(result.record.parser))[1]
            if len(align(label, output := flatten(opened.values), matcher.columns)[1]) < len(output):
                return ""
            given |= dict.fromkeys(output)
    # An extractor that says nothing, or only that it failed, is simply wrong.
    if not labelled or _heads(given) <= {"error"} or _heads(given) & _heads(labelled):
        return ""
    return (
        f"{result.extractor_name}: no output has any of the labels' keys. "
        f"The labels have {_listed(labelled)}. The outputs have {_listed(given)}."
    )


def _heads(keys: Collection[str]) -> set[str]:
    return {fold_name(key).partition(".")[0] for key in keys}


def _listed(keys: Collection[str]) -> str:
    more = len(keys) - _MOST_SHOWN
    return ", ".join(map(repr, list(keys)[:_MOST_SHOWN])) + f" and {more:,} more" * (more > 0)
