"""Decide whether one output value equals its label."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from decimal import Decimal
from itertools import combinations
from typing import Any

from doceval.core.errors import InputError, describe
from doceval.core.jsontext import encode, plain
from doceval.core.verdict import HALLUCINATION, MISSED_FIELD, WRONG_FORMAT, WRONG_VALUE, show
from doceval.scoring.columns import Column, Columns
from doceval.scoring.conventions import Conventions
from doceval.scoring.solver import best_pairs
from doceval.values.numbers import NUMERIC_TYPES, as_decimal
from doceval.values.readings import EMPTY, LIST, MOMENT, NOTHING, NUMBER, SCALARS, TEXT, UNREAD, UNSETTLED, Reading
from doceval.values.wording import have_same_words, numbers_in

_LIST_SEPARATOR = re.compile("[;；、､]")


class Matcher:
    """Compares values under one schema, and one set of date orders and decimal marks."""

    def __init__(self, columns: Columns, conventions: Conventions) -> None:
        self.columns, self.conventions = columns, conventions

    def read(self, column: Column, value: Any) -> Reading:
        """A field's canonical form. A list's key is the tuple of its items' readings."""
        if column.is_simple and (reading := column.read(value)).kind is not UNSETTLED:
            return reading
        if column.rule.is_list and type(value) in SCALARS:
            value = _LIST_SEPARATOR.split(value) if type(value) is str else [value]
        return self.read_item(column, value)

    def read_item(self, column: Column, value: Any) -> Reading:
        reading = column.read(value)
        if reading is UNREAD:
            return self._read_container(column, value)
        if reading.kind is UNSETTLED:
            reading = self.conventions.settle(column, reading.key) or reading.key[None]
        if column.rule.equivalents:
            return self._equivalents(column).get(reading, reading)  # type: ignore[no-any-return]
        return reading

    def _read_container(self, column: Column, value: Any) -> Reading:
        if type(value) is list:
            items = tuple(self.read_item(column, item) for item in value)
            return Reading(items, LIST) if any(item is not NOTHING for item in items) else NOTHING
        if type(value) is dict:
            # No label is an object with values, so this equals nothing but itself.
            filled = any(self.read_item(column, item) is not NOTHING for item in value.values())
            return Reading(("object", repr(value)), "object") if filled else NOTHING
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

    def open_choices(self, column: Column, value: Any, reading: Reading) -> dict[str | None, Reading]:
        """The readings of a scalar that has two and that nothing settles, by date order or decimal mark."""
        # Only a number or date that was written as text can have two, so the rest aren't read again.
        if type(value) is not str or reading.kind is TEXT:
            return {}
        reading = column.read(value)
        return reading.key if reading.kind is UNSETTLED and not self.conventions.settle(column, reading.key) else {}

    def is_empty(self, column: Column, value: Any) -> bool:
        return not (type(value) is str and value[:1] in column.filled) and self.read(column, value) is NOTHING

    def is_right(self, column: Column, expected: Any, actual: Any) -> bool:
        return not self.failure_mode(column, expected, actual, self.read(column, expected), self.read(column, actual))

    def failure_mode(self, column: Column, expected: Any, actual: Any, label: Reading, output: Reading) -> str | None:
        """None when the output is right. Takes the two values as given, and as read."""
        # A currency on one side only is ignored.
        if (
            label.key == output.key
            and not (label.unit and output.unit)
            and label.words == output.words
            and column.is_simple
            and label.kind is not LIST
        ):
            return None
        if label is NOTHING or output is NOTHING:
            return None if label is output else HALLUCINATION if label is NOTHING else MISSED_FIELD
        rule = column.rule
        if rule.function:
            right = _ask(column, expected, actual)
        elif rule.any_of and label.kind is LIST:
            right = any(self.same(column, accepted, output) for accepted in label.key)
            label = label.key[0]
        elif label.kind is LIST or output.kind is LIST:
            order = list_order(column, expected)
            right = self._same_list(column, items_of(label), items_of(output), order)
            if not right and label.kind is LIST and output.kind is LIST and label.key[0].kind is LIST:
                right = self._same_list(column, label.key, [output], order)
            elif not right and label.kind is LIST and type(actual) is str:
                # A separator may be part of the one item, and a table's cell "[1]" may have been meant as that text.
                right = self._same_list(column, label.key, [self.read_item(column, actual)], order)
                right = right or actual.strip() in (show(expected), encode(plain(expected)).decode())
        else:
            right = self.same(column, label, output)
        return None if right else _mode(label, output)

    def same(self, column: Column, label: Reading, output: Reading) -> bool:
        if label.kind is not output.kind or (label.unit and output.unit and label.unit != output.unit):
            return False
        if label.key == output.key and have_same_words(label.words, output.words):
            return True
        rule = column.rule
        if label.kind is LIST:
            return self._same_list(column, label.key, output.key, "ordered")
        if label.kind is NUMBER and (rule.tolerance or rule.relative_tolerance):
            wanted, given = magnitude(label), magnitude(output)
            allowed = max(rule.tolerance or 0, (rule.relative_tolerance or 0) * abs(wanted))
            return is_percent(label) == is_percent(output) and abs(wanted - given) <= allowed
        if label.kind is TEXT and rule.similarity:
            from rapidfuzz.distance import Levenshtein

            is_near = Levenshtein.normalized_similarity(label.key, output.key) >= rule.similarity - 1e-9
            return is_near and numbers_in(label.words or label.key) == numbers_in(output.words or output.key)
        return False

    def _same_list(self, column: Column, label: Iterable[Reading], output: Iterable[Reading], order: str) -> bool:
        wanted, given = arrange(label, order), arrange(output, order)
        if len(wanted) != len(given):
            return False
        if order == "ordered":
            return all(self.same(column, one, other) for one, other in zip(wanted, given, strict=True))
        return self._count_shared(column, wanted, given) == len(wanted)

    def shared_items(self, column: Column, label: Reading, output: Reading) -> tuple[int, int, int]:
        """How many of a list's items are right, labelled and predicted, in whatever order they come."""
        order = "set" if list_order(column, None) == "set" else "counted"
        wanted, given = (arrange(items_of(side), order) for side in (label, output))
        if given and LIST not in [item.kind for item in given] and {item.kind for item in wanted} == {LIST}:
            given = [output]  # A lone tuple.
        return self._count_shared(column, wanted, given), len(wanted), len(given)

    def _count_shared(self, column: Column, wanted: list[Reading], given: list[Reading]) -> int:
        if not wanted or not given or Counter(wanted) == Counter(given):
            return min(len(wanted), len(given))
        if not column.is_lenient and keys_decide(_leaves(wanted + given)):
            return (Counter(map(_deep_key, wanted)) & Counter(map(_deep_key, given))).total()
        return len(best_pairs([[self.same(column, one, other) for other in given] for one in wanted]))


