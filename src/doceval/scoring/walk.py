"""Walk a label and an output together, and give each field its verdict."""

from typing import Any

from doceval.core.jsontext import plain
from doceval.core.results import Scorecard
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
from doceval.scoring.columns import Column, Columns, align, as_row, flatten, is_table
from doceval.scoring.matching import Matcher
from doceval.scoring.pairing import pair_rows
from doceval.values.readings import NOTHING, SCALARS, Reading

_OUTCOMES = {MISSED_FIELD: Outcome.MISSED, HALLUCINATION: Outcome.FILLED}
_JSON_TYPES = SCALARS | {dict, list}


def score_output(matcher: Matcher, label: Object, output: Object) -> Scorecard:
    walk = _Walk(matcher)
    walk.add_pair(matcher.columns, (), (), flatten(label), flatten(output))
    for verdict, column, wanted, given, neighbours in walk.mismatches:
        verdict.cause = cause_of(matcher, column, verdict, wanted, given, neighbours)
    return Scorecard(walk.verdicts, walk.unscored, len(walk.verdicts) - walk.unlabelled)


def score_failure(matcher: Matcher, label: Object, error: str) -> Scorecard:
    """With no output, every field is wrong."""
    walk = _Walk(matcher)
    walk.add_missing(matcher.columns, (), flatten(label), NO_ANSWER)
    return Scorecard(walk.verdicts, [], len(walk.verdicts), error)


