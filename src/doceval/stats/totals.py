"""Add one variant's verdicts up, a document at a time, in memory that does not grow with the dataset."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Sequence
from operator import attrgetter

from doceval.core.figures import ratio
from doceval.core.results import DocResult, FieldStats, Fix, RunResult, Slice, precision_recall_f1
from doceval.core.units import RunInfo, slice_names
from doceval.core.verdict import Outcome
from doceval.stats.intervals import accuracy_interval, pooled
from doceval.stats.replies import Sums, add_reply, reply_metrics

_EXAMPLES, _HARDEST, _FIXES = 3, 5, 50
# A metadata key with more values than this names documents rather than grouping them.
_MOST_SLICES = 50
_MOST_UNSORTED_CELLS = 100_000
_RIGHT = (Outcome.RIGHT, Outcome.RIGHT_EMPTY)
_EMPTY_LABEL = (Outcome.RIGHT_EMPTY, Outcome.MISSED_EMPTY, Outcome.FILLED)
_column, _outcome = attrgetter("column"), attrgetter("outcome")

Histogram = Counter[tuple[int, int]]


class Totals:
    """The one aggregator: every figure about a run comes from here."""

    def __init__(self, with_replies: bool) -> None:
        self._with_replies = with_replies
        self.sums: Sums = defaultdict(int)
        self._documents: Histogram = Counter()
        # Documents with the same outcomes in the same columns are added to the columns together.
        self._shapes: Counter[tuple[tuple[str, ...], tuple[str, ...]]] = Counter()
        self._unsorted_cells = 0
        self._columns: dict[str, Histogram] = defaultdict(Counter)
        self._outcomes: dict[str, Counter[str]] = defaultdict(Counter)
        self._mismatches: Counter[tuple[str, str, str | None, bool | None]] = Counter()
        self._examples: dict[str, list[dict[str, str | None]]] = defaultdict(list)
        self._slices: dict[str, dict[str, Histogram]] = defaultdict(lambda: defaultdict(Counter))
        self._unscored: Counter[str] = Counter()
        # A heap of the negated accuracy and position of the worst units.
        self._hardest: list[tuple[float, int]] = []
        self._errors: list[dict[str, str]] = []

    def add(self, units: Sequence[DocResult]) -> None:
        """Add every repeat of one document."""
        correct, verdicts = 0, []
        for unit in units:
            self._add_unit(unit)
            correct += unit.fields_correct
            verdicts += unit.fields
        counts = correct, len(verdicts)
        self._documents[counts] += 1
        self._shapes[tuple(map(_column, verdicts)), tuple(map(_outcome, verdicts))] += 1
        self._unsorted_cells += len(verdicts)
        if self._unsorted_cells > _MOST_UNSORTED_CELLS:
            self._add_shapes()
        for key, given in units[0].metadata.items():
            for name in slice_names(given):
                if len(self._slices[key]) <= _MOST_SLICES:
                    self._slices[key][name][counts] += 1

    def _add_unit(self, unit: DocResult) -> None:
        sums, correct, total = self.sums, unit.fields_correct, unit.fields_total
        sums["accuracies"] += unit.accuracy
        sums["all_field_cells"] += total
        sums["labelled"] += unit.fields_labelled
        if unit.cost_usd is not None:
            sums["cost"] += unit.cost_usd
            sums["costed"] += 1
        if unit.error is not None:
            self._errors.append({"filename": unit.filename, "error": unit.error})
        else:
            sums["readable_units"] += 1
            sums["right_cells"] += correct
            sums["readable_field_cells"] += total
            sums["perfect"] += correct == total
            if unit.answer.latency_s is not None:
                sums["seconds"] += unit.answer.latency_s
                sums["timed"] += 1
        if unit.unscored:
            self._unscored.update(set(unit.unscored))
        if correct < total:
            self._add_mismatches(unit)
            push = heapq.heappush if len(self._hardest) < _HARDEST else heapq.heappushpop
            push(self._hardest, (-unit.accuracy, -sums["units"]))
        if self._with_replies:
            add_reply(sums, unit)
        sums["units"] += 1

    def _add_mismatches(self, unit: DocResult) -> None:
        for verdict in unit.fields:
            if mode := verdict.failure_mode:
                self._mismatches[verdict.column, mode, verdict.cause, verdict.in_source] += 1
                if len(examples := self._examples[verdict.column]) < _EXAMPLES:
                    values = {"expected": verdict.expected, "actual": verdict.actual, "failure_mode": mode}
                    examples.append({"doc": unit.filename, **values, "cause": verdict.cause})

    def _add_shapes(self) -> None:
        for shape, documents in self._shapes.items():
            counts: dict[str, list[int]] = {}
            for (column, outcome), cells in Counter(zip(*shape, strict=True)).items():
                self._outcomes[column][outcome] += cells * documents
                count = counts.setdefault(column, [0, 0])
                count[0] += cells if outcome in _RIGHT else 0
                count[1] += cells
            for column, (correct, total) in counts.items():
                self._columns[column][correct, total] += documents
        self._shapes.clear()
        self._unsorted_cells = 0

    def result(self, info: RunInfo, documents: Sequence[DocResult], unpaired: list[dict[str, str]]) -> RunResult:
        self._add_shapes()
        correct, total = pooled(self._documents)
        sums, cases = self.sums, self._documents.total()
        modes, causes, fixes = Counter[str](), Counter[str](), Counter[tuple[str, str]]()
        in_source = Counter[bool | None]()
        by_field = {column: self._field_stats(column) for column in self._columns}
        for (column, mode, cause, found), count in self._mismatches.items():
            modes[mode] += count
            causes[cause or mode] += count
            fixes[column, cause or mode] += count
            in_source[found] += count
            by_field[column].failure_modes[mode] = by_field[column].failure_modes.get(mode, 0) + count
        outcomes = sum(self._outcomes.values(), Counter[str]())
        precision, recall, f1 = precision_recall_f1(outcomes)
        free = sum(
            found[one] for column, found in self._outcomes.items() if "[]." not in column for one in _EMPTY_LABEL
        )
        free += sums["labelled"] - total + outcomes[Outcome.INVENTED]
        return RunResult(
            run_id=info.id,
            extractor_name=info.name,
            total_documents=cases,
            successful=sums["readable_units"],
            failed=len(self._errors),
            fields_correct=correct,
            fields_total=total,
            overall_accuracy=ratio(correct, total) or 0.0,
            failure_modes=dict(modes.most_common()),
            by_field=by_field,
            total_cost_usd=sums.get("cost"),
            avg_cost_per_doc_usd=ratio(sums.get("cost", 0), sums["costed"]),
            documents=documents,
            errors=unpaired + self._errors,
            accuracy_interval=accuracy_interval(self._documents),
            answered_accuracy=ratio(sums["right_cells"], sums["readable_field_cells"]),
            mean_document_accuracy=ratio(sums["accuracies"], sums["units"]) or 0.0,
            precision=precision,
            recall=recall,
            f1=f1,
            empty_baseline=ratio(free, sums["labelled"]) or 0.0,
            mean_latency_s=ratio(sums["seconds"], sums["timed"]),
            repeats=len(info.repeats),
            perfect_documents=sums["perfect"],
            hardest=[-position for _, position in sorted(self._hardest, reverse=True)],
            errors_by_cause=dict(causes.most_common()),
            fix_first=[Fix(*key, count, 100 * count / total) for key, count in fixes.most_common(_FIXES)],
            slices={key: _slices(groups) for key, groups in self._slices.items() if 0 < len(groups) <= _MOST_SLICES},
            wrong_values_in_source=in_source[True],
            wrong_values_not_in_source=in_source[False],
            unscored_keys=dict(sorted(self._unscored.items(), key=lambda item: (-item[1], item[0]))),
            reply_metrics=reply_metrics(sums) if self._with_replies else None,
            record=info,
        )

    def _field_stats(self, column: str) -> FieldStats:
        histogram = self._columns[column]
        figures = accuracy_interval(histogram), *precision_recall_f1(self._outcomes[column])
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
