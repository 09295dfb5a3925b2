"""What the labels show together: which fields there are, and how to read `03/04/2024` and `1.234` in each."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice

from doceval.core.rules import DECIMAL_MARKS, fold_name
from doceval.core.units import Object
from doceval.scoring.columns import Column, Columns, by_column
from doceval.values.readings import UNSETTLED, Reading, conventions_fitting

_has_mark = re.compile(r"\d[-/., ] ?\d").search
_RECORDS_AT_ONCE = 10_000


class _Proof:
    """The conventions that fit every value of each column."""

    def __init__(self, records: Iterable[Object], columns: Columns) -> None:
        # By the column's folded name, and whether they are decimal marks.
        self.fitting: dict[tuple[str, bool], set[str]] = {}
        self.unsettled: set[str] = set()
        self.columns: dict[str, Column] = {}
        # The folded names of the fields, and of the objects that hold them; and of the tables.
        self.names: set[str] = set()
        self.tables: set[str] = set()
        records = iter(records)
        while batch := list(islice(records, _RECORDS_AT_ONCE)):
            for column, values in by_column(batch, columns):
                name = fold_name(column.name)
                self.names.update([name, *(name[:at] for at, char in enumerate(name) if char == ".")])
                self.tables.add(name.rpartition("[].")[0])
                for value in filter(_has_mark, {value for value in values if type(value) is str}):
                    self._add(column, value)

    def _add(self, column: Column, value: str) -> None:
        if fitting := conventions_fitting(value, column.rule.type):
            name = fold_name(column.name)
            self.columns.setdefault(name, column)
            self.fitting.setdefault((name, fitting.issubset(DECIMAL_MARKS)), fitting).intersection_update(fitting)
            if len(fitting) > 1 and column.read(value).kind is UNSETTLED:
                self.unsettled.add(name)


class Conventions:
    def __init__(self, columns: Columns, labels: Iterable[Object], spreadsheet: Iterable[Object] = ()) -> None:
        """`spreadsheet` holds predictions that a spreadsheet saved, and so respelled a column at a time."""
        self._columns, self._labels, self._spreadsheet = columns, labels, spreadsheet

    @cached_property
    def _of_labels(self) -> _Proof:
        return _Proof(self._labels, self._columns)

    @cached_property
    def _of_spreadsheet(self) -> _Proof:
        return _Proof(self._spreadsheet, self._columns)

    def for_spreadsheet(self, rows: Iterable[Object]) -> "Conventions":
        conventions = Conventions(self._columns, self._labels, rows)
        conventions._of_labels = self._of_labels
        return conventions

    def is_labelled(self, column: Column) -> bool:
        """Whether any label has this field, or the table of which it is a lone row."""
        name, proof = fold_name(column.name), self._of_labels
        return name in proof.names or ("." in name and name.rpartition(".")[0] in proof.tables)

    def settle(self, column: Column, choices: dict[str | None, Reading]) -> Reading | None:
        """The one reading that the column allows, if there is one."""
        is_number = "." in choices
        if stated := _stated(column, is_number):
            return choices.get(stated)
        name = fold_name(column.name)
        fitting = self._of_labels.fitting.get((name, is_number), set())
        if name not in self._of_labels.unsettled:
            fitting = self._of_spreadsheet.fitting.get((name, is_number), fitting)
        readings = {reading for option, reading in choices.items() if option in fitting}
        return readings.pop() if len(readings) == 1 else None

    def statements(self) -> Iterator[str]:
        """What the values prove, in words, where no option or rule says otherwise."""
        for proof, whose in ((self._of_labels, "labels"), (self._of_spreadsheet, "predictions")):
            for (name, is_number), fitting in sorted(proof.fitting.items()):
                is_overruled = whose == "predictions" and name in self._of_labels.unsettled
                if len(fitting) == 1 and not is_overruled and not _stated(proof.columns[name], is_number):
                    convention = f"decimal mark {min(fitting)!r}" if is_number else f"date order {min(fitting)}"
                    yield f"{proof.columns[name].name}: {convention}, as its {whose} show"


def _stated(column: Column, is_number: bool) -> str | None:
    rule, schema = column.rule, column.schema
    return (rule.decimal or schema.decimal) if is_number else (rule.date_order or schema.date_order)
