"""Read a value once into a canonical form. Two values are equal when their forms are."""

import re
from collections.abc import Callable, Hashable, Iterable
from decimal import Decimal
from functools import lru_cache
from typing import Any
from urllib.parse import urlsplit

from doceval.rules import Rule
from doceval.scoring.dates import ANY_ORDER, CLOCK_WORDS, read_moment
from doceval.scoring.numbers import PERCENT, denoise, read_amount, read_chinese
from doceval.scoring.text import fold, normalise

# (key, kind, currency). A plain tuple, because one is made for every value read.
Reading = tuple[Any, str, str]
Reader = Callable[[Any], Reading]

EMPTY, TEXT, NUMBER, MOMENT, BOOLEAN, LIST = "empty", "text", "number", "moment", "boolean", "list"
# Its key maps each date order or decimal mark that fits to a reading, and None to the default one.
UNSETTLED = "unsettled"

NOTHING: Reading = (None, EMPTY, "")
# Not Python's own, which equal 1 and 0.
YES: Reading = (("boolean", "yes"), BOOLEAN, "")
NO: Reading = (("boolean", "no"), BOOLEAN, "")

_BOOLEANS = {
    **dict.fromkeys(("true", "yes", "是", "是的"), YES),
    **dict.fromkeys(("false", "no", "否", "不是"), NO),
}
_DECLARED_BOOLEANS = {
    **_BOOLEANS,
    **dict.fromkeys(("1", "1.0", "y", "t", "ja", "oui", "sí", "si", "sim", "wahr", "vrai", "有", "对", "はい"), YES),
    **dict.fromkeys(("0", "0.0", "n", "f", "nein", "non", "não", "falsch", "faux", "无", "没有", "いいえ"), NO),
}
_LONGEST_NUMBER = 120
_has_digit = re.compile(r"\d").search
_QUANTITY = re.compile(r"(\d[\d.,]*) ([^\W\d]{1,4}[23]?)")
_PHONE = re.compile(r"(?:tel: ?)?(\(?\+?[\d ()./-]+?)(?:[,;]? ?(?:x|ext\.?|ext=|extension|#) ?(\d+))?")
_EMAIL = re.compile(r"(?:[^<>@]*<)?(?:mailto:)?([^\s<>@]+@[^\s<>@]+)>?")
_UNPADDED = re.compile(r"\b0(?=\d\b)")


def make_reader(rule: Rule, missing_values: Iterable[str]) -> Reader:
    """Return the function that reads a field's scalars. It remembers them, as values recur."""
    return _reader(rule.type, rule.fraction, rule.currency, frozenset(map(fold, missing_values)))


@lru_cache(maxsize=64)
def _reader(declared: str, fraction: bool, currency: str | None, missing: frozenset[str]) -> Reader:
    read_text = _TEXT_READERS.get(declared)

    def number(value: Decimal, unit: str) -> Reading:
        if declared == "percent" and not unit:
            sign, digits, exponent = value.as_tuple()
            value, unit = Decimal((sign, digits, int(exponent) + 2 * fraction)), PERCENT
        if unit == PERCENT:
            return (PERCENT, value), NUMBER, ""
        return value, NUMBER, _settle_currency(unit, currency) if currency else unit

    def infer(text: str) -> Reading:
        if len(text) > _LONGEST_NUMBER:
            return text, TEXT, ""
        if _has_digit(text):
            if (declared not in ("date", "datetime") or len(text) != 8) and (amount := read_amount(text, declared)):
                values, unit = amount
                point, comma = values.get("."), values.get(",")
                if point is None or comma is None or point == comma:
                    return number(values[","] if point is None else point, unit)
                as_point = number(point, unit)
                return {".": as_point, ",": number(comma, unit), None: as_point}, UNSETTLED, ""
        elif text in _BOOLEANS:
            return _BOOLEANS[text]
        elif text.isascii() and text not in CLOCK_WORDS:
            return text, TEXT, ""
        elif chinese := read_chinese(text):
            return number(*chinese)
        if moments := read_moment(CLOCK_WORDS.get(text, text), declared):
            return _moment(moments, text)
        return (quantity[1] + quantity[2] if (quantity := _QUANTITY.fullmatch(text)) else text), TEXT, ""

    @lru_cache(maxsize=1 << 16, typed=True)
    def read(value: Any) -> Reading:
        kind = type(value)
        if kind is str:
            text = fold(value)
            if not text or text in missing:
                return NOTHING
            return read_text(text, value) if read_text else infer(text)
        if value is None or value != value:
            return NOTHING
        if kind is bool and declared != "id":
            return YES if value else NO
        exact = Decimal(value) if kind is int else None
        text = str(value if exact is None else exact).lower()
        if text in missing:
            return NOTHING
        if read_text or declared in ("date", "datetime"):
            return read(text.removesuffix(".0") if kind is float else text)
        exact = denoise(text) if exact is None else exact
        return number(exact, "") if exact.is_finite() and abs(exact.adjusted()) < 2000 else (text, TEXT, "")

    return read


def _settle_currency(unit: str, declared: str) -> str:
    from doceval.scoring.locales import possible_currencies

    return declared if not unit or declared in possible_currencies(unit) else unit


def _moment(moments: dict[str, Hashable], text: str) -> Reading:
    if len(moments) == 1 or len(set(moments.values())) == 1:
        return next(iter(moments.values())), MOMENT, ""
    choices: dict[str | None, Reading] = {order: (value, MOMENT, "") for order, value in moments.items()}
    choices[None] = (("undated", _UNPADDED.sub("", text)), MOMENT, "")
    return choices, UNSETTLED, ""


def conventions_fitting(text: str, declared: str) -> set[str]:
    """The date orders or decimal marks under which a label can be read; none if it needs neither."""
    if len(text) > _LONGEST_NUMBER or declared in _TEXT_READERS:
        return set()
    text = fold(text)
    amount = read_amount(text, declared)
    return set(amount[0] if amount else read_moment(text, declared)) - {ANY_ORDER}


def _read_phone(text: str, _: str) -> Reading:
    if len(text) <= _LONGEST_NUMBER and (parts := _PHONE.fullmatch(text)) and _has_digit(parts[1]):
        # In "+44 (0)20 ..." the zero is dialled only at home.
        number = parts[1].replace("(0)", "") if "+" in parts[1] else parts[1]
        text = re.sub(r"[^\d+]", "", number) + (f"x{parts[2]}" if parts[2] else "")
    return text, TEXT, ""


def _read_email(text: str, _: str) -> Reading:
    return (parts[1] if len(text) < 400 and (parts := _EMAIL.fullmatch(text)) else text), TEXT, ""


def _read_url(_: str, original: str) -> Reading:
    """The scheme and host have no case; the rest does."""
    text = normalise(original)
    try:
        url = urlsplit(text if "//" in text else f"//{text}")
    except ValueError:
        return text, TEXT, ""
    user, at, host = url.netloc.rpartition("@")
    host = host.lower().removesuffix({"http": ":80", "https": ":443"}.get(url.scheme, ""))
    return url._replace(netloc=user + at + host, path=url.path or "/").geturl().removeprefix("//"), TEXT, ""


_TEXT_READERS: dict[str, Callable[[str, str], Reading]] = {
    "id": lambda text, _: (text, TEXT, ""),
    "boolean": lambda text, _: _DECLARED_BOOLEANS.get(text, (text, TEXT, "")),
    "phone": _read_phone,
    "email": _read_email,
    "url": _read_url,
}
