"""Read a value once into a canonical form. Two values are equal when their forms are."""

import datetime as dt
import re
from collections.abc import Callable, Hashable
from decimal import Decimal
from functools import lru_cache
from typing import Any
from urllib.parse import quote, unquote_to_bytes, urlsplit

from msgspec import Struct

from doceval.core.patterns import regex
from doceval.core.rules import TEXT_TYPES, Rule, Schema
from doceval.values.dates import ANY_ORDER, CLOCK_WORDS, read_moment
from doceval.values.locales import GROUPED_BY_DOTS, possible_currencies
from doceval.values.numbers import (
    PERCENT,
    Number,
    as_decimal,
    exact_number,
    number_layout,
    read_amount,
)
from doceval.values.numerals import plainer_spelling, read_chinese
from doceval.values.quantities import cased_units, read_duration
from doceval.values.text import fold, normalise, shape_of
from doceval.values.wording import tidy, without_punctuation, word_replacer


class Reading(Struct, frozen=True, gc=False):
    # No two kinds have keys that are equal.
    key: Any
    kind: str
    # A number's currency, or a text's units where their case matters. It counts only if both sides have one.
    unit: str = ""
    # Where the key has lost its punctuation and spaces: the text that still has them.
    words: str = ""


Reader = Callable[[Any], Reading]

SCALARS = frozenset({str, int, float, bool, type(None), Decimal})

EMPTY, TEXT, NUMBER, MOMENT, BOOLEAN, LIST = "empty", "text", "number", "moment", "boolean", "list"
# Its key maps each date order or decimal mark that fits to a reading, and None to the default one.
UNSETTLED = "unsettled"

NOTHING = Reading(None, EMPTY)
# For lists and objects, which are read an item at a time.
UNREAD = Reading({}, UNSETTLED)
# Not Python's own, which equal 1 and 0.
YES = Reading(("boolean", "yes"), BOOLEAN)
NO = Reading(("boolean", "no"), BOOLEAN)

_BOOLEANS = {
    **dict.fromkeys(("true", "yes", "是", "是的"), YES),
    **dict.fromkeys(("false", "no", "否", "不是"), NO),
}
_DECLARED_BOOLEANS = {
    **_BOOLEANS,
    **dict.fromkeys(("1", "1.0", "y", "t", "ja", "oui", "sí", "si", "sim", "wahr", "vrai", "有", "对", "はい"), YES),
    **dict.fromkeys(("0", "0.0", "n", "f", "nein", "non", "não", "falsch", "faux", "无", "没有", "いいえ"), NO),
}
# The only texts of plain letters that are more than text.
_VALUE_WORDS = frozenset((*_BOOLEANS, *CLOCK_WORDS))
_LONGEST_NUMBER = 120
_LONGEST_DATE = 40
_LONGEST_REMEMBERED = 200
_TEXTS_REMEMBERED = 16_384
_ONE = ord("1")
_has_digit = re.compile(r"\d").search
_QUANTITY = regex(r"(\d[\d.,]*) ([^\W\d]{1,4}[23]?)")
_PHONE = regex(r"(?:tel: ?)?(\(?\+?[\d ()./-]+?)(?:[,;]? ?(?:x|ext\.?|ext=|extension|#) ?(\d+))?")
_EMAIL = regex(r"(?:[^<>@]*<)?(?:mailto:)?([^\s<>@]+@[^\s<>@]+)>?")
_URL_ESCAPE = regex(r"%[0-9a-fA-F]{2}")
_NUMBER_SIGN = regex(r"^\s*(?:[#＃№]|n[or]\.|n\.?[°º]\.?)[\s:]*(?=\w)", re.IGNORECASE)
# A day and month, or a heading's number.
_DOTTED_PAIR = regex(r"\d\d?\.(?:0?\d|1[012])\.")
_UNPADDED = regex(r"\b0(?=\d\b)")


def make_reader(rule: Rule, schema: Schema, remembers: bool = False) -> Reader:
    """Return the function that reads a field's scalars. One that `remembers` reads a recent text only once."""
    # A group that holds an empty value says what is empty, not which words to drop.
    groups = [group for group in rule.equivalents if all(type(word) in (str, int) for word in group)]
    return _reader(
        rule.type,
        rule.fraction,
        rule.currency,
        schema.missing_values,
        schema.case_sensitive if rule.case_sensitive is None else rule.case_sensitive,
        schema.ignore_punctuation if rule.ignore_punctuation is None else rule.ignore_punctuation,
        tuple(tuple(map(str, group)) for group in groups),
        remembers,
    )