def _leaves(items: Iterable[Reading]) -> list[Reading]:
    return [leaf for item in items for leaf in (_leaves(item.key) if item.kind is LIST else [item])]


def _deep_key(item: Reading) -> Any:
    return (LIST, *map(_deep_key, item.key)) if item.kind is LIST else item.key


def list_order(column: Column, label: Any) -> str:
    """Texts and tuples come in any order, and their repeats count. Numbers keep their order."""
    rule = column.rule
    if rule.order or rule.type == "string_list":
        return rule.order or "set"
    if type(label) is list and list in map(type, label):
        return "counted"
    has_texts = type(label) is not list or any(type(item) is str for item in label)
    return "counted" if has_texts and rule.type not in NUMERIC_TYPES else "ordered"


def items_of(reading: Reading) -> Iterable[Reading]:
    """A lone value is a list of one."""
    return reading.key if reading.kind is LIST else (reading,)


def keys_decide(readings: list[Reading]) -> bool:
    """Whether any two of these that have equal keys are the same."""
    if not (detailed := [reading for reading in readings if reading.unit or reading.words]):
        return True
    spellings = defaultdict(set)
    for reading in detailed:
        spellings[reading.key].add(reading.words)
    return len({reading.unit for reading in detailed} - {""}) < 2 and all(
        have_same_words(*pair) for words in spellings.values() for pair in combinations(words, 2)
    )


def arrange(items: Iterable[Reading], order: str) -> list[Reading]:
    if order == "ordered":
        return list(items)
    filled = [item for item in items if item.kind is not EMPTY]
    if order != "set":
        return filled
    alike = defaultdict(list)
    for item in dict.fromkeys(filled):
        alike[item.key, item.unit].append(item)
    return [item for group in alike.values() for item in (group[-1:] if keys_decide(group) else group)]


def is_percent(number: Reading) -> bool:
    return type(number.key) is tuple


def magnitude(number: Reading) -> Decimal:
    """A number's value, whether or not it is a percentage."""
    return as_decimal(number.key[1] if is_percent(number) else number.key)


def _ask(column: Column, expected: Any, actual: Any) -> bool:
    assert column.rule.function
    try:
        return bool(column.rule.function(expected, actual))
    except Exception as error:
        raise InputError(
            f"the function for {column.name} failed on {expected!r}, {actual!r}: {describe(error)}"
        ) from error


def _mode(label: Reading, output: Reading) -> str:
    if label.kind is output.kind:
        return WRONG_FORMAT if label.kind is NUMBER or label.kind is MOMENT else WRONG_VALUE
    return WRONG_FORMAT if is_year_of(label, output) or is_year_of(output, label) else WRONG_VALUE


def is_year_of(year: Reading, date: Reading) -> bool:
    if date.kind is not MOMENT or year.kind is not NUMBER or year.unit:
        return False
    return bool(year.key == getattr(getattr(date.key, "clock", date.key), "year", None))
