"""Turn verdicts into results, naming the cause of each mismatch where one shows."""

import datetime as dt
import json
import re
from collections.abc import Hashable
from decimal import Decimal
from typing import Any

from doceval.model import Outcome
from doceval.scoring.ambiguity import is_ambiguous
from doceval.scoring.columns import Column
from doceval.scoring.dates import Moment, Month
from doceval.scoring.equality import HALLUCINATION, MISSED, Judge, magnitude
from doceval.scoring.sources import Source
from doceval.scoring.text import fold
from doceval.scoring.values import BOOLEAN, LIST, MOMENT, NOTHING, NUMBER, Reading
from doceval.types import FieldResult

# (field, column, expected, actual, failure mode, origin). The origin says why a cell had nothing to compare with.
Cell = tuple[str, Column, Any, Any, str | None, str | None]
MISSING_ROW, INVENTED_ROW, NO_ANSWER, UNLABELLED = "missing_row", "invented_row", "no_answer", "unlabelled"

_WITH_UNIT = re.compile(r"(\d[\d.,]*) ?(\D\S*)?")
_LONGEST_NEAR_MISS = 10_000


def show(value: Any) -> str:
    kind = type(value)
    if kind is str:
        return value.strip()  # type: ignore[no-any-return]
    if kind is list or kind is dict:
        return json.dumps(value, ensure_ascii=False, default=str)
    return "" if value is None or value != value else str(Decimal(value) if kind is int else value)


def explain(
    judge: Judge, cells: list[Cell], source: Source | None = None
) -> tuple[list[FieldResult], list[tuple[str, int]]]:
    """Return each cell's result, and its column with its `Outcome`."""
    results, outcomes = [], []
    siblings = _Siblings(judge, cells)
    for field, column, expected, actual, mode, origin in cells:
        shown = show(expected)
        if mode is None:
            results.append(FieldResult(field, shown, shown if actual is expected else show(actual), True))
            outcomes.append((column.name, Outcome.RIGHT_EMPTY if judge.is_empty(column, expected) else Outcome.RIGHT))
            continue
        cause, in_source = origin, None
        if origin is None or origin is UNLABELLED:
            cause = _cause(judge, column, field, expected, actual, siblings)
        if mode is MISSED:
            outcome = Outcome.MISSED_EMPTY if origin and judge.is_empty(column, expected) else Outcome.MISSED
        else:
            outcome = Outcome.INVENTED if origin else Outcome.FILLED if mode is HALLUCINATION else Outcome.WRONG
            in_source = source.has(judge, column, actual) if source else None
            cause = cause or ("not_in_source" if in_source is False else None)
        results.append(FieldResult(field, shown, show(actual), False, mode, cause, in_source))
        outcomes.append((column.name, outcome))
    return results, outcomes


class _Siblings:
    """The label's other values in the same row, or at the top of the document."""

    def __init__(self, judge: Judge, cells: list[Cell]) -> None:
        self._judge, self._cells = judge, cells
        self._rows: dict[str, list[Cell]] = {}

    def hold(self, field: str, key: Hashable) -> bool:
        if not self._rows:
            for cell in self._cells:
                self._rows.setdefault(cell[0].rpartition("]")[0], []).append(cell)
        read = self._judge.read
        return any(
            read(cell[1], cell[2])[0] == key and cell[0] != field for cell in self._rows[field.rpartition("]")[0]]
        )


def _cause(judge: Judge, column: Column, field: str, expected: Any, actual: Any, siblings: _Siblings) -> str | None:
    label, output = judge.read(column, expected), judge.read(column, actual)
    wanted, given = fold(show(expected)), fold(show(actual))
    if is_ambiguous(judge, column, (expected, label, wanted), (actual, output, given)):
        return "ambiguous"
    if output is NOTHING:
        return None
    cause = None
    if label[1] is output[1] and label[1] in (NUMBER, MOMENT):
        cause = _number_cause(label, output) if label[1] is NUMBER else _date_cause(label[0], output[0])
    # Many fields hold 0, 1 or a boolean, so finding one elsewhere shows nothing.
    if not cause and output[1] is not BOOLEAN and output[0] not in (0, 1) and siblings.hold(field, output[0]):
        return "other_field"
    if cause or label is NOTHING:
        return cause
    if label[1] is LIST and output[1] is LIST:
        return "partial_value" if set(label[0]) & set(output[0]) and set(label[0]) != set(output[0]) else None
    return _text_cause(wanted, given, is_text=not (label[1] is output[1] and label[1] in (NUMBER, MOMENT)))


def _number_cause(label: Reading, output: Reading) -> str | None:
    wanted, given = magnitude(label), magnitude(output)
    if wanted == given:
        return "currency_or_unit"
    if wanted == -given:
        return "sign"
    left, right = wanted.normalize().as_tuple(), given.normalize().as_tuple()
    if left[:2] == right[:2] and left[2] != right[2]:
        return "power_of_ten"
    # Rounded to the coarser side's last digit, and by little: 100 is no rounding of 149.
    step = Decimal(1).scaleb(max(int(left[2]), int(right[2])))
    error = abs(wanted - given)
    return "rounding" if left[2] != right[2] and error < step and error * 20 <= abs(wanted) else None


def _date_cause(wanted: Any, given: Any) -> str | None:
    days = [value.clock if isinstance(value, Moment) else value for value in (wanted, given)]
    if not all(isinstance(day, dt.date | Month) for day in days) or days[0].year != days[1].year:
        return None
    one, other = ((day.month, getattr(day, "day", None)) for day in days)
    if one != other and one == other[::-1]:
        return "day_month_swapped"
    is_coarser = type(wanted) is not type(given) and (one == other or (one[0] == other[0] and None in one + other))
    return "partial_value" if is_coarser else None


def _text_cause(wanted: str, given: str, is_text: bool) -> str | None:
    from rapidfuzz.distance import OSA

    if is_text:
        quantities = _WITH_UNIT.fullmatch(wanted), _WITH_UNIT.fullmatch(given)
        if quantities[0] and quantities[1] and quantities[0][1] == quantities[1][1]:
            return "currency_or_unit"
    shorter, longer = sorted((wanted, given), key=len)
    if is_text and len(shorter) > 1 and len(longer) - len(shorter) > 1 and shorter in longer:
        return "partial_value"
    allowed = max(1, len(longer) // 5) if is_text else 1
    is_near = 3 <= len(longer) <= _LONGEST_NEAR_MISS and OSA.distance(wanted, given, score_cutoff=allowed) <= allowed
    return "near_miss" if is_near else None
