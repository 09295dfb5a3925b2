"""Add one variant's verdicts up, a document at a time, in memory that does not grow with the dataset."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from operator import add, attrgetter

from doceval.core.figures import ratio
from doceval.core.results import FieldStats, Fix, ListStats, RunResult, Slice
from doceval.core.scorecard import DocResult, precision_recall_f1
from doceval.core.units import TRUNCATED, UNREADABLE, RunInfo, slice_names
from doceval.core.verdict import EMPTY_LABEL, Outcome
from doceval.stats.intervals import accuracy_interval, credit, pooled
from doceval.stats.replies import Sums, add_reply, calls_of_unknown_cost, reply_metrics, unreadable_reasons
from doceval.stats.suspects import Suspects, wrong_cells

_EXAMPLES, _HARDEST, _FIXES = 3, 5, 50
# A metadata key with more values than this names documents rather than grouping them.
_MOST_SLICES = 50
# A parser's errors may all differ.
_MOST_REASONS = 20
_MOST_UNSORTED_CELLS = 100_000
_RIGHT = (Outcome.RIGHT, Outcome.RIGHT_EMPTY)
_column, _outcome = attrgetter("column"), attrgetter("outcome")

# A unit's columns, and their outcomes.
Shape = tuple[tuple[str, ...], tuple[str, ...]]
Histogram = Counter[tuple[float, int]]


def shape_of(unit: DocResult) -> Shape:
    return tuple(map(_column, unit.fields)), tuple(map(_outcome, unit.fields))


def unit_credit(unit: DocResult) -> float:
    return credit(unit.fields_correct, unit.fields_labelled, unit.fields_total - unit.fields_labelled)


def column_counts(shape: Shape) -> dict[str, list[int]]:
    """For each column of a unit: its cells that are right, labelled and invented."""
    counts: dict[str, list[int]] = {}
    for (column, outcome), cells in Counter(zip(*shape, strict=True)).items():
        count = counts.setdefault(column, [0, 0, 0])
        count[0] += cells * (outcome in _RIGHT)
        count[2 if outcome == Outcome.INVENTED else 1] += cells
    return counts


def worst_accuracy(units: Iterable[DocResult], column: str) -> float:
    """A column's accuracy if each failure had invented a value wherever its label lacks the column."""
    earned, size = 0.0, 0
    for unit in units:
        right, labelled, invented = column_counts(shape_of(unit)).get(column, (0, 0, 0))
        earned += credit(right, labelled, invented)
        size += labelled or bool(invented) or unit.error is not None
    return ratio(earned, size) or 0.0


