"""Turn verdicts into results, naming the cause of each mismatch where one shows."""

import datetime as dt
import re
from decimal import Decimal
from typing import Any

from msgspec import Struct

from doceval.model import Outcome, Record
from doceval.scoring.ambiguity import Side, is_ambiguous
from doceval.scoring.columns import Columns
from doceval.scoring.dates import Moment, Month
from doceval.scoring.equality import HALLUCINATION, MISSED, Judge, magnitude
from doceval.scoring.sources import Source
from doceval.scoring.text import fold, show
from doceval.scoring.values import BOOLEAN, LIST, MOMENT, NOTHING, NUMBER, TEXT, Reading
from doceval.types import FieldResult


class Part(Struct):
    """The scored fields of one record: the document itself, or a row."""

    columns: Columns
    prefix: str
    label: Record
    output: Record
    failure_modes: dict[str, str]
    # Why the record had nothing to be compared with, if so.
    origin: str | None = None


MISSING_ROW, INVENTED_ROW, NO_ANSWER, UNLABELLED = "missing_row", "invented_row", "no_answer", "unlabelled"

_WITH_UNIT = re.compile(r"(\d[\d.,]*) ?(\D\S*)?")
_LONGEST_NEAR_MISS = 10_000


def explain(
    judge: Judge, parts: list[Part], source: Source | None = None
) -> tuple[list[FieldResult], list[tuple[str, int]]]:
    """Return each field's result, and its column with its `Outcome`."""
    results, outcomes = [], []
    for part in parts:
        columns, prefix, output, modes = part.columns, part.prefix, part.output, part.failure_modes
        for key, expected in part.label.items():
            column, actual = columns[key], output[key]
            wanted = expected.strip() if type(expected) is str else show(expected)
            is_same = expected == actual and type(expected) is type(actual)
            result = FieldResult(f"{prefix}{key}", wanted, wanted if is_same else show(actual), True)
            results.append(result)
            if key in modes:
                outcomes.append((column.name, _explain_mismatch(judge, part, key, result, source)))
            elif wanted[:1] in column.filled_starts or not judge.is_empty(column, expected):
                outcomes.append(column.right)
            else:
                outcomes.append((column.name, Outcome.RIGHT_EMPTY))
    return results, outcomes


def _explain_mismatch(judge: Judge, part: Part, key: str, result: FieldResult, source: Source | None) -> int:
    column, mode, origin = part.columns[key], part.failure_modes[key], part.origin
    result.match, result.failure_mode, result.cause = False, mode, origin
    # A missed value has no cause, unless the label is a placeholder, and those are short.
    if (origin is None or origin is UNLABELLED) and (result.actual or len(result.expected) < 16):
        result.cause = _cause(judge, part, key, result)
    if mode is MISSED:
        return Outcome.MISSED_EMPTY if origin and judge.is_empty(column, part.label[key]) else Outcome.MISSED
    if source:
        result.in_source = source.has(judge, column, part.output[key])
        if result.in_source is False and not result.cause:
            result.cause = "not_in_source"
    return Outcome.INVENTED if origin else Outcome.FILLED if mode is HALLUCINATION else Outcome.WRONG


def _is_another_fields(judge: Judge, part: Part, key: str, output: Reading, spelled: str) -> bool:
    """Whether the label has this value under another key of the same row, or of the document."""
    # Many fields hold 0, 1 or a boolean, so finding one elsewhere shows nothing.
    if output.kind is BOOLEAN or output.key in (0, 1):
        return False
    others = [(other, value) for other, value in part.label.items() if other != key]
    if output.kind is TEXT:
        # Texts need no reading, which is the slow part.
        return spelled in [fold(value) for _, value in others if type(value) is str]
    # Any ASCII spelling of a date has its year's last digits, and of a number, each of its significant ones.
    digits = set(f"{magnitude(output):f}".strip("-0.").replace(".", "")[:8] if output.kind is NUMBER else "")
    year = f"{output.key.year % 100:02}" if isinstance(output.key, dt.date) else ""
    for other, value in others:
        is_ruled_out = type(value) is str and value.isascii() and not (year in value and digits.issubset(value))
        if not is_ruled_out and judge.read(part.columns[other], value).key == output.key:
            return True
    return False


def _cause(judge: Judge, part: Part, key: str, result: FieldResult) -> str | None:
    column, expected, actual = part.columns[key], part.label[key], part.output[key]
    label, output = judge.read(column, expected), judge.read(column, actual)
    wanted, given = fold(result.expected), fold(result.actual)
    if is_ambiguous(judge, column, Side(expected, label, wanted), Side(actual, output, given)):
        return "ambiguous"
    if output is NOTHING:
        return None
    cause = None
    if label.kind is output.kind and label.kind in (NUMBER, MOMENT):
        cause = _number_cause(label, output) if label.kind is NUMBER else _date_cause(label.key, output.key)
    if not cause and _is_another_fields(judge, part, key, output, given):
        return "other_field"
    if cause or label is NOTHING:
        return cause
    if label.kind is LIST and output.kind is LIST:
        return "partial_value" if set(label.key) & set(output.key) and set(label.key) != set(output.key) else None
    return _text_cause(wanted, given, is_text=not (label.kind is output.kind and label.kind in (NUMBER, MOMENT)))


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
