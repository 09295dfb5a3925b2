"""Compare runs document by document: which gaps are real, what moved, and which labels look wrong."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import combinations

from doceval.core.results import (
    SIGNIFICANCE,
    Change,
    Comparison,
    DocResult,
    FieldMove,
    Gap,
    RunResult,
    Standing,
    SuspectLabel,
    ValueChange,
)
from doceval.core.verdict import INVENTED_ROW, MISSED_FIELD, Verdict
from doceval.stats.intervals import Paired, holm, paired_test

_MOST_LISTED = 500

PairedHistogram = Counter[tuple[int, int, int, int]]
# Every repeat of one document in one run.
Repeats = Sequence[DocResult]
# Whether two outputs for one field of a document are the same value.
Agree = Callable[[DocResult, Verdict, Verdict], bool]


class _Changes:
    """What one run does differently from the first."""

    def __init__(self) -> None:
        self.columns: dict[str, PairedHistogram] = defaultdict(Counter)
        self.counts = Counter[bool]()
        self.values: dict[bool, list[ValueChange]] = {True: [], False: []}

    def add(self, before: "_Document", after: "_Document") -> None:
        for column in before.columns | after.columns:
            self.columns[column][*before.columns.get(column, (0, 0)), *after.columns.get(column, (0, 0))] += 1
        for is_fixed, worse, better in ((True, before, after), (False, after, before)):
            for key, fields in worse.wrong.items():
                # With repeats, a value changed if it is wrong in a different share of them.
                if len(fields) * len(better.repeats) > len(better.wrong.get(key, ())) * len(worse.repeats):
                    self.counts[is_fixed] += 1
                    if len(self.values[is_fixed]) < _MOST_LISTED:
                        wrong, right = fields[0], better.right_value(key)
                        values = (wrong.actual, right) if is_fixed else (right, wrong.actual)
                        self.values[is_fixed].append(ValueChange(before.name, wrong.field, wrong.expected, *values))

    def finish(self, gap: Gap) -> Change:
        tests = {column: paired_test(counts) for column, counts in self.columns.items()}
        moves = [
            FieldMove(
                column, test.before, test.after, test.after - test.before,
                test.interval, test.p_value, adjusted, adjusted < SIGNIFICANCE,
            )
            for (column, test), adjusted in zip(tests.items(), _adjusted(tests.values()), strict=True)
            if test.after != test.before and test.documents_needed
        ]  # fmt: skip
        moves.sort(key=lambda move: (move.p_value, move.field))
        return Change(gap, moves, self.counts[True], self.counts[False], self.values[True], self.values[False])


class _Document:
    def __init__(self, repeats: Repeats) -> None:
        self.repeats, self.name = repeats, repeats[0].filename
        self.counts = sum(unit.fields_correct for unit in repeats), sum(unit.fields_total for unit in repeats)
        self.columns: dict[str, list[int]] = {}
        self.wrong: dict[Hashable, list[Verdict]] = {}
        self._right: dict[Hashable, str] | None = None
        for unit in repeats:
            for field in unit.fields:
                count = self.columns.setdefault(field.column, [0, 0])
                count[1] += 1
                if field.match:
                    count[0] += 1
                else:
                    # An invented row has no place of its own in the label, so it is known by its value.
                    key = (field.column, field.actual) if field.cause == INVENTED_ROW else field.path
                    self.wrong.setdefault(key, []).append(field)

    def right_value(self, key: Hashable) -> str:
        if self._right is None:
            self._right = {field.path: field.actual for unit in self.repeats for field in unit.fields if field.match}
        return self._right.get(key, "")


def compare(runs: Sequence[RunResult], agree: Agree) -> Comparison:
    """The runs must have the same documents, in one order. The first is the baseline."""
    names = [run.extractor_name for run in runs]
    totals: Counter[tuple[tuple[int, int], ...]] = Counter()
    changes = [_Changes() for _ in runs[1:]]
    suspects: list[SuspectLabel] = []
    suspect_count = 0
    for at in range(runs[0].total_documents):
        views = [_Document(run.documents[at * run.repeats : (at + 1) * run.repeats]) for run in runs]
        totals[tuple(view.counts for view in views)] += 1
        for change, view in zip(changes, views[1:], strict=True):
            change.add(views[0], view)
        found = list(_suspect_labels(views, names, agree))
        suspect_count += len(found)
        suspects += found
        if len(suspects) > 4 * _MOST_LISTED:
            suspects = _most_agreed(suspects)
    gaps = _gaps(names, totals)
    ranking = [
        Standing(
            name, 0, run.overall_accuracy, run.accuracy_interval, run.mean_document_accuracy, run.failed,
            run.avg_cost_per_doc_usd, run.mean_latency_s,
            [gap.b if gap.a == name else gap.a for gap in gaps if name in (gap.a, gap.b) and not gap.real],
        )
        for name, run in zip(names, runs, strict=True)
    ]  # fmt: skip
    ranking.sort(key=lambda standing: -standing.accuracy)
    for standing in ranking:
        standing.rank = 1 + sum(other.accuracy > standing.accuracy for other in ranking)
    from_first = gaps[: len(changes)]
    # The gate asks only about the baseline, so it is corrected only for those tests.
    gate = zip(from_first, holm([gap.p_value for gap in from_first]), strict=True)
    return Comparison(
        difference=gaps[0].difference,
        interval=gaps[0].interval,
        p_value=gaps[0].p_value,
        regression=any(gap.difference < 0 and p_value < SIGNIFICANCE for gap, p_value in gate),
        documents=totals.total(),
        ranking=ranking,
        gaps=gaps,
        changes=[change.finish(gap) for change, gap in zip(changes, from_first, strict=True)],
        suspect_label_count=suspect_count,
        suspect_labels=_most_agreed(suspects),
        results=list(runs),
    )


def _adjusted(tests: Iterable[Paired]) -> list[float]:
    return holm([test.p_value for test in tests])


def _gaps(names: list[str], totals: Counter[tuple[tuple[int, int], ...]]) -> list[Gap]:
    tests = {}
    for a, b in combinations(range(len(names)), 2):
        histogram: PairedHistogram = Counter()
        for counts, number in totals.items():
            histogram[*counts[a], *counts[b]] += number
        tests[a, b] = paired_test(histogram)
    return [
        Gap(
            names[a], names[b], test.after - test.before, test.interval, test.p_value, adjusted,
            adjusted < SIGNIFICANCE, None if adjusted < SIGNIFICANCE else test.documents_needed,
        )
        for ((a, b), test), adjusted in zip(tests.items(), _adjusted(tests.values()), strict=True)
    ]  # fmt: skip


def _suspect_labels(views: list[_Document], names: list[str], agree: Agree) -> Iterator[SuspectLabel]:
    """Values that most runs, and at least two, agree on against the label. Repeats of one run are one voice."""
    if sum(bool(view.wrong) for view in views) < 2:
        return
    camps: dict[Hashable, list[tuple[Verdict, dict[str, None]]]] = defaultdict(list)
    for name, view in zip(names, views, strict=True):
        for key, fields in view.wrong.items():
            for field in (one for one in fields if one.failure_mode != MISSED_FIELD):
                camp = next((runs for first, runs in camps[key] if agree(view.repeats[0], first, field)), None)
                if camp is None:
                    camps[key].append((field, {name: None}))
                else:
                    camp[name] = None
    for field, agreeing in (camp for found in camps.values() for camp in found):
        if len(agreeing) >= 2 and 2 * len(agreeing) > len(views):
            yield SuspectLabel(views[0].name, field.field, field.expected, field.actual, list(agreeing), field.column)


def _most_agreed(suspects: list[SuspectLabel]) -> list[SuspectLabel]:
    return sorted(suspects, key=lambda suspect: -len(suspect.runs))[:_MOST_LISTED]
