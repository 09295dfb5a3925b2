"""Add one variant's verdicts up, a document at a time, in memory that does not grow with the dataset."""

import heapq
import operator
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import partial

from msgspec import Struct
from msgspec.structs import astuple

from doceval.model import Graded, Outcome, slice_names
from doceval.stats.intervals import accuracy_interval, pooled
from doceval.types import DocResult, FieldStats, Fix, RunResult, Slice

_EXAMPLES, _HARDEST, _FIXES = 3, 5, 50
# A metadata key with more values than this names documents rather than grouping them.
_MOST_SLICES = 50
_MOST_UNSORTED_CELLS = 100_000

Histogram = Counter[tuple[int, int]]


def ratio(part: float, whole: float, places: int | None = 4) -> float | None:
    if not whole:
        return None
    return part / whole if places is None else round(part / whole, places)


class _Sums(Struct):
    units: int = 0
    perfect: int = 0
    accuracies: float = 0
    answered_correct: int = 0
    answered_total: int = 0
    label_fields: int = 0
    free_fields: int = 0
    cost: float = 0
    costed: int = 0
    seconds: float = 0
    timed: int = 0


class Totals:
    """`add` documents to the totals of a batch, and `merge` the batches in order."""

    def __init__(self) -> None:
        self._documents: Histogram = Counter()
        # Documents with the same outcomes in the same columns are added to the columns together.
        self._shapes: Counter[tuple[tuple[str, int], ...]] = Counter()
        self._columns: dict[str, Histogram] = defaultdict(Counter)
        self._outcomes: dict[str, Counter[int]] = defaultdict(Counter)
        self._mismatches: Counter[tuple[str, str, str | None, bool | None]] = Counter()
        self._examples: dict[str, list[dict[str, str | None]]] = defaultdict(list)
        self._slices: dict[str, dict[str, Histogram]] = defaultdict(partial(defaultdict, Counter))
        self._unscored: Counter[str] = Counter()
        # The accuracy and position of units with a mismatch.
        self._hardest: list[tuple[float, int]] = []
        self._errors: list[dict[str, str]] = []
        self._sums = _Sums()

    def add(self, units: Sequence[Graded]) -> None:
        """Add every repeat of one document."""
        correct = total = 0
        shape: list[tuple[str, int]] = []
        for unit in units:
            self._add_unit(unit)
            correct += unit.result.fields_correct
            total += unit.result.fields_total
            shape += unit.outcomes
        self._documents[correct, total] += 1
        self._shapes[tuple(shape)] += 1
        for key, given in units[0].result.metadata.items():
            for name in slice_names(given):
                self._slices[key][name][correct, total] += 1

    def merge(self, batch: "Totals") -> None:
        self._documents.update(batch._documents)
        self._shapes.update(batch._shapes)
        if sum(map(len, self._shapes)) > _MOST_UNSORTED_CELLS:
            self._add_shapes()
        self._mismatches.update(batch._mismatches)
        self._unscored.update(batch._unscored)
        self._errors += batch._errors
        self._hardest = heapq.nsmallest(
            _HARDEST, self._hardest + [(share, self._sums.units + at) for share, at in batch._hardest]
        )
        self._sums = _Sums(*map(operator.add, astuple(self._sums), astuple(batch._sums)))
        for column, examples in batch._examples.items():
            self._examples[column] += examples[: _EXAMPLES - len(self._examples[column])]
        for key, groups in batch._slices.items():
            for value, histogram in groups.items():
                if len(self._slices[key]) <= _MOST_SLICES:
                    self._slices[key][value].update(histogram)

    def _add_unit(self, unit: Graded) -> None:
        sums, result = self._sums, unit.result
        correct, total = result.fields_correct, result.fields_total
        accuracy = correct / total if total else float(result.error is None)
        sums.accuracies += accuracy
        sums.label_fields += unit.label_fields
        sums.free_fields += unit.free_fields
        if result.cost_usd is not None:
            sums.cost += result.cost_usd
            sums.costed += 1
        if result.error is not None:
            self._errors.append({"filename": result.filename, "error": result.error})
        else:
            sums.answered_correct += correct
            sums.answered_total += total
            sums.perfect += correct == total
            if unit.answer.latency_s is not None:
                sums.seconds += unit.answer.latency_s
                sums.timed += 1
        if unit.unscored:
            self._unscored.update(set(unit.unscored))
        if correct < total:
            self._add_mismatches(unit)
            self._hardest.append((accuracy, sums.units))
        sums.units += 1

    def _add_mismatches(self, unit: Graded) -> None:
        result = unit.result
        for field, (column, _) in zip(result.fields, unit.outcomes, strict=True):
            if field.failure_mode:
                self._mismatches[column, field.failure_mode, field.cause, field.in_source] += 1
                if len(examples := self._examples[column]) < _EXAMPLES:
                    values = {"expected": field.expected, "actual": field.actual, "failure_mode": field.failure_mode}
                    examples.append({"doc": result.filename, **values, "cause": field.cause})

    def _add_shapes(self) -> None:
        for shape, documents in self._shapes.items():
            counts: dict[str, list[int]] = {}
            for (column, outcome), cells in Counter(shape).items():
                self._outcomes[column][outcome] += cells * documents
                count = counts.setdefault(column, [0, 0])
                count[0] += cells if outcome <= Outcome.RIGHT_EMPTY else 0
                count[1] += cells
            for column, (correct, total) in counts.items():
                self._columns[column][correct, total] += documents
        self._shapes.clear()

    def result(
        self, run_id: str, name: str, documents: Sequence[DocResult], unpaired: list[dict[str, str]]
    ) -> RunResult:
        self._add_shapes()
        correct, total = pooled(self._documents)
        sums, cases = self._sums, self._documents.total()
        modes, causes, fixes, in_source = (
            Counter[str](),
            Counter[str](),
            Counter[tuple[str, str]](),
            Counter[bool | None](),
        )
        by_field = {column: self._field_stats(column) for column in self._columns}
        for (column, mode, cause, found), count in self._mismatches.items():
            modes[mode] += count
            causes[cause or mode] += count
            fixes[column, cause or mode] += count
            in_source[found] += count
            by_field[column].failure_modes[mode] = by_field[column].failure_modes.get(mode, 0) + count
        precision, recall, f1 = _precision_recall(sum(self._outcomes.values(), Counter()))
        return RunResult(
            run_id=run_id,
            extractor_name=name,
            total_documents=cases,
            successful=sums.units - len(self._errors),
            failed=len(self._errors),
            fields_correct=correct,
            fields_total=total,
            overall_accuracy=ratio(correct, total) or 0.0,
            failure_modes=dict(modes.most_common()),
            by_field=by_field,
            total_cost_usd=round(sums.cost, 6) if sums.costed else None,
            avg_cost_per_doc_usd=ratio(sums.cost, sums.costed, 6),
            documents=documents,
            errors=unpaired + self._errors,
            accuracy_interval=accuracy_interval(self._documents),
            answered_accuracy=ratio(sums.answered_correct, sums.answered_total),
            mean_document_accuracy=ratio(sums.accuracies, sums.units) or 0.0,
            precision=precision,
            recall=recall,
            f1=f1,
            empty_baseline=ratio(sums.free_fields, sums.label_fields) or 0.0,
            mean_latency_s=ratio(sums.seconds, sums.timed),
            repeats=sums.units // max(cases, 1),
            perfect_documents=sums.perfect,
            hardest=[position for _, position in self._hardest],
            errors_by_cause=dict(causes.most_common()),
            fix_first=[Fix(*key, count, round(100 * count / total, 2)) for key, count in fixes.most_common(_FIXES)],
            slices={key: _slices(groups) for key, groups in self._slices.items() if 0 < len(groups) <= _MOST_SLICES},
            wrong_values_in_source=in_source[True],
            wrong_values_not_in_source=in_source[False],
            unscored_keys=dict(sorted(self._unscored.items(), key=lambda item: (-item[1], item[0]))),
        )

    def _field_stats(self, column: str) -> FieldStats:
        histogram = self._columns[column]
        figures = accuracy_interval(histogram), *_precision_recall(self._outcomes[column])
        correct, total = pooled(histogram)
        return FieldStats(correct, total, {}, self._examples[column], *figures)


def _slices(groups: dict[str, Histogram]) -> list[Slice]:
    slices = []
    for value, histogram in groups.items():
        correct, total = pooled(histogram)
        slices.append(
            Slice(value, histogram.total(), correct, total, ratio(correct, total) or 0.0, accuracy_interval(histogram))
        )
    return sorted(slices, key=lambda group: (group.accuracy, group.value))


def _precision_recall(outcomes: Counter[int]) -> tuple[float | None, float | None, float | None]:
    """Over non-empty values. A wrong value is both a false positive and a false negative."""
    right = outcomes[Outcome.RIGHT]
    given = right + outcomes[Outcome.WRONG] + outcomes[Outcome.FILLED] + outcomes[Outcome.INVENTED]
    wanted = right + outcomes[Outcome.WRONG] + outcomes[Outcome.MISSED]
    return ratio(right, given), ratio(right, wanted), ratio(2 * right, given + wanted)
