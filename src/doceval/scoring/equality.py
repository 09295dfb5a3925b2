"""Decide whether one output value equals its label."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from doceval.errors import InputError, describe
from doceval.jsontext import encode, plain
from doceval.model import Record
from doceval.scoring.columns import Column, Columns
from doceval.scoring.conventions import Conventions
from doceval.scoring.numbers import NUMERIC_TYPES, as_decimal
from doceval.scoring.solver import best_pairs
from doceval.scoring.values import EMPTY, LIST, MOMENT, NOTHING, NUMBER, SCALARS, TEXT, UNREAD, UNSETTLED, Reading

MISSED, HALLUCINATION, WRONG_FORMAT, WRONG_VALUE = "missed_field", "hallucination", "wrong_format", "wrong_value"

_LIST_SEPARATOR = re.compile("[;；]")


class Judge:
    __slots__ = ("_conventions", "_labels", "columns")

    def __init__(self, columns: Columns, labels: Iterable[Record], conventions: Conventions | None = None) -> None:
        self.columns, self._labels, self._conventions = columns, labels, conventions

    @property
    def conventions(self) -> Conventions:
        if self._conventions is None:
            self._conventions = Conventions(self.columns, self._labels)
        return self._conventions

    def read(self, column: Column, value: Any) -> Reading:
        """A field's canonical form. A list's key is the tuple of its items' readings."""
        if column.is_simple and (reading := column.read(value))[1] is not UNSETTLED:
            return reading
        if column.rule.is_list and type(value) in SCALARS:
            value = _LIST_SEPARATOR.split(value) if type(value) is str else [value]
        return self.read_item(column, value)

    def read_item(self, column: Column, value: Any) -> Reading:
        reading = column.read(value)
        if reading is UNREAD:
            return self._read_container(column, value)
        if reading[1] is UNSETTLED:
            reading = self.conventions.settle(column, reading[0]) or reading[0][None]
        if column.rule.equivalents:
            return self._equivalents(column).get(reading, reading)  # type: ignore[no-any-return]
        return reading

    def _read_container(self, column: Column, value: Any) -> Reading:
        if type(value) is list:
            items = tuple(self.read_item(column, item) for item in value)
            return (items, LIST, "") if any(item is not NOTHING for item in items) else NOTHING
        if type(value) is dict:
            # No label is an object with values, so this equals nothing but itself.
            filled = any(self.read_item(column, item) is not NOTHING for item in value.values())
            return (("object", repr(value)), "object", "") if filled else NOTHING
        return self.read_item(column, plain(value))

    def _equivalents(self, column: Column) -> dict[Any, Any]:
        if column.equivalents is None:
            column.equivalents = table = dict[Any, Any]()
            for group in column.rule.equivalents:
                readings = [self.read_item(column, value) for value in group]
                head = NOTHING if NOTHING in readings else readings[0]
                table.update(
                    {old: head for old, new in table.items() if new in readings} | dict.fromkeys(readings, head)
                )
        return column.equivalents

    def is_empty(self, column: Column, value: Any) -> bool:
        return not (type(value) is str and value[:1] in column.filled_starts) and self.read(column, value) is NOTHING

    def failure_mode(self, column: Column, expected: Any, actual: Any) -> str | None:
        """None when the output is right."""
        # The same spelling needs no reading.
        if type(expected) is str is type(actual) and column.is_simple and expected.lower() == actual.strip().lower():
            return None
        label, output = self.read(column, expected), self.read(column, actual)
        # A currency on one side only is ignored.
        if label[0] == output[0] and not (label[2] and output[2]) and column.is_simple and label[1] is not LIST:
            return None
        if label is NOTHING or output is NOTHING:
            return None if label is output else HALLUCINATION if label is NOTHING else MISSED
        rule = column.rule
        if rule.function:
            right = _ask(column, expected, actual)
        elif rule.any_of and label[1] is LIST:
            right = any(self.same(column, accepted, output) for accepted in label[0])
            label = label[0][0]
        elif label[1] is LIST and output[1] is LIST:
            right = self._same_list(column, label[0], output[0], list_order(column, expected))
        elif label[1] is LIST and type(actual) is str:
            # A table's cell "[1]" is read as a list, but may have been meant as that text.
            right = actual.strip() in (
                json.dumps(expected, ensure_ascii=False, default=str),
                encode(plain(expected)).decode(),
            )
        else:
            right = self.same(column, label, output)
        return None if right else _mode(label, output)

    def same(self, column: Column, label: Reading, output: Reading) -> bool:
        if label[1] is not output[1] or (label[2] and output[2] and label[2] != output[2]):
            return False
        if label[0] == output[0]:
            return True
        rule = column.rule
        if label[1] is LIST:
            return self._same_list(column, label[0], output[0], "ordered")
        if label[1] is NUMBER and (rule.tolerance or rule.relative_tolerance):
            wanted, given = magnitude(label), magnitude(output)
            allowed = max(rule.tolerance or 0, (rule.relative_tolerance or 0) * abs(wanted))
            is_percent = type(label[0]) is tuple, type(output[0]) is tuple
            return is_percent[0] == is_percent[1] and abs(wanted - given) <= allowed
        if label[1] is TEXT and rule.similarity:
            from rapidfuzz.distance import Levenshtein

            return Levenshtein.normalized_similarity(label[0], output[0]) >= rule.similarity - 1e-9
        return False

    def _same_list(self, column: Column, label: Iterable[Reading], output: Iterable[Reading], order: str) -> bool:
        wanted, given = arrange(label, order), arrange(output, order)
        if len(wanted) != len(given):
            return False
        if order == "ordered":
            return all(self.same(column, one, other) for one, other in zip(wanted, given, strict=True))
        if Counter(wanted) == Counter(given):
            return True
        if not column.is_lenient:
            same_values = Counter(item[0] for item in wanted) == Counter(item[0] for item in given)
            if not same_values or not all(any(item[2] for item in side) for side in (wanted, given)):
                return same_values
        fits = [[self.same(column, one, other) for other in given] for one in wanted]
        return len(best_pairs(fits)) == len(wanted)


def list_order(column: Column, label: Any) -> str:
    """Texts form a set. Numbers, and lists of lists, keep their order."""
    rule = column.rule
    has_texts = type(label) is not list or rule.type == "string_list" or any(type(item) is str for item in label)
    return rule.order or ("set" if has_texts and rule.type not in NUMERIC_TYPES else "ordered")


def arrange(items: Iterable[Reading], order: str) -> list[Reading]:
    if order == "ordered":
        return list(items)
    filled = [item for item in items if item[1] is not EMPTY]
    return list(dict.fromkeys(filled)) if order == "set" else filled


def magnitude(number: Reading) -> Decimal:
    """A number's value, whether or not it is a percentage."""
    return as_decimal(number[0][1] if type(number[0]) is tuple else number[0])


def _ask(column: Column, expected: Any, actual: Any) -> bool:
    assert column.rule.function
    try:
        return bool(column.rule.function(expected, actual))
    except Exception as error:
        raise InputError(
            f"the function for {column.name} failed on {expected!r}, {actual!r}: {describe(error)}"
        ) from error


def _mode(label: Reading, output: Reading) -> str:
    if label[1] is output[1]:
        return WRONG_FORMAT if label[1] is NUMBER or label[1] is MOMENT else WRONG_VALUE
    date, year = (label, output) if label[1] is MOMENT else (output, label)
    is_partial_date = date[1] is MOMENT and year[1] is NUMBER and year[0] == getattr(date[0], "year", None)
    return WRONG_FORMAT if is_partial_date else WRONG_VALUE
