"""Name the cause of a mismatch, where one shows. A cause explains a verdict, and never changes it."""

import datetime as dt
from collections import Counter
from collections.abc import Callable, Hashable
from decimal import Decimal
from functools import cache
from typing import Any

from doceval.core.rules import TEXT_TYPES
from doceval.core.units import Object
from doceval.core.verdict import Verdict
from doceval.scoring.ambiguity import Value, is_ambiguous
from doceval.scoring.columns import Column, Columns, is_table
from doceval.scoring.matching import Matcher, is_year_of, items_of, magnitude
from doceval.values.dates import Moment, Month
from doceval.values.quantities import differ_in_unit
from doceval.values.readings import BOOLEAN, LIST, MOMENT, NOTHING, NUMBER, TEXT, Reading
from doceval.values.text import fold
from doceval.values.wording import have_same_words, letters_of, without_punctuation

_LONGEST_NEAR_MISS = 10_000
_ROUND_DIGITS = 3
_DAYS = (dt.date, Month)


class Neighbours:
    """The values in one record of a label: the document itself, or a row. They are read when first asked about."""

    def __init__(self, matcher: Matcher, columns: Columns, label: Object) -> None:
        self._matcher, self._columns, self._label = matcher, columns, label
        self._texts: set[str] | None = None
        self._keys: set[Hashable] | None = None

    def hold(self, reading: Reading, text: str) -> bool:
        if reading.kind is TEXT:
            # A text equals only a text, so these need no reading as numbers or dates.
            if self._texts is None:
                self._texts = {fold(value) for value in self._label.values() if type(value) is str}
            return text in self._texts
        if self._keys is None:
            read, columns = self._matcher.read, self._columns
            self._keys = {read(columns[key], value).key for key, value in self._label.items() if not is_table(value)}
        return reading.key in self._keys


def cause_of(
    matcher: Matcher, column: Column, verdict: Verdict, label: Reading, output: Reading, neighbours: Neighbours | None
) -> str | None:
    # A missed value has no cause, unless the label is a placeholder, and those are texts.
    if output is NOTHING and label.kind is not TEXT:
        return None
    wanted, given = fold(verdict.expected), fold(verdict.actual)
    if is_ambiguous(matcher, column, Value(verdict.label, label, wanted), Value(verdict.output, output, given)):
        return "ambiguous"
    if output is NOTHING:
        return None
    is_alike = label.kind is output.kind and label.kind in (NUMBER, MOMENT)
    if is_alike:
        cause = _number_cause(label, output) if label.kind is NUMBER else _date_cause(label.key, output.key)
    elif label.kind is TEXT and output.kind is TEXT:
        cause = _spelling_cause(column, label, output)
    else:
        cause = "partial_value" if is_year_of(label, output) or is_year_of(output, label) else None
    if cause:
        return cause
    # Many fields hold 0, 1 or a boolean, so finding one elsewhere shows nothing.
    is_telling = output.kind is not BOOLEAN and output.key not in (0, 1)
    if is_telling and neighbours and label.key != output.key and wanted != given and neighbours.hold(output, given):
        return "other_field"
    if label is NOTHING:
        return None
    if label.kind is LIST or output.kind is LIST:
        return _list_cause(column, label, output)
    return _text_cause(wanted, given, is_text=not is_alike)


def _spelling_cause(column: Column, label: Reading, output: Reading) -> str | None:
    if label.unit and output.unit and label.unit != output.unit:
        return "currency_or_unit" if label.key.casefold() == output.key.casefold() else None
    if label.key != output.key and label.key.casefold() == output.key.casefold():
        return "letter_case"
    # The rule that ignores punctuation leaves addresses and phone numbers alone.
    if label.words or column.rule.function or (column.rule.type in TEXT_TYPES and column.rule.type != "id"):
        return None
    if letters_of(label.key) != letters_of(output.key) or without_punctuation(label.key) != without_punctuation(
        output.key
    ):
        return None
    return "punctuation" if have_same_words(label.key, output.key) else None


def _list_cause(column: Column, label: Reading, output: Reading) -> str | None:
    wanted, given = (Counter(item for item in items_of(side) if item is not NOTHING) for side in (label, output))
    extra, lacking = list((given - wanted).elements()), list((wanted - given).elements())
    if extra and len(extra) == len(lacking) and all(item.kind is TEXT for item in extra + lacking):
        extra, lacking = (sorted(items, key=lambda item: letters_of(item.key)) for items in (extra, lacking))
        causes = {_spelling_cause(column, *pair) for pair in zip(lacking, extra, strict=True)}
        if len(causes) == 1 and None not in causes:
            return causes.pop()
    return "partial_value" if wanted & given and wanted != given else None


def _number_cause(label: Reading, output: Reading) -> str | None:
    wanted, given = magnitude(label), magnitude(output)
    if wanted == given:
        return "currency_or_unit"
    if wanted == -given:
        return "sign"
    left, right = wanted.normalize().as_tuple(), given.normalize().as_tuple()
    if left[2] == right[2]:
        return None
    if left[:2] == right[:2]:
        return "power_of_ten"
    # Rounded to the coarser side's last digit, and by little: 100 is no rounding of 149.
    step = Decimal(1).scaleb(max(int(left[2]), int(right[2])))
    error = abs(wanted - given)
    # An account number that happens to end in 0 is not a round number.
    is_round = min(int(left[2]), int(right[2])) < 0 or min(len(left[1]), len(right[1])) <= _ROUND_DIGITS
    return "rounding" if is_round and error < step and error * 20 <= abs(wanted) else None


def _date_cause(wanted: Any, given: Any) -> str | None:
    days = [value.clock if isinstance(value, Moment) else value for value in (wanted, given)]
    if not (isinstance(days[0], _DAYS) and isinstance(days[1], _DAYS)) or days[0].year != days[1].year:
        return None
    one, other = ((day.month, getattr(day, "day", None)) for day in days)
    if one != other and one == other[::-1]:
        return "day_month_swapped"
    is_coarser = type(wanted) is not type(given) and (one == other or (one[0] == other[0] and None in one + other))
    return "partial_value" if is_coarser else None


def _text_cause(wanted: str, given: str, is_text: bool) -> str | None:
    if is_text and differ_in_unit(wanted, given):
        return "currency_or_unit"
    shorter, longer = (wanted, given) if len(wanted) <= len(given) else (given, wanted)
    if is_text and len(shorter) > 1 and len(longer) - len(shorter) > 1 and shorter in longer:
        return "partial_value"
    allowed = max(1, len(longer) // 5) if is_text else 1
    if not 3 <= len(longer) <= _LONGEST_NEAR_MISS:
        return None
    return "near_miss" if _edit_distance()(wanted, given, score_cutoff=allowed) <= allowed else None


@cache
def _edit_distance() -> Callable[..., int]:
    from rapidfuzz.distance import OSA

    return OSA.distance
