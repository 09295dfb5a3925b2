"""What one run does differently from its baseline: the fields that moved, and the values fixed and broken."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import islice

from doceval.core.comparison import SIGNIFICANCE, Change, FieldMove, Gap, ValueChange
from doceval.core.results import RunResult
from doceval.core.scorecard import DocResult
from doceval.core.verdict import Verdict
from doceval.stats.gaps import FEWEST_CHANGED, Changes, adjusted_p_values, p_value, p_worse
from doceval.stats.intervals import credit
from doceval.stats.suspects import MOST_LISTED, wrong_cells
from doceval.stats.totals import column_counts, shape_of, unit_credit

# Most documents have the same outcomes in the same columns as some other.
_column_counts = lru_cache(maxsize=256)(column_counts)


class GradedDocument:
    """Every repeat of one document in one run. Credit is the mean over them."""

    def __init__(self, repeats: Sequence[DocResult]) -> None:
        self.repeats, self.name = repeats, repeats[0].filename
        self.credit = sum(map(unit_credit, repeats)) / len(repeats)
        self.failed = sum(unit.error is not None for unit in repeats) / len(repeats)
        self.labelled: dict[str, int] = {}
        self.credits: dict[str, float] = defaultdict(float)
        self.wrong = wrong_cells(repeats)
        for unit in repeats:
            for column, (right, labelled, invented) in _column_counts(shape_of(unit)).items():
                self.labelled[column] = labelled
                # Values in a column that the label lacks cost one field.
                self.credits[column] += (credit(right, labelled, invented) if labelled else -1) / len(repeats)

    def column_credit(self, column: str) -> float:
        """A failure is no better than inventing, even in a column that the label lacks."""
        return self.credits.get(column, 0) - (0 if self.labelled.get(column) else self.failed)

    def unit_of(self, verdict: Verdict) -> DocResult:
        return self._units[id(verdict)] if len(self.repeats) > 1 else self.repeats[0]

    @cached_property
    def _units(self) -> dict[int, DocResult]:
        return {id(verdict): unit for unit in self.repeats for verdict in unit.fields}

    @cached_property
    def right_values(self) -> dict[Hashable, Verdict]:
        return {verdict.path: verdict for unit in self.repeats for verdict in unit.fields if verdict.match}


def changed_values(before: GradedDocument, after: GradedDocument) -> Iterator[tuple[bool, DocResult, Verdict, str]]:
    """Whether each was fixed, a repeat in which it changed, its wrong verdict there, and the text that is right."""
    for is_fixed, worse, better in ((True, before, after), (False, after, before)):
        for key, verdicts in worse.wrong.items():
            still_wrong = better.wrong.get(key, ())
            # With repeats, a value changed if it is wrong in a different share of them.
            if len(verdicts) * len(better.repeats) > len(still_wrong) * len(worse.repeats):
                unchanged = {better.unit_of(verdict).repeat for verdict in still_wrong}
                wrong = min(verdicts, key=lambda verdict: worse.unit_of(verdict).repeat in unchanged)
                right = better.right_values.get(key)
                yield is_fixed, worse.unit_of(wrong), wrong, right.actual if right else ""


class Contrast:
    """A candidate against its baseline, a document at a time."""

    def __init__(self, baseline: RunResult, candidate: RunResult) -> None:
        self._runs = baseline, candidate
        self._columns: dict[str, Changes] = defaultdict(lambda: Changes(baseline.total_documents))
        self._counts = Counter[bool]()
        self._values: dict[bool, list[ValueChange]] = {True: [], False: []}

    def add(self, position: int, before: GradedDocument, after: GradedDocument) -> None:
        for column, labelled in (before.labelled | after.labelled).items():
            change = after.column_credit(column) - before.column_credit(column)
            self._columns[column].add(position, change, labelled or 1)
        for is_fixed, _, wrong, right in changed_values(before, after):
            self._counts[is_fixed] += 1
            if len(self._values[is_fixed]) < MOST_LISTED:
                values = [wrong.actual, right][:: 1 if is_fixed else -1]
                self._values[is_fixed].append(ValueChange(before.name, wrong.field, wrong.expected, *values))

    def moves(self) -> list[FieldMove]:
        """Every field that moved, the surest first."""
        return [self._move(name, adjusted) for name, adjusted in self._moved().items()]

    def _moved(self) -> dict[str, float]:
        """The adjusted p-value of each."""
        tested = {name: one for name, one in self._columns.items() if one.changed >= FEWEST_CHANGED}
        adjusted = dict(zip(tested, adjusted_p_values([one.change for one in tested.values()]), strict=True))
        moved = [name for name, one in self._columns.items() if one.total]
        moved.sort(key=lambda name: (adjusted.get(name, 1), -abs(self._columns[name].total), name))
        return {name: adjusted.get(name, 1.0) for name in moved}

    def finish(self, gap: Gap, overall: Changes, candidates: int) -> Change:
        """The gate's levels are shared among the `candidates`."""
        moved, level = self._moved(), SIGNIFICANCE / candidates
        moves = [self._move(name, adjusted) for name, adjusted in islice(moved.items(), MOST_LISTED)]
        worse = [name for name, adjusted in moved.items() if adjusted <= level and self._columns[name].total < 0]
        counts, values = self._counts, self._values
        is_worse = p_worse(overall.change) <= level / 2
        return Change(gap, moves, counts[True], counts[False], values[True], values[False], is_worse, worse)

    def _move(self, name: str, adjusted: float) -> FieldMove:
        column = self._columns[name]
        # A run with no verdict in a column had no label there, and invented nothing.
        before, after = (run.by_field[name].accuracy if name in run.by_field else 1.0 for run in self._runs)
        figures = column.difference, column.interval(), p_value(column.change), adjusted
        return FieldMove(name, before, after, *figures, adjusted <= SIGNIFICANCE)