class _Walk:
    """A record is the document itself or a row, with its keys flattened. `path` is its place among the label's rows,
    and `row` among the output's.
    """

    def __init__(self, matcher: Matcher) -> None:
        self.matcher = matcher
        self.verdicts: list[Verdict] = []
        self.unscored: list[str] = []
        self.unlabelled = 0
        # Causes wait until the end, as a pair of rows may only be on trial.
        self.mismatches: list[tuple[Verdict, Column, Reading, Reading, Neighbours | None]] = []

    def add_pair(self, columns: Columns, path: FieldPath, row: FieldPath, label: Object, output: Object) -> None:
        given, spare = (output, ()) if label.keys() == output.keys() else align(label, output, columns)
        matcher, add, neighbours = self.matcher, self.verdicts.append, None
        tables = []
        for key, expected in label.items():
            column, actual = columns[key], given[key]
            kind = type(expected)
            if expected == actual and kind is type(actual) is not list and column.trusts_identity:
                is_filled = (expected[:1] if kind is str else kind) in column.filled
                outcome = Outcome.RIGHT if is_filled or not matcher.is_empty(column, expected) else Outcome.RIGHT_EMPTY
                add(Verdict(path + column.path, column.name, expected, actual, row, outcome))
                continue
            if column.ignored:
                continue
            if (kind is list or type(actual) is list) and (table := self._table(column, path, row, expected, actual)):
                tables.append(table)
                continue
            wanted, found = matcher.read(column, expected), matcher.read(column, actual)
            verdict = Verdict(path + column.path, column.name, expected, actual, row, Outcome.RIGHT)
            add(verdict)
            if mode := matcher.failure_mode(column, expected, actual, wanted, found):
                verdict.match, verdict.failure_mode, verdict.outcome = False, mode, _OUTCOMES.get(mode, Outcome.WRONG)
                neighbours = neighbours or Neighbours(matcher, columns, label)
                self.mismatches.append((verdict, column, wanted, found, neighbours))
            elif wanted is NOTHING:
                verdict.outcome = Outcome.RIGHT_EMPTY
        for table in tables:
            self._extend(table)
        for key in spare:
            if columns.declares(key):
                self._add_invented(columns, path, row, {key: output[key]}, None)
            elif not columns[key].ignored:
                self.unscored.append(columns[key].name)

    def add_missing(self, columns: Columns, path: FieldPath, label: Object, cause: str) -> None:
        """A label's record that has no partner: all its fields are wrong, the empty ones too."""
        cells, rows = _cells_and_rows(columns, label)
        for column, value in cells:
            outcome = Outcome.MISSED_EMPTY if self.matcher.is_empty(column, value) else Outcome.MISSED
            self.verdicts.append(
                Verdict(path + column.path, column.name, value, None, None, outcome, False, MISSED_FIELD, cause)
            )
        for column, index, inner in rows:
            self.add_missing(column.rows, (*path, *column.path, index), inner, cause)

    def _add_invented(
        self, columns: Columns, path: FieldPath, row: FieldPath, output: Object, cause: str | None
    ) -> None:
        """Values that have no label: the non-empty ones are wrong."""
        cells, rows = _cells_and_rows(columns, output)
        for column, value in cells:
            if (reading := self.matcher.read(column, value)) is not NOTHING:
                verdict = Verdict(
                    path + column.path, column.name, None, value, row, Outcome.INVENTED, False, HALLUCINATION, cause
                )
                self.verdicts.append(verdict)
                self.unlabelled += 1
                if not cause:
                    self.mismatches.append((verdict, column, NOTHING, reading, None))
        for column, index, inner in rows:
            place: FieldPath = *column.path, index
            self._add_invented(column.rows, path + place, row + place, inner, INVENTED_ROW)

    def _extend(self, other: "_Walk") -> None:
        self.verdicts += other.verdicts
        self.unscored += other.unscored
        self.unlabelled += other.unlabelled
        self.mismatches += other.mismatches

    def _table(self, column: Column, path: FieldPath, row: FieldPath, expected: Any, actual: Any) -> "_Walk | None":
        """The verdicts on a field's rows, if it is a table."""
        expected, actual = _plain_items(expected), _plain_items(actual)
        if column.rule.function:
            return None
        table = _Walk(self.matcher)
        path, row = path + column.path, row + column.path
        if is_table(expected):
            table._add_rows(column.rows, path, row, expected, actual if type(actual) is list else [actual])
            return table
        if is_table(actual) and self.matcher.is_empty(column, expected):
            table._add_rows(column.rows, path, row, [], actual)
            table.unlabelled -= 1
        return table if table.verdicts else None

    def _add_rows(
        self, columns: Columns, path: FieldPath, row: FieldPath, expected: list[Any], actual: list[Any]
    ) -> None:
        labels = list(map(as_row, expected))
        outputs = list(map(as_row, actual)) if actual != [None] or None in expected else []
        tried: dict[tuple[int, int], _Walk] = {}

        def weigh(at: int, other: int) -> int:
            if (at, other) not in tried:
                trial = tried[at, other] = _Walk(self.matcher)
                trial.add_pair(columns, (*path, at), (*row, other), labels[at], outputs[other])
            return sum([verdict.match for verdict in tried[at, other].verdicts])

        partners = dict(pair_rows(self.matcher, columns, labels, outputs, weigh))
        for at, label in enumerate(labels):
            if at not in partners:
                self.add_missing(columns, (*path, at), label, MISSING_ROW)
            elif trial := tried.get((at, partners[at])):
                self._extend(trial)
            else:
                self.add_pair(columns, (*path, at), (*row, partners[at]), label, outputs[partners[at]])
        invented = sorted(set(range(len(outputs))).difference(partners.values()))
        for at, other in enumerate(invented, len(labels)):
            self._add_invented(columns, (*path, at), (*row, other), outputs[other], INVENTED_ROW)


def _cells_and_rows(
    columns: Columns, record: Object
) -> tuple[list[tuple[Column, Any]], list[tuple[Column, int, Object]]]:
    """A record's scored values, and the rows of its tables."""
    cells, rows = [], list[tuple[Column, int, Object]]()
    for key, value in record.items():
        if (column := columns[key]).ignored:
            continue
        if type(value) is list and is_table(items := _plain_items(value)) and not column.rule.function:
            rows += [(column, index, as_row(item)) for index, item in enumerate(items)]
        else:
            cells.append((column, value))
    return cells, rows


def _plain_items(value: Any) -> Any:
    """A list from Python code may hold models or dataclasses as its rows."""
    return plain(value) if type(value) is list and not _JSON_TYPES.issuperset(map(type, value)) else value
