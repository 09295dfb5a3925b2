"""Score saved answers or predictions. No model is called."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from doceval.errors import InputError
from doceval.harness.batches import Item, Render
from doceval.harness.collecting import sha256
from doceval.harness.project import Project
from doceval.jsontext import scrub
from doceval.load.datasets import NO_LABEL, source_bytes
from doceval.load.names import pair_names
from doceval.load.records import Records
from doceval.load.reports import spool_of_documents
from doceval.model import FUNCTION_ADAPTER, NETWORK_ERROR, NO_RESULT, Answer, Case, Variant
from doceval.stats.replies import ReplyTotals
from doceval.stats.totals import Totals
from doceval.store.folder import RunFolder, Setup
from doceval.types import RunResult


class UnitTable(NamedTuple):
    """A table with rows for each unit, such as units.csv."""

    render: Render
    write: Callable[[Any], object]


def _add_up(
    project: Project,
    variant: Variant,
    items: Iterable[Item],
    unpaired: list[dict[str, str]],
    table: UnitTable | None = None,
) -> tuple[RunResult, ReplyTotals]:
    totals, replies, documents = Totals(), ReplyTotals(), spool_of_documents()
    for tally in project.batches.tallies(project.grader, variant, items, table.render if table else None):
        totals.merge(tally.totals)
        replies.merge(tally.replies)
        for document in tally.documents:
            documents.append_encoded(document)
        if table:
            table.write(tally.rendered)
    result = totals.result(project.run_id, variant.name, documents, unpaired)
    if table or variant.adapter != FUNCTION_ADAPTER:
        result.reply_metrics = replies.summary()
    return project.stamp(result), replies


def evaluate_setup(
    project: Project,
    folder: RunFolder,
    setup: Setup,
    repeats: Iterable[int] | None = None,
    table: UnitTable | None = None,
) -> tuple[RunResult, ReplyTotals]:
    """Score one variant on every case. A unit with no answer to the case as it now stands is all wrong."""
    wanted, dataset, name = list(repeats or folder.repeats(setup)), project.dataset, setup.variant.name
    # For each unit with no answer: whether it has one to an earlier text.
    missing = Counter[bool]()

    def items() -> Iterator[Item]:
        for case, history in zip(dataset, folder.histories(setup, dataset.ids), strict=False):
            source_hash = project.source_hashes.get(case.id) or sha256(source_bytes(case))
            answers = [_standing_answer(history, case, repeat, source_hash) for repeat in wanted]
            for answer in answers:
                if answer.status == NO_RESULT:
                    missing[any(old.repeat == answer.repeat for old in history)] += 1
            yield case, answers, None

    result, replies = _add_up(project, setup.variant, items(), dataset.unpaired, table)
    if missing:
        changed = f" ({missing[True]:,} because the text has changed since it was answered)" if missing[True] else ""
        result.notes.append(f"{name}: {missing.total():,} units have no answer{changed}, and count as wrong.")
    if unknown := sorted(set(folder.case_ids(setup)).difference(dataset.ids)):
        result.notes.append(
            f"{name}: {len(unknown):,} ids with answers are not in the dataset: {', '.join(unknown[:5])}."
        )
    return result, replies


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


def evaluate_predictions(project: Project, predictions: Records, name: str | None) -> RunResult:
    dataset = project.dataset
    partners = pair_names(dataset.names, predictions.names, dataset.where, predictions.where)
    is_paired = bytearray(len(predictions.names))
    for partner in partners:
        if partner is not None:
            is_paired[partner] = True
    if not any(is_paired):
        raise InputError(f"{predictions.path}: no prediction has the name of a label, such as {dataset.names[0]!r}")
    unpaired = [
        {"filename": other, "error": NO_LABEL}
        for other, paired in zip(predictions.names, is_paired, strict=True)
        if not paired
    ]
    items = (_prediction(case, predictions, partner) for case, partner in zip(dataset, partners, strict=False))
    variant = Variant(FUNCTION_ADAPTER, scrub(name or predictions.path.resolve().stem))
    return _add_up(project, variant, items, unpaired)[0]


def _prediction(case: Case, predictions: Records, index: int | None) -> Item:
    answer = Answer(case.id, 1, "")
    if index is None:
        answer.status, answer.error = NO_RESULT, "No matching prediction found"
        return case, [answer], None
    output, facts = predictions.contents[index]
    if facts:
        answer.cost_usd, answer.latency_s = (
            _amount(facts, key, predictions.where(index)) for key in ("cost_usd", "duration_s")
        )
        if facts.get("error"):
            output, answer.status, answer.error = None, NETWORK_ERROR, str(facts["error"])
    return case, [answer], output


def _amount(facts: dict[str, Any], key: str, where: str) -> float | None:
    if facts.get(key) is None:
        return None
    try:
        if 0 <= (amount := float(facts[key])) < math.inf:
            return amount
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"{where}: __meta__.{key} must be a number from 0, not {facts[key]!r}")
