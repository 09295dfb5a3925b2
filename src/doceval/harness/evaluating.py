"""Score saved answers or predictions. No model is called."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from doceval.errors import InputError
from doceval.harness.collecting import sha256
from doceval.harness.project import Project
from doceval.load.datasets import source_bytes
from doceval.load.names import pair_names
from doceval.load.records import Records
from doceval.model import FUNCTION_ADAPTER, NETWORK_ERROR, NO_RESULT, Answer, Case, Graded, ReplyCheck, Variant
from doceval.spool import Spool
from doceval.stats.replies import ReplyTotals
from doceval.stats.totals import Totals
from doceval.store.folder import RunFolder, Setup
from doceval.types import DocResult, RunResult

# Where a run's documents go: a list, or a spool for runs too large for memory.
Documents = list[DocResult] | Spool[DocResult]


def grade(project: Project, variant: Variant, case: Case, answers: Sequence[Answer]) -> list[Graded]:
    if variant.adapter == FUNCTION_ADAPTER:
        return [project.grader.grade_output(case, answer) for answer in answers]
    return project.grader.grade_replies(case, answers)


def evaluate_setup(
    project: Project,
    folder: RunFolder,
    setup: Setup,
    documents: Documents,
    repeats: Iterable[int] | None = None,
    on_unit: Callable[[Variant, Graded], None] | None = None,
) -> tuple[RunResult, ReplyTotals]:
    """Score one variant on every case. A unit with no answer to the case as it now stands is all wrong."""
    repeats = list(repeats or folder.repeats(setup))
    totals, replies = Totals(), ReplyTotals()
    missing = stale = 0
    for case, history in zip(project.dataset, folder.histories(setup, project.dataset.ids), strict=False):
        source_hash = project.source_hashes.get(case.id) or sha256(source_bytes(case))
        answers = [_standing_answer(history, case, repeat, source_hash) for repeat in repeats]
        units = grade(project, setup.variant, case, answers)
        totals.add(units)
        for unit in units:
            documents.append(unit.result)
            if unit.answer.status == NO_RESULT:
                missing += 1
                stale += any(answer.repeat == unit.answer.repeat for answer in history)
            if unit.check or on_unit:
                unit.check = unit.check or ReplyCheck()
                replies.add(unit)
            if on_unit:
                on_unit(setup.variant, unit)
    result = totals.result(project.run_id, setup.variant.name, documents, project.dataset.unpaired)
    if setup.variant.adapter != FUNCTION_ADAPTER or on_unit:
        result.reply_metrics = replies.summary()
    if missing:
        changed = f" ({stale:,} because the text has changed since it was answered)" if stale else ""
        result.notes.append(f"{setup.variant.name}: {missing:,} units have no answer{changed}, and count as wrong.")
    if unknown := sorted(set(folder.case_ids(setup)).difference(project.dataset.ids)):
        result.notes.append(
            f"{setup.variant.name}: {len(unknown):,} ids with answers are not in the dataset: {', '.join(unknown[:5])}."
        )
    return project.stamp(result), replies


def _standing_answer(history: list[Answer], case: Case, repeat: int, source_hash: str) -> Answer:
    """The first final answer, or else the latest failure, with the cost of every try. Imports have no hash."""
    tries = [answer for answer in history if answer.repeat == repeat and answer.source_hash in (source_hash, "")]
    if not tries:
        return Answer(case.id, repeat, source_hash, NO_RESULT, error="no answer")
    if len(tries) == 1:
        return tries[0]
    standing = next((answer for answer in tries if answer.is_final), tries[-1])
    costs = [answer.cost_usd for answer in tries if answer.cost_usd is not None]
    standing.cost_usd = sum(costs) if costs else None
    return standing


def evaluate_predictions(project: Project, predictions: Records, name: str | None, documents: Documents) -> RunResult:
    dataset = project.dataset
    partners = pair_names(dataset.names, predictions.names, dataset.where, predictions.where)
    if not any(partner is not None for partner in partners):
        raise InputError(f"{predictions.path}: no prediction has the name of a label, such as {dataset.names[0]!r}")
    totals = Totals()
    for case, partner in zip(dataset, partners, strict=False):
        output, answer = None, Answer(case.id, 1, "")
        if partner is None:
            answer.status, answer.error = NO_RESULT, "No matching prediction found"
        else:
            output, facts = predictions.contents[partner]
            if facts:
                answer.cost_usd, answer.latency_s = (
                    _amount(facts, key, predictions.where(partner)) for key in ("cost_usd", "duration_s")
                )
                if facts.get("error"):
                    output, answer.status, answer.error = None, NETWORK_ERROR, str(facts["error"])
        unit = project.grader.grade_output(case, answer, output)
        totals.add([unit])
        documents.append(unit.result)
    is_paired = bytearray(len(predictions.names))
    for partner in partners:
        if partner is not None:
            is_paired[partner] = True
    unpaired = [
        {"filename": other, "error": "No matching label file found"}
        for other, paired in zip(predictions.names, is_paired, strict=True)
        if not paired
    ]
    return project.stamp(totals.result(project.run_id, name or predictions.path.stem, documents, unpaired))


def _amount(facts: dict[str, Any], key: str, where: str) -> float | None:
    if facts.get(key) is None:
        return None
    try:
        if 0 <= (amount := float(facts[key])) < math.inf:
            return amount
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"{where}: __meta__.{key} must be a number from 0, not {facts[key]!r}")
