"""Walk a label and an output together, and give each field its verdict."""

from collections import Counter
from collections.abc import Callable, Iterable
from operator import attrgetter
from typing import Any

from doceval.core.scorecard import ListCount, Scorecard
from doceval.core.units import Object
from doceval.core.verdict import (
    HALLUCINATION,
    INVENTED_ROW,
    MISSED_FIELD,
    MISSING_ROW,
    NO_ANSWER,
    FieldPath,
    Outcome,
    Verdict,
)
from doceval.scoring.causes import Neighbours, cause_of
from doceval.scoring.columns import Column, Columns, align, cells_of, flatten, is_table
from doceval.scoring.matching import Matcher
from doceval.scoring.pairing import pair_rows
from doceval.scoring.shapes import Rows, as_items, decoded, rows_in, rows_of, with_lone_rows_opened
from doceval.values.readings import NOTHING, Reading

_OUTCOMES = {MISSED_FIELD: Outcome.MISSED, HALLUCINATION: Outcome.FILLED}
_is_match = attrgetter("match")


def score_output(matcher: Matcher, label: Object, output: Object) -> Scorecard:
    walk = _Walk(matcher)
    walk.add_pair(matcher.columns, (), (), flatten(label), flatten(output))
    for verdict, column, wanted, given, neighbours in walk.mismatches:
        verdict.cause = cause_of(matcher, column, verdict, wanted, given, neighbours)
    return Scorecard(walk.verdicts, walk.unscored, len(walk.verdicts) - walk.unlabelled, None, walk.lists)


def score_failure(matcher: Matcher, label: Object, error: str) -> Scorecard:
    """With no output, every field is wrong."""
    walk = _Walk(matcher)
    walk.add_missing(matcher.columns, (), flatten(label), NO_ANSWER)
    return Scorecard(walk.verdicts, [], len(walk.verdicts), error, walk.lists)