def _text_reader(
    case_sensitive: bool, ignore_punctuation: bool, groups: list[tuple[str, ...]]
) -> Callable[[str, str], Reading]:
    """Return the function that reads a text, given its tidy folded form and its original."""
    spell = normalise if case_sensitive else fold
    replace = groups and word_replacer(([tidy(spell(word)) for word in group] for group in groups), ignore_punctuation)

    def read(text: str, original: str) -> Reading:
        if case_sensitive:
            text = tidy(normalise(original))
        if replace:
            text = tidy(normalise(replace(text)))
        units = ""
        if _has_digit(text):
            units = cased_units(original if original.isascii() else normalise(original))
            if quantity := _QUANTITY.fullmatch(text):
                text = quantity[1] + quantity[2]
        return (
            Reading(without_punctuation(text), TEXT, units, text) if ignore_punctuation else Reading(text, TEXT, units)
        )

    return read


@lru_cache(maxsize=64)
def _reader(
    declared: str,
    fraction: bool,
    currency: str | None,
    missing_values: tuple[str, ...],
    case_sensitive: bool,
    ignore_punctuation: bool,
    equivalents: tuple[tuple[str, ...], ...],
    remembers: bool,
) -> Reader:
    missing = frozenset(map(fold, missing_values))
    groups = [group for group in equivalents if {"", *missing}.isdisjoint(map(fold, group))]
    as_text = _text_reader(case_sensitive, ignore_punctuation, groups)

    def read_id(_: str, original: str) -> Reading:
        bare = _NUMBER_SIGN.sub("", original)
        return as_text(tidy(fold(bare)), bare)

    read_text = read_id if declared == "id" else _TEXT_READERS.get(declared)
    if declared == "email" and case_sensitive:
        read_text = _read_cased_email
    is_moment = declared in ("date", "datetime")
    takes_numbers = not (is_moment or read_text or currency or declared == "percent" or any(map(_has_digit, missing)))

    def number(value: Number, unit: str) -> Reading:
        if declared == "percent" and not unit:
            value, unit = exact_number(f"{as_decimal(value):f}e{2 * fraction}"), PERCENT
        if unit == PERCENT:
            return Reading((PERCENT, value), NUMBER)
        if currency and (not unit or currency in possible_currencies(unit)):
            unit = currency
        return Reading(value, NUMBER, unit)

    def infer(text: str) -> Reading | None:
        """None for a text that is only text."""
        shape = shape_of(text)
        if shape == b"1111-11-11" and text >= "1000":
            try:  # Much quicker than `suppress`.
                return Reading(dt.date.fromisoformat(text), MOMENT)
            except ValueError:
                pass
        if _ONE in shape:
            is_bare_date = is_moment and shape in (b"11111", b"11111111")
            layout = None if is_bare_date else number_layout(shape, declared)
            if layout and (values := read_amount(text, layout)):
                point, comma = values.get("."), values.get(",")
                if point is None or comma is None or point == comma:
                    return number(values[","] if point is None else point, layout.unit)
                as_point, as_comma = number(point, layout.unit), number(comma, layout.unit)
                is_grouped = (
                    as_point.unit in GROUPED_BY_DOTS
                    and abs(float(comma)) > abs(float(point))
                    and not layout.spellings[0][2]
                )
                return Reading({".": as_point, ",": as_comma, None: as_comma if is_grouped else as_point}, UNSETTLED)
            if ("^" in text or not text.isascii()) and (plainer := plainer_spelling(text)):
                return infer(plainer)
        elif text in _BOOLEANS:
            return _BOOLEANS[text]
        elif text in CLOCK_WORDS:
            return infer(CLOCK_WORDS[text])
        elif text.isascii():
            return None
        elif chinese := read_chinese(text):
            return number(*chinese)
        if moments := read_moment(text, shape, declared):
            return Reading(moments.popitem()[1], MOMENT) if len(moments) == 1 else _moment(moments, text)
        duration = (shape[0] == _ONE or text[0] == "p") and read_duration(text)
        return Reading(duration, TEXT) if duration else None

    def read_untidy(text: str, original: str) -> Reading:
        """A text that may yet be a date, say, once its full stop or stray spaces have gone."""
        tidied = tidy(text.rstrip(",;:!? ") or text if ignore_punctuation else text)
        if tidied != text and len(tidied) <= _LONGEST_DATE and not _DOTTED_PAIR.fullmatch(text):
            if tidied in missing:
                return NOTHING
            if reading := infer(tidied):
                return reading
        return as_text(tidied, original)

    def read_string(value: str) -> Reading:
        text = fold(value)
        if not text or text in missing:
            return NOTHING
        if read_text:
            return read_text(text, value)
        if text.isascii() and text.replace(" ", "").isalpha() and text not in _VALUE_WORDS:
            return as_text(text, value)
        return (len(text) <= _LONGEST_NUMBER and infer(text)) or read_untidy(text, value)

    recall = lru_cache(_TEXTS_REMEMBERED)(read_string)

    def read(value: Any) -> Reading:
        kind = type(value)
        if kind is str:
            return recall(value) if remembers and len(value) <= _LONGEST_REMEMBERED else read_string(value)
        # A float of up to four decimals has no noise to take off.
        if takes_numbers and (
            kind is int or (kind is float and -1e11 < value < 1e11 and round(value * 1e4) / 1e4 == value)
        ):
            return Reading(value, NUMBER)
        if kind not in SCALARS:
            return UNREAD
        if value is None or value != value:
            return NOTHING
        if kind is bool and declared != "id":
            return YES if value else NO
        text = str(Decimal(value) if kind is int else value).lower()
        if text in missing or read_text or is_moment:
            return read(text.removesuffix(".0") if kind is float and text not in missing else text)
        is_in_range = Decimal(text).is_finite() and abs(Decimal(text).adjusted()) < 2000
        return number(exact_number(text), "") if is_in_range else Reading(text, TEXT)

    read.equivalents = groups  # type: ignore[attr-defined]
    return read


