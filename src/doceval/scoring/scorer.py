"""Walk a label and an output together, and give each field its verdict."""

from __future__ import annotations

from typing import Any

from doceval.jsontext import plain
from doceval.model import Record
from doceval.scoring.causes import INVENTED_ROW, MISSING_ROW, NO_ANSWER, UNLABELLED, Part, explain
from doceval.scoring.columns import Column, Columns, align, as_row, flatten, is_table
from doceval.scoring.equality import HALLUCINATION, MISSED, Judge
from doceval.scoring.pairing import pair_rows
from doceval.scoring.values import SCALARS
from doceval.types import FieldResult


class Scorecard:
    """The verdicts on one document."""

    __slots__ = ("_fields", "displaced", "fields_total", "fields_wrong", "judge", "parts", "unscored")

    def __init__(self, judge: Judge) -> None:
        self.judge = judge
        self.parts: list[Part] = []
        self.fields_total = self.fields_wrong = 0
        # The output's keys that neither the label nor the schema has.
        self.unscored: list[str] = []
        # Empty labels whose place the cells of invented rows have taken.
        self.displaced: list[str] = []
        self._fields: list[FieldResult] | None = None

    @property
    def fields_correct(self) -> int:
        return self.fields_total - self.fields_wrong

    @property
    def accuracy(self) -> float:
        return self.fields_correct / self.fields_total if self.fields_total else 0.0

    @property
    def fields(self) -> list[FieldResult]:
        if self._fields is None:
            self._fields = explain(self.judge, self.parts)[0]
        return self._fields

    def __repr__(self) -> str:
        return f"Scorecard({self.fields_correct}/{self.fields_total} fields correct)"

    def add_record(self, columns: Columns, prefix: str, label: Record, output: Record) -> None:
        """Score a flat record: the document itself, or a pair of rows."""
        given, spare = (output.copy(), ()) if label.keys() == output.keys() else align(label, output, columns)
        scored = label.copy()
        modes: dict[str, str] = {}
        self.parts.append(Part(columns, prefix, scored, given, modes))
        trusts_identity, failure_mode = columns.trusts_identity, self.judge.failure_mode
        for key, expected in label.items():
            actual = given[key]
            if expected == actual and type(expected) is type(actual) is not list and trusts_identity:
                continue
            column = columns[key]
            has_list = type(expected) is list or type(actual) is list
            if column.ignored or (has_list and self._add_if_table(column, f"{prefix}{key}", expected, actual)):
                del scored[key]
            elif mode := failure_mode(column, expected, actual):
                modes[key] = mode
        self.fields_total += len(scored)
        self.fields_wrong += len(modes)
        for key in spare:
            if columns.declares(key):
                self.add_unpaired(columns, prefix, {key: output[key]}, UNLABELLED)
            elif not columns[key].ignored:
                self.unscored.append(columns[key].name)

    def add_unpaired(self, columns: Columns, prefix: str, record: Record, origin: str) -> None:
        """Count a record that has no partner as wrong: all of a label's fields, or an output's non-empty ones."""
        is_label = origin in (NO_ANSWER, MISSING_ROW)
        scored: Record = {}
        tables = {}
        for key, value in record.items():
            column = columns[key]
            if column.ignored:
                continue
            if type(value) is list and is_table(rows := _plain_items(value)) and not column.rule.function:
                tables[key] = rows
            elif is_label or not self.judge.is_empty(column, value):
                scored[key] = value
        blank, modes = dict.fromkeys(scored), dict.fromkeys(scored, MISSED if is_label else HALLUCINATION)
        label, output = (scored, blank) if is_label else (blank, scored)
        self.parts.append(Part(columns, prefix, label, output, modes, origin))
        self.fields_total += len(scored)
        self.fields_wrong += len(scored)
        for key, rows in tables.items():
            for index, row in enumerate(rows):
                self.add_unpaired(
                    columns[key].rows, f"{prefix}{key}[{index}].", as_row(row), origin if is_label else INVENTED_ROW
                )

    def _add_if_table(self, column: Column, field: str, expected: Any, actual: Any) -> bool:
        expected, actual = _plain_items(expected), _plain_items(actual)
        if column.rule.function:
            return False
        if is_table(expected):
            self._add_table(column.rows, field, expected, actual if type(actual) is list else [actual])
            return True
        if is_table(actual) and self.judge.is_empty(column, expected):
            before = self.fields_total
            self._add_table(column.rows, field, [], actual)
            if self.fields_total > before:
                self.displaced.append(field)
                return True
        return False

    def _add_table(self, columns: Columns, field: str, expected: list[Any], actual: list[Any]) -> None:
        labels = list(map(as_row, expected))
        outputs = list(map(as_row, actual)) if actual != [None] or None in expected else []
        tried: dict[tuple[int, int], Scorecard] = {}

        def weigh(row: int, other: int) -> int:
            if (row, other) not in tried:
                card = tried[row, other] = Scorecard(self.judge)
                card.add_record(columns, f"{field}[{row}].", labels[row], outputs[other])
            return tried[row, other].fields_correct

        partners = dict(pair_rows(self.judge, columns, labels, outputs, weigh))
        for row, label in enumerate(labels):
            if row not in partners:
                self.add_unpaired(columns, f"{field}[{row}].", label, MISSING_ROW)
            elif card := tried.get((row, partners[row])):
                self.parts += card.parts
                self.fields_total += card.fields_total
                self.fields_wrong += card.fields_wrong
                self.unscored += card.unscored
                self.displaced += card.displaced
            else:
                self.add_record(columns, f"{field}[{row}].", label, outputs[partners[row]])
        taken = set(partners.values())
        invented = [output for other, output in enumerate(outputs) if other not in taken]
        for row, output in enumerate(invented, len(labels)):
            self.add_unpaired(columns, f"{field}[{row}].", output, INVENTED_ROW)


_JSON_TYPES = SCALARS | {dict, list}


def _plain_items(value: Any) -> Any:
    """A list from Python code may hold models or dataclasses as its rows."""
    return plain(value) if type(value) is list and not _JSON_TYPES.issuperset(map(type, value)) else value


def score_record(judge: Judge, label: Record, output: Record | None) -> Scorecard:
    """Score one document. With no output, all its fields are wrong."""
    card = Scorecard(judge)
    if output is None:
        card.add_unpaired(judge.columns, "", flatten(label), NO_ANSWER)
    else:
        card.add_record(judge.columns, "", flatten(label), flatten(output))
    return card