class _Walk:
    """A record is the document itself or a row, with its keys flattened. `path` is its place among the label's rows,
    and `row` among the output's.
    """

    def __init__(self, matcher: Matcher) -> None:
        self.matcher = matcher
        self.verdicts: list[Verdict] = []
        self.unscored: list[str] = []
        self.unlabelled = 0
        self.lists: list[ListCount] = []
        # Causes wait until the end, as a pair of rows may only be on trial.
        self.mismatches: list[tuple[Verdict, Column, Reading, Reading, Neighbours | None]] = []

    def add_pair(self, columns: Columns, path: FieldPath, row: FieldPath, label: Object, output: Object) -> None:
        given, spare = output, list[str]()
        if label.keys() != output.keys():
            given, spare = align(label, output := with_lone_rows_opened(label, output), columns)
        matcher, add, neighbours = self.matcher, self.verdicts.append, None
        tables: list[tuple[Column, Rows, Rows]] = []
        for key, expected in label.items():
            column, actual = columns[key], given[key]
            kind = type(expected)
            if kind is type(actual) is not list and expected == actual and column.trusts_identity:
                is_filled = (expected[:1] if kind is str else kind) in column.filled
                outcome = Outcome.RIGHT if is_filled or not matcher.is_empty(column, expected) else Outcome.RIGHT_EMPTY
                add(Verdict(path + column.path, column.name, expected, actual, row, outcome))
                continue
            if column.ignored:
                continue
            if kind is list or type(actual) is list or column.rule.is_list:
                if labels := rows_in(matcher, column, expected):
                    tables.append(
                        (column, labels, rows_of(matcher, column.rows, as_items(column, actual, key not in output)))
                    )
                    continue
                wanted, found = self._read_lists(column, expected, actual, tables)
            else:
                wanted, found = matcher.read(column, expected), matcher.read(column, actual)
            verdict = Verdict(path + column.path, column.name, expected, actual, row, Outcome.RIGHT)
            add(verdict)
            if mode := matcher.failure_mode(column, expected, actual, wanted, found):
                verdict.match, verdict.failure_mode, verdict.outcome = False, mode, _OUTCOMES.get(mode, Outcome.WRONG)
                neighbours = neighbours or Neighbours(matcher, columns, label)
                self.mismatches.append((verdict, column, wanted, found, neighbours))
            elif wanted is NOTHING:
                verdict.outcome = Outcome.RIGHT_EMPTY
        for column, labels, outputs in tables:
            self._add_rows(column, path + column.path, row + column.path, labels, outputs)
        for key in spare:
            column = columns[key]
            is_known = columns.declares(key) or matcher.conventions.is_labelled(column)
            if is_known and not columns.schema.partial_labels:
                self._add_invented(columns, path, row, {key: output[key]}, None)
            elif not column.ignored:
                self.unscored.append(column.name)

    def _read_lists(
        self, column: Column, expected: Any, actual: Any, tables: list[tuple[Column, Rows, Rows]]
    ) -> tuple[Reading, Reading]:
        """For a field whose label has no rows. Rows in the output join the `tables`, as invented ones."""
        matcher = self.matcher
        meant = decoded(actual) if type(expected) is list and not column.rule.function else actual
        outputs = rows_in(matcher, column, meant)
        wanted = NOTHING if rows_in(matcher, column, expected) == {} else matcher.read(column, expected)
        found = NOTHING if outputs == {} else matcher.read(column, meant)
        if outputs and wanted is NOTHING:
            tables.append((column, {}, outputs))
        else:
            self._count_items(column, wanted, found)
        return wanted, found

    def _count_items(self, column: Column, wanted: Reading, found: Reading) -> None:
        if not (column.rule.any_of or column.rule.function):
            self.lists.append((column.name, *self.matcher.shared_items(column, wanted, found)))

    def add_missing(self, columns: Columns, path: FieldPath, label: Object, cause: str) -> None:
        """A label's record that has no partner: all its fields are wrong, the empty ones too."""
        cells, tables = self._cells_and_tables(columns, label)
        for column, value, reading in cells:
            outcome = Outcome.MISSED_EMPTY if reading is NOTHING else Outcome.MISSED
            self.verdicts.append(
                Verdict(path + column.path, column.name, value, None, None, outcome, False, MISSED_FIELD, cause)
            )
            if type(value) is list or column.rule.is_list:
                self._count_items(column, reading, NOTHING)
        for column, rows in tables:
            self.lists.append((column.name, 0, len(rows), 0))
            for at, inner in rows.items():
                self.add_missing(column.rows, (*path, *column.path, at), inner, cause)

    def _add_invented(
        self, columns: Columns, path: FieldPath, row: FieldPath, output: Object, cause: str | None
    ) -> None:
        """Values that have no label: the non-empty ones are wrong."""
        cells, tables = self._cells_and_tables(columns, output)
        for column, value, reading in cells:
            if reading is not NOTHING:
                verdict = Verdict(
                    path + column.path, column.name, None, value, row, Outcome.INVENTED, False, HALLUCINATION, cause
                )
                self.verdicts.append(verdict)
                self.unlabelled += 1
                if not cause:
                    self.mismatches.append((verdict, column, NOTHING, reading, None))
                if type(value) is list or column.rule.is_list:
                    self._count_items(column, NOTHING, reading)
        for column, rows in tables:
            self._add_rows(column, path + column.path, row + column.path, {}, rows)

    def _cells_and_tables(
        self, columns: Columns, record: Object
    ) -> tuple[list[tuple[Column, Any, Reading]], list[tuple[Column, Rows]]]:
        cells, tables = [], []
        for key, value in record.items():
            if (column := columns[key]).ignored:
                continue
            if rows := rows_in(self.matcher, column, value):
                tables.append((column, rows))
            else:
                cells.append((column, value, self.matcher.read(column, value) if rows is None else NOTHING))
        return cells, tables

    def _extend(self, other: "_Walk") -> None:
        self.verdicts += other.verdicts
        self.unscored += other.unscored
        self.unlabelled += other.unlabelled
        self.lists += other.lists
        self.mismatches += other.mismatches

    def _add_rows(self, table: Column, path: FieldPath, row: FieldPath, labels: Rows, outputs: Rows) -> None:
        columns, tried = table.rows, dict[tuple[int, int], _Walk]()

        def outcomes(at: int, other: int) -> list[str]:
            if (at, other) not in tried:
                trial = tried[at, other] = _Walk(self.matcher)
                trial.add_pair(columns, (*path, at), (*row, other), labels[at], outputs[other])
            return [verdict.outcome for verdict in tried[at, other].verdicts]

        partners = _partners(self.matcher, columns, labels, outputs, outcomes)
        whole = {}
        for at, label in labels.items():
            if at not in partners:
                self.add_missing(columns, (*path, at), label, MISSING_ROW)
                continue
            start = len(self.verdicts)
            if trial := tried.get((at, partners[at])):
                self._extend(trial)
            else:
                self.add_pair(columns, (*path, at), (*row, partners[at]), label, outputs[partners[at]])
            if all(map(_is_match, self.verdicts[start:])):
                whole[at] = partners[at]
        invented = sorted(outputs.keys() - partners.values())
        for at, other in enumerate(invented, max(labels, default=-1) + 1):
            self._add_invented(columns, (*path, at), (*row, other), outputs[other], INVENTED_ROW)
        right = len(whole)
        if len(tried) > 1 and right < len(labels) and columns.rule.order != "ordered":
            # The pairing with the most right cells may part two equal rows, which are a right item all the same.
            parted = self._contents(columns, (labels[at] for at in {at for at, _ in tried} - whole.keys()))
            rivals = self._contents(columns, (outputs[at] for at in {at for _, at in tried} - set(whole.values())))
            right += (parted & rivals).total()
        self.lists.append((table.name, right, len(labels), len(outputs)))

    def _contents(self, columns: Columns, rows: Iterable[Object]) -> Counter[Any]:
        def content(row: Object) -> Any:
            cells = ((column.name, self.matcher.read(column, value)) for column, value in cells_of(row, columns))
            return frozenset(Counter(cell for cell in cells if cell[1] is not NOTHING).items())

        return Counter(content(row) for row in rows if not any(map(is_table, row.values())))


def _partners(
    matcher: Matcher, columns: Columns, labels: Rows, outputs: Rows, outcomes: Callable[[int, int], list[str]]
) -> dict[int, int]:
    """For each label row that has one, the output's. Empty cells earn nothing without a right value beside them."""
    if columns.rule.order == "ordered":
        found = {at: outcomes(at, at) for at in labels if at in outputs}
        return {at: at for at, cells in found.items() if Outcome.RIGHT in cells or Outcome.RIGHT_EMPTY not in cells}
    rows, others = list(labels), list(outputs)
    # Most outputs copy a table as it stands, and no pairing is better than one in which every cell is right.
    if list(labels.values()) == list(outputs.values()):
        trials = (set(outcomes(at, other)) - {Outcome.RIGHT_EMPTY} for at, other in zip(rows, others, strict=True))
        if all(cells == {Outcome.RIGHT} for cells in trials):
            return dict(zip(rows, others, strict=True))

    def weigh(at: int, other: int) -> int:
        cells = outcomes(rows[at], others[other])
        return (right := cells.count(Outcome.RIGHT)) and right + cells.count(Outcome.RIGHT_EMPTY)

    pairs = pair_rows(matcher, columns, list(labels.values()), list(outputs.values()), weigh)
    return {rows[at]: others[other] for at, other in pairs}
