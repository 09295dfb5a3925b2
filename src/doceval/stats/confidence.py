"""Judge a run's confidences: those that came with its values, or its agreement with other answers."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from doceval.core.confidence import Acceptance, Calibration, Confidence
from doceval.core.scorecard import DocResult
from doceval.core.verdict import GIVEN, Verdict
from doceval.stats.suspects import Agree
from doceval.stats.thresholds import Array, Tally

_BINS = 10
# A unit, the position of its document, and the confidence of each of its verdicts.
Rated = tuple[DocResult, int, Sequence[float | None]]


def agreement(unit: DocResult, others: Sequence[DocResult], agree: Agree) -> list[float | None]:
    """For each verdict, the share of the answers that have its value, its own included."""
    votes = [1] * len(unit.fields)
    for other in others:
        by_path = {one.path: one for one in other.fields if one.output_row is not None}
        wrong_cells = defaultdict(list)
        for one in by_path.values():
            if one.output_row and not one.match:
                wrong_cells[one.column].append(one)
        for at, verdict in enumerate(unit.fields):
            rivals = [by_path[verdict.path]] if verdict.path in by_path else []
            if verdict.output_row and not verdict.match:
                # The label can't line up rows that are wrong, and a shared mistake must not pass for a lone one.
                rivals += wrong_cells[verdict.column]
            votes[at] += any(agree(unit, verdict, rival) for rival in rivals)
    shares = zip(unit.fields, votes, strict=True)
    return [None if verdict.output_row is None else count / (len(others) + 1) for verdict, count in shares]


def judge(rated: Iterable[Rated], source: str, answers: int, target: float | None) -> Confidence:
    fields, wholes, columns = array("d"), array("d"), dict[str, int]()
    field_count = unit_count = 0
    for unit, position, confidences in rated:
        field_count, unit_count = field_count + unit.fields_total, unit_count + 1
        for verdict, confidence in zip(unit.fields, confidences, strict=True):
            if confidence is not None:
                fields.extend(
                    (position, confidence, not verdict.match, columns.setdefault(verdict.column, len(columns)))
                )
        if (least := _least(unit.fields, confidences)) is not None:
            wholes.extend((position, least, unit.fields_correct < unit.fields_total))
    if not fields:
        return Confidence(target_precision=target)
    positions, sureness, wrong, column_of = np.reshape(fields, (-1, 4)).T
    tally = Tally(positions.astype(int), sureness, wrong, field_count)
    by_column = np.split(np.argsort(column_of, kind="stable"), np.cumsum(np.bincount(column_of.astype(int)))[:-1])
    found = Confidence(
        **vars(calibration(sureness, wrong)), **vars(tally.acceptance(target) if target else Acceptance())
    )
    found.source, found.answers, found.curve, found.target_precision = source, answers, tally.curve(), target
    found.by_field = {
        name: calibration(sureness[own], wrong[own]) for name, own in zip(columns, by_column, strict=True)
    }
    if target:
        positions, sureness, wrong = np.reshape(wholes, (-1, 3)).T
        found.documents = (
            Tally(positions.astype(int), sureness, wrong, unit_count).acceptance(target) if wholes else Acceptance()
        )
    return found


def _least(verdicts: Sequence[Verdict], confidences: Sequence[float | None]) -> float | None:
    """A document's confidence. What it left out can't be known without the label, so that doesn't hold it back."""
    if any(one is None and verdict.outcome in GIVEN for verdict, one in zip(verdicts, confidences, strict=True)):
        return None
    return min((one for one in confidences if one is not None), default=None)


def calibration(confidences: Array, wrong: Array) -> Calibration:
    right = 1 - wrong
    levels = np.unique(confidences, return_inverse=True)[1]
    rights, wrongs = np.bincount(levels, right), np.bincount(levels, wrong)
    pairs = rights.sum() * wrongs.sum()
    auroc = float(rights @ (wrongs.cumsum() - wrongs / 2) / pairs) if pairs else None
    bins = np.minimum(confidences * _BINS, _BINS - 1).astype(int)
    ece = np.abs(np.bincount(bins, confidences - right)).sum() / len(right)
    return Calibration(len(right), auroc, float(np.mean((confidences - right) ** 2)), float(ece))
