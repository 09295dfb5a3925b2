"""Walk a label and an output together, and give each field its verdict."""

from __future__ import annotations

from functools import cached_property
from typing import Any

from doceval.jsontext import plain
from doceval.model import Record
from doceval.scoring.causes import INVENTED_ROW, MISSING_ROW, NO_ANSWER, UNLABELLED, Cell, explain
from doceval.scoring.columns import SCALARS, Column, Columns, align, as_row, flatten, is_table
from doceval.scoring.equality import HALLUCINATION, MISSED, Judge
from doceval.scoring.pairing import pair_rows
from doceval.types import FieldResult


class Scorecard:
    """The verdicts on one document."""

    def __init__(self, judge: Judge) -> None:
        self.judge = judge
        self.cells: list[Cell] = []
        self.fields_wrong = 0
        # The output's keys that neither the label nor the schema has.
        self.unscored: list[str] = []
        # Empty labels whose place the cells of invented rows have taken.
        self.displaced: list[str] = []

    @property
    def fields_total(self) -> int:
        return len(self.cells)

    @property
    def fields_correct(self) -> int:
        return len(self.cells) - self.fields_wrong

    @property
    def accuracy(self) -> float:
        return self.fields_correct / len(self.cells) if self.cells else 0.0

    @cached_property
    def fields(self) -> list[FieldResult]:
        return explain(self.judge, self.cells)[0]

    def __repr__(self) -> str:
        return f"Scorecard({self.fields_correct}/{self.fields_total} fields correct)"

    def add_record(self, columns: Columns, prefix: str, label: Record, output: Record) -> None:
        """Score a flat record: the document itself, or a pair of rows."""
        given, spare = (output, ()) if label.keys() == output.keys() else align(label, output, columns)
        cells = self.cells
        for key, expected in label.items():
            column, actual, field = columns[key], given[key], prefix + key
            if column.ignored:
                continue
            kind = type(expected)
            if kind is type(actual) and kind in SCALARS and expected == actual and not column.is_lenient:
                cells.append((field, column, expected, actual, None, None))
            elif not ((kind is list or type(actual) is list) and self._add_if_table(column, field, expected, actual)):
                mode = self.judge.failure_mode(column, expected, actual)
                cells.append((field, column, expected, actual, mode, None))
                if mode:
                    self.fields_wrong += 1
        for key in spare:
            if columns.declaring(key):
                self._add_invented(columns, prefix, {key: output[key]}, UNLABELLED)
            elif not columns[key].ignored:
                self.unscored.append(columns[key].name)

    def add_missed(self, columns: Columns, prefix: str, label: Record, origin: str = NO_ANSWER) -> None:
        """Count every field as wrong, the empty ones too."""
        for key, expected in label.items():
            column = columns[key]
            if column.ignored:
                continue
            if is_table(expected := _plain_items(expected)) and not column.rule.function:
                for index, item in enumerate(expected):
                    self.add_missed(column.rows, f"{prefix}{key}[{index}].", as_row(item), origin)
            else:
                self.cells.append((prefix + key, column, expected, None, MISSED, origin))
                self.fields_wrong += 1

    def _add_invented(self, columns: Columns, prefix: str, output: Record, origin: str = INVENTED_ROW) -> None:
        for key, actual in output.items():
            column = columns[key]
            if column.ignored:
                continue
            if is_table(actual := _plain_items(actual)):
                for index, item in enumerate(actual):
                    self._add_invented(column.rows, f"{prefix}{key}[{index}].", as_row(item))
            elif not self.judge.is_empty(column, actual):
                self.cells.append((prefix + key, column, None, actual, HALLUCINATION, origin))
                self.fields_wrong += 1

    def _add_if_table(self, column: Column, field: str, expected: Any, actual: Any) -> bool:
        expected, actual = _plain_items(expected), _plain_items(actual)
        if column.rule.function:
            return False
        if is_table(expected):
            self._add_table(column.rows, field, expected, actual if type(actual) is list else [actual])
            return True
        if is_table(actual) and self.judge.is_empty(column, expected):
            before = len(self.cells)
            self._add_table(column.rows, field, [], actual)
            if len(self.cells) == before:
                self.cells.append((field, column, expected, None, None, None))
            else:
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
                self.add_missed(columns, f"{field}[{row}].", label, MISSING_ROW)
            elif card := tried.get((row, partners[row])):
                self.cells += card.cells
                self.fields_wrong += card.fields_wrong
                self.unscored += card.unscored
                self.displaced += card.displaced
            else:
                self.add_record(columns, f"{field}[{row}].", label, outputs[partners[row]])
        taken = set(partners.values())
        invented = [output for other, output in enumerate(outputs) if other not in taken]
        for row, output in enumerate(invented, len(labels)):
            self._add_invented(columns, f"{field}[{row}].", output)


_JSON_TYPES = SCALARS | {dict, list}


def _plain_items(value: Any) -> Any:
    """A list from Python code may hold models or dataclasses as its rows."""
    return plain(value) if type(value) is list and not _JSON_TYPES.issuperset(map(type, value)) else value


def score_record(judge: Judge, label: Record, output: Record | None) -> Scorecard:
    """Score one document. With no output, all its fields are wrong."""
    card = Scorecard(judge)
    if output is None:
        card.add_missed(judge.columns, "", flatten(label))
    else:
        card.add_record(judge.columns, "", flatten(label), flatten(output))
    return card