def equivalents_of(read: Reader) -> list[tuple[str, ...]]:
    """The groups of words that a reader takes for each other."""
    return getattr(read, "equivalents", [])


def _moment(moments: dict[str, Hashable], text: str) -> Reading:
    if len(set(moments.values())) == 1:
        return Reading(next(iter(moments.values())), MOMENT)
    choices: dict[str | None, Reading] = {order: Reading(value, MOMENT) for order, value in moments.items()}
    choices[None] = Reading(("undated", _UNPADDED.sub("", text)), MOMENT)
    return Reading(choices, UNSETTLED)


def conventions_fitting(text: str, declared: str) -> set[str]:
    """The date orders or decimal marks under which a label can be read; none if it needs neither."""
    if len(text) > _LONGEST_NUMBER or declared in TEXT_TYPES:
        return set()
    text = fold(text)
    layout = number_layout(shape := shape_of(text), declared)
    return set((layout and read_amount(text, layout)) or read_moment(text, shape, declared)) - {ANY_ORDER}


def _read_phone(text: str, _: str) -> Reading:
    if len(text) <= _LONGEST_NUMBER and (parts := _PHONE.fullmatch(text)) and _has_digit(parts[1]):
        # In "+44 (0)20 ..." the zero is dialled only at home.
        number = parts[1].replace("(0)", "") if "+" in parts[1] else parts[1]
        text = re.sub(r"[^\d+]", "", number) + (f"x{parts[2]}" if parts[2] else "")
    return Reading(text, TEXT)


def _read_email(text: str, _: str) -> Reading:
    return Reading(parts[1] if len(text) < 400 and (parts := _EMAIL.fullmatch(text)) else text, TEXT)


def _read_cased_email(_: str, original: str) -> Reading:
    return _read_email(normalise(original), original)


def _read_url(_: str, original: str) -> Reading:
    """The scheme and host have no case; the rest does."""
    text = _URL_ESCAPE.sub(_plain_escape, normalise(original))
    try:
        url = urlsplit(text if "//" in text else f"//{text}")
    except ValueError:
        return Reading(text, TEXT)
    user, at, host = url.netloc.rpartition("@")
    host = host.lower().removesuffix({"http": ":80", "https": ":443"}.get(url.scheme, ""))
    return Reading(url._replace(netloc=user + at + host, path=url.path or "/").geturl().removeprefix("//"), TEXT)


def _plain_escape(escape: re.Match[str]) -> str:
    """%7E is just ~, while %2F differs from a slash."""
    return quote(unquote_to_bytes(escape[0]), safe="")


_TEXT_READERS: dict[str, Callable[[str, str], Reading]] = {
    "boolean": lambda text, _: _DECLARED_BOOLEANS.get(tidy(text), Reading(text, TEXT)),
    "phone": _read_phone,
    "email": _read_email,
    "url": _read_url,
}
