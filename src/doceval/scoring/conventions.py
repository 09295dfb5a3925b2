"""Settle `03/04/2024` and `1.234` by an option, the schema, or what the column's other labels prove."""

import re
from collections.abc import Iterable

from doceval.model import Record
from doceval.rules import DECIMAL_MARKS, fold_name
from doceval.scoring.columns import Column, Columns, cells_of, flatten
from doceval.scoring.values import UNSETTLED, Reading, conventions_fitting

_has_mark = re.compile(r"\d[-/., ] ?\d").search


class _Proof:
    """The conventions that fit every value of each column. Few runs need it, so it waits to be asked."""

    def __init__(self, records: Iterable[Record], columns: Columns) -> None:
        self.fitting: dict[tuple[str, bool], set[str]] = {}
        self.unsettled: set[str] = set()
        for record in records:
            for column, cell in cells_of(flatten(record), columns):
                for value in cell if type(cell) is list else (cell,):
                    if type(value) is str and _has_mark(value):
                        self._add(column, value)

    def _add(self, column: Column, value: str) -> None:
        if fitting := conventions_fitting(value, column.rule.type):
            name = fold_name(column.name)
            self.fitting.setdefault((name, fitting.issubset(DECIMAL_MARKS)), fitting).intersection_update(fitting)
            if len(fitting) > 1 and column.read(value).kind is UNSETTLED:
                self.unsettled.add(name)


class Conventions:
    def __init__(self, columns: Columns, labels: Iterable[Record], spreadsheet: Iterable[Record] = ()) -> None:
        """`spreadsheet` holds predictions that a spreadsheet saved, and so respelled a column at a time."""
        self._columns, self._sources = columns, {"labels": labels, "spreadsheet": spreadsheet}
        self.proofs: dict[str, _Proof] = {}

    def settle(self, column: Column, choices: dict[str | None, Reading]) -> Reading | None:
        """The one reading that the column allows, if there is one."""
        is_number = "." in choices
        rule, schema = column.rule, column.schema
        stated = (rule.decimal or schema.decimal) if is_number else (rule.date_order or schema.date_order)
        if stated:
            return choices.get(stated)
        name = fold_name(column.name)
        fitting = self._proof("labels").fitting.get((name, is_number), set())
        if name not in self._proof("labels").unsettled:
            fitting = self._proof("spreadsheet").fitting.get((name, is_number), fitting)
        readings = {reading for option, reading in choices.items() if option in fitting}
        return readings.pop() if len(readings) == 1 else None

    def _proof(self, source: str) -> _Proof:
        if source not in self.proofs:
            self.proofs[source] = _Proof(self._sources[source], self._columns)
        return self.proofs[source]
