"""Recognise a mismatch that another fair reading would have made a match. It stays wrong until a rule settles it."""

import datetime as dt
import re
from itertools import product
from typing import Any

from msgspec import Struct

from doceval.core.patterns import regex
from doceval.scoring.columns import Column
from doceval.scoring.matching import Matcher, is_percent, magnitude
from doceval.values.dates import SPREADSHEET_EPOCH, Moment, read_moment
from doceval.values.locales import possible_currencies
from doceval.values.numbers import as_decimal, number_layout, read_amount
from doceval.values.readings import BOOLEAN, MOMENT, NOTHING, NUMBER, SCALARS, TEXT, YES, Reading
from doceval.values.text import shape_of


class Value(Struct):
    """A label or an output: as given, as read, and as folded text."""

    value: Any
    reading: Reading
    text: str


_PLACEHOLDERS = frozenset(
    (
        "na",
        "n.a.",
        "none",
        "null",
        "nil",
        "nan",
        "-",
        "--",
        "unknown",
        "not stated",
        "not available",
        "无",
        "未知",
        "未提及",
    )
)
_RELATIVE_DAYS = frozenset(("today", "tomorrow", "yesterday", "今天", "明天", "昨天"))
_LEGAL_FORMS = {"limited": "ltd", "incorporated": "inc", "corporation": "corp", "company": "co", "berhad": "bhd"}
_LEDGER_SIDE = regex(r"(.*\d) ?(?:cr|dr)\.?")
_NAMED_ZONE = regex(r".*\d:\d\d.* (?![ap]m)[a-z]{1,3}t")
_PHONE = regex(r"\+?[\d ().-]{7,20}")
_WEB_PREFIX = regex(r"^(?:https?://)?(?:www\.)?|/$")
_BUDDHIST_ERA = 543


def is_ambiguous(matcher: Matcher, column: Column, label: Value, output: Value) -> bool:
    if type(label.value) not in SCALARS or type(output.value) not in SCALARS or len(label.text + output.text) > 400:
        return False
    wanted = matcher.open_choices(column, label.value, label.reading)
    given = matcher.open_choices(column, output.value, output.reading)
    if wanted or given:
        pairs = product(wanted.values() or [label.reading], given.values() or [output.reading])
        if any(matcher.same(column, one, other) for one, other in pairs):
            return True
    return _could_mean(column, label, output) or _could_mean(column, output, label)


def _could_mean(column: Column, side: Value, other: Value) -> bool:
    """Whether `side`, read another way, is `other`."""
    reading, target = side.reading, other.reading
    if side.text in _PLACEHOLDERS:
        return target is NOTHING or (side.text == "-" and target.key == 0)
    if reading.kind is BOOLEAN:
        return bool(target.key == (reading is YES))
    if target.kind is NUMBER:
        return _could_be_number(column, reading, side.text, target)
    if target.kind is MOMENT:
        return _could_be_moment(reading.key, side.text, target.key)
    return reading.kind is TEXT and target.kind is TEXT and _is_shorter_form(side.text, other.text)


def _could_be_number(column: Column, reading: Reading, text: str, target: Reading) -> bool:
    if reading.kind is TEXT and not text.isdigit():
        ledger = _LEDGER_SIDE.fullmatch(text)
        spelled = ledger[1] if ledger else text
        layout = number_layout(shape_of(spelled), "money")
        amounts = map(as_decimal, read_amount(spelled, layout).values() if layout else ())
        return (abs(magnitude(target)) if ledger else magnitude(target)) in amounts
    if reading.kind is not NUMBER:
        return False
    if reading.key == target.key:
        return bool(possible_currencies(reading.unit) & possible_currencies(target.unit))
    if is_percent(reading) and not is_percent(target):
        return magnitude(target) in (magnitude(reading), magnitude(reading) / 100)
    return column.rule.type == "percent" and "%" not in text and magnitude(reading) * 100 == magnitude(target)


def _could_be_moment(key: Any, text: str, other: Any) -> bool:
    if text in _RELATIVE_DAYS:
        return True
    if isinstance(other, Moment):
        if isinstance(key, Moment):
            lacks_zone = key.clock.tzinfo is None and key.clock == other.clock.replace(tzinfo=None)
            lacks_half = re.fullmatch(r"\d:\d\d|1[01]:\d\d", text) and key.clock + dt.timedelta(hours=12) == other.clock
            return key.fraction == other.fraction and bool(lacks_zone or lacks_half)
        if isinstance(key, dt.date):
            return other.clock.replace(tzinfo=None) == dt.datetime.combine(key, dt.time())
        local = text.rpartition(" ")[0]
        return bool(_NAMED_ZONE.fullmatch(text)) and any(
            isinstance(clock, Moment) and abs(clock.clock - other.clock.replace(tzinfo=None)) <= dt.timedelta(hours=14)
            for clock in read_moment(local, shape_of(local), "datetime").values()
        )
    if not isinstance(other, dt.date):
        return False
    if isinstance(key, dt.date):
        years = key.year - other.year
        lacks_century = abs(years) == 100 and str(key.year) not in text
        return (key.month, key.day) == (other.month, other.day) and (lacks_century or years == _BUDDHIST_ERA)
    compact = [other.strftime(layout) for layout in ("%Y%m%d", "%d%m%Y", "%m%d%Y")]
    return text in (*compact, str((other - SPREADSHEET_EPOCH).days))


def _is_shorter_form(text: str, other: str) -> bool:
    if other.startswith("+") and _PHONE.fullmatch(other) and _PHONE.fullmatch(text):
        national = re.sub(r"\D", "", text).lstrip("0")
        return len(national) >= 7 and re.sub(r"\D", "", other).endswith(national)
    if "." in text and text != other and _WEB_PREFIX.sub("", text) == _WEB_PREFIX.sub("", other):
        return True
    name, _, form = other.rstrip(".").rpartition(" ")
    return form in _LEGAL_FORMS and text.rstrip(".") == f"{name} {_LEGAL_FORMS[form]}"