class Totals:
    """The one aggregator: every figure about a run comes from here."""

    def __init__(self, with_replies: bool) -> None:
        self._with_replies = with_replies
        self.sums: Sums = defaultdict(int)
        self._documents: Histogram = Counter()
        # Documents with the same outcomes in the same columns are added to the columns together.
        self._shapes: Counter[tuple[Shape, ...]] = Counter()
        self._unsorted_cells = 0
        self._columns: dict[str, Histogram] = defaultdict(Counter)
        self._outcomes: dict[str, Counter[str]] = defaultdict(Counter)
        self._mismatches: Counter[tuple[str, str, str | None, bool | None]] = Counter()
        self._examples: dict[str, list[dict[str, str | None]]] = defaultdict(list)
        self._slices: dict[str, dict[str, Histogram]] = defaultdict(lambda: defaultdict(Counter))
        self._losses: dict[tuple[str, str], float] = defaultdict(float)
        self._lists: dict[str, list[int]] = defaultdict(lambda: [0, 0, 0])
        self._unscored: Counter[str] = Counter()
        # A heap of the negated accuracy and position of the worst units.
        self._hardest: list[tuple[float, int]] = []
        self._reasons: set[str] = set()
        self._errors: list[dict[str, str]] = []
        self._suspects, self._has_absent_label = Suspects(), False

    def add(self, units: Sequence[DocResult]) -> None:
        """Add every repeat of one document."""
        earned: float = 0
        labelled = 0
        for unit in units:
            self._add_unit(unit, its_credit := unit_credit(unit))
            earned += its_credit
            labelled += unit.fields_labelled
            self._unsorted_cells += unit.fields_total
        if self._has_absent_label:
            # With one run, only the document can speak against a label.
            self._suspects.add(units[0], [wrong_cells(units)])
            self._has_absent_label = False
        counts = earned, labelled
        self._documents[counts] += 1
        self._shapes[tuple(map(shape_of, units))] += 1
        if self._unsorted_cells > _MOST_UNSORTED_CELLS:
            self._add_shapes()
        for key, given in units[0].metadata.items():
            for name in slice_names(given):
                if len(self._slices[key]) <= _MOST_SLICES:
                    self._slices[key][name][counts] += 1

    def _add_unit(self, unit: DocResult, earned: float) -> None:
        sums, correct, total = self.sums, unit.fields_correct, unit.fields_total
        sums["accuracies"] += unit.accuracy
        sums["all_field_cells"] += unit.fields_labelled
        if unit.cost_usd is not None:
            sums["cost"] += unit.cost_usd
            sums["costed"] += 1
        if unit.answer.unpriced_attempts:
            sums["lost_calls"] += unit.answer.unpriced_attempts
        if unit.error is not None:
            self._add_reason(unit, unit.error)
            self._errors.append({"filename": unit.filename, "error": unit.error})
        else:
            sums["readable_units"] += 1
            sums["credit"] += earned
            sums["readable_field_cells"] += unit.fields_labelled
            sums["perfect"] += correct == total
            if unit.answer.latency_s is not None:
                sums["seconds"] += unit.answer.latency_s
                sums["timed"] += 1
        for name, *items in unit.lists:
            self._lists[name] = list(map(add, self._lists[name], items))
        if unit.unscored:
            self._unscored.update(set(unit.unscored))
        if correct < total:
            self._add_mismatches(unit)
            push = heapq.heappush if len(self._hardest) < _HARDEST else heapq.heappushpop
            push(self._hardest, (-unit.accuracy, -sums["units"]))
        if self._with_replies:
            add_reply(sums, unit)
        sums["units"] += 1

    def _add_reason(self, unit: DocResult, error: str) -> None:
        self.sums["timed_out_functions"] += unit.answer.error_type == "timeout" and not unit.answer.unpriced_attempts
        if unit.answer.error_type == TRUNCATED:
            reason = "the reply was cut off"
        elif unit.check:
            reason = unit.check.parse_error
        else:
            reason = error.removeprefix(UNREADABLE) if error.startswith(UNREADABLE) else ""
        if reason:
            if len(self._reasons) < _MOST_REASONS:
                self._reasons.add(reason)
            self.sums[UNREADABLE + (reason if reason in self._reasons else "other reasons")] += 1

    def _add_mismatches(self, unit: DocResult) -> None:
        loss = unit.fields_labelled / unit.fields_total
        for verdict in unit.fields:
            if mode := verdict.failure_mode:
                self._mismatches[verdict.column, mode, verdict.cause, verdict.in_source] += 1
                self._losses[verdict.column, verdict.cause or mode] += loss
                self._has_absent_label |= verdict.label_in_source is False
                if len(examples := self._examples[verdict.column]) < _EXAMPLES:
                    values = {"expected": verdict.expected, "actual": verdict.actual, "failure_mode": mode}
                    examples.append({"doc": unit.filename, **values, "cause": verdict.cause})

    def _add_shapes(self) -> None:
        for shapes, documents in self._shapes.items():
            sums: dict[str, tuple[float, int]] = {}
            for shape in shapes:
                for (column, outcome), cells in Counter(zip(*shape, strict=True)).items():
                    self._outcomes[column][outcome] += cells * documents
                for column, (right, labelled, invented) in column_counts(shape).items():
                    earned, size = sums.get(column, (0, 0))
                    # Values in a column that the label lacks count as one wrong field.
                    sums[column] = earned + credit(right, labelled, invented), size + max(labelled, 1)
            for column, counts in sums.items():
                self._columns[column][counts] += documents
        self._shapes.clear()
        self._unsorted_cells = 0

    def result(self, info: RunInfo, documents: Sequence[DocResult], unpaired: list[dict[str, str]]) -> RunResult:
        self._add_shapes()
        earned, labelled = pooled(self._documents)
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
        costliest = sorted(fixes, key=lambda key: -self._losses[key])[:_FIXES]
        precision, recall, f1 = precision_recall_f1(outcomes)
        free = sum(found[one] for column, found in self._outcomes.items() if "[]." not in column for one in EMPTY_LABEL)
        suspect_count, suspect_labels = self._suspects.ranked([info.name], by_field)
        return RunResult(
            run_id=info.id,
            extractor_name=info.name,
            total_documents=cases,
            successful=sums["readable_units"],
            failed=len(self._errors),
            fields_correct=sum(outcomes[one] for one in _RIGHT),
            fields_total=outcomes.total(),
            fields_invented=outcomes[Outcome.INVENTED],
            overall_accuracy=ratio(earned, labelled) or 0.0,
            failure_modes=dict(modes.most_common()),
            by_field=by_field,
            total_cost_usd=sums.get("cost"),
            avg_cost_per_doc_usd=ratio(sums.get("cost", 0), sums["costed"]),
            documents=documents,
            errors=unpaired + self._errors,
            accuracy_interval=accuracy_interval(self._documents),
            answered_accuracy=ratio(sums["credit"], sums["readable_field_cells"]),
            mean_document_accuracy=ratio(sums["accuracies"], sums["units"]) or 0.0,
            precision=precision,
            recall=recall,
            f1=f1,
            empty_baseline=ratio(free, labelled) or 0.0,
            mean_latency_s=ratio(sums["seconds"], sums["timed"]),
            repeats=len(info.repeats),
            perfect_documents=sums["perfect"],
            hardest=[-position for _, position in sorted(self._hardest, reverse=True)],
            errors_by_cause=dict(causes.most_common()),
            fix_first=[Fix(*key, fixes[key], 100 * self._losses[key] / max(labelled, 1)) for key in costliest],
            slices={key: _slices(groups) for key, groups in self._slices.items() if 0 < len(groups) <= _MOST_SLICES},
            wrong_values_in_source=in_source[True],
            wrong_values_not_in_source=in_source[False],
            suspect_label_count=suspect_count,
            suspect_labels=suspect_labels,
            unscored_keys=dict(sorted(self._unscored.items(), key=lambda item: (-item[1], item[0]))),
            unreadable_reasons=unreadable_reasons(sums),
            calls_of_unknown_cost=calls_of_unknown_cost(sums),
            reply_metrics=reply_metrics(sums) if self._with_replies else None,
            record=info,
            by_list={name: _list_stats(*items) for name, items in self._lists.items() if any(items)},
        )

    def _field_stats(self, column: str) -> FieldStats:
        histogram, outcomes = self._columns[column], self._outcomes[column]
        correct, accuracy = sum(outcomes[one] for one in _RIGHT), ratio(*pooled(histogram)) or 0.0
        figures = accuracy_interval(histogram), *precision_recall_f1(outcomes)
        return FieldStats(correct, outcomes.total(), {}, self._examples[column], accuracy, *figures)


def _list_stats(right: int, labelled: int, predicted: int) -> ListStats:
    figures = ratio(right, predicted), ratio(right, labelled), ratio(2 * right, labelled + predicted)
    return ListStats(*figures, right, labelled, predicted)


def _slices(groups: dict[str, Histogram]) -> list[Slice]:
    slices = []
    for value, histogram in groups.items():
        earned, labelled = pooled(histogram)
        accuracy = ratio(earned, labelled) or 0.0
        slices.append(Slice(value, histogram.total(), earned, labelled, accuracy, accuracy_interval(histogram)))
    return sorted(slices, key=lambda group: (group.accuracy, group.value))
