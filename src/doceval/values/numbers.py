"""Read a whole string as an exact number, or not at all."""

import re
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from doceval.core.patterns import regex
from doceval.values.locales import currency_named

# A number of up to 15 digits is kept as the float that stands for it alone, which is quicker and as exact.
Number = int | float | Decimal

PERCENT = "%"
NUMERIC_TYPES = ("number", "money", "percent")
_AMOUNT = regex(r"(\D*?)(\d(?:[\d.,' ]*\d)?|(?<![^\W\d])[.,]\d+)(e[-+]?\d{1,3})?(\D*)")
_SPELLINGS = {
    mark: re.compile(
        rf"(?:\d*|[1-9]\d{{0,2}}([{group}' ])\d{{3}}(?:\1\d{{3}})*|[1-9]\d?(?:{group}\d\d)+{group}\d{{3}})"
        rf"(?:{re.escape(mark)}\d+)?"
    ).fullmatch
    for mark, group in ((".", ","), (",", r"\."))
}
_SCALES = {
    "hundred": 2, "thousand": 3, "million": 6, "millions": 6, "millionen": 6, "millones": 6, "mio": 6, "mln": 6,
    "billion": 9, "bn": 9, "mrd": 9, "milliard": 9, "milliards": 9, "milliarden": 9, "trillion": 12,
    "lakh": 5, "lakhs": 5, "crore": 7, "crores": 7,
    "百": 2, "千": 3, "万": 4, "萬": 4, "만": 4, "十万": 5, "百万": 6, "千万": 7,
    "亿": 8, "億": 8, "억": 8, "十亿": 9, "百亿": 10, "千亿": 11, "万亿": 12,
}  # fmt: skip
# "5m" may be metres, so a letter is a scale only beside a currency.
_MONEY_SCALES = {"k": 3, "m": 6, "mn": 6, "mm": 6, "b": 9}
SCALE_WORDS = "|".join(
    word + r"\b\.?" if word.isascii() else word for word in sorted(_SCALES | _MONEY_SCALES, key=len, reverse=True)
)
_BEFORE = regex(r"([-+]?) ?(.*?) ?([-+]?) ?")
_AFTER = regex(rf"([.,]--?)?(-?) ?({SCALE_WORDS})? ?(.*?)整? ?(-?)")
_PERCENT_WORDS = ("%", "percent", "per cent", "pct")
# "Rs. 1,450/-" says that no paise follow.
_WHOLE_AMOUNT = regex(r"^ ?/ ?[-=](?: ?only)?")
_HAS_RUN = re.compile(r"\.\d*(?:0000|9999)").search
_FLOAT_NOISE = regex(r"\.(\d*?)(?:0{4,}|9{4,})\d{1,3}$")


class NumberLayout(NamedTuple):
    """Where the number is in a text of one shape, and what the text around it says."""

    digits: slice
    exponent: slice | None
    sign: str
    unit: str
    may_be_code: bool
    # For each decimal mark that fits: the mark, the separator of groups, and the power of ten.
    spellings: tuple[tuple[str, str, int], ...]


@lru_cache(maxsize=4096)
def number_layout(shape: bytes, declared: str) -> NumberLayout | None:
    parts = _AMOUNT.fullmatch(shape.decode())
    if not parts:
        return None
    before, digits, exponent, after = parts.groups("")
    after, is_amount = _WHOLE_AMOUNT.subn("", after)
    # In "1.200,-" the dash stands for the decimals, which shows the mark.
    allowed = after[0] if after[:2] in (".-", ",-") else ".,"
    marks = [mark for mark in allowed if _SPELLINGS[mark](digits)]
    may_be_code = declared not in NUMERIC_TYPES and not is_amount
    # 1E5 and SAR1234, but not 1.5e3 and RM9.00.
    is_part_number = digits.isdigit() and (exponent[1:2].isdigit() or bool(re.fullmatch("[a-z]+", before)))
    is_phone = before == "+" and len(digits) >= 10 and len(marks) == 2
    if not marks or (may_be_code and (is_part_number or is_phone)):
        return None
    after = "" if after == "." and digits.isdigit() else after
    if not (affixes := _read_affixes(before, after, declared == "money")):
        return None
    sign, scale, unit = affixes
    # Where the comma is the decimal mark, a billion is a million million.
    long_scale = 3 if "billion" in after and not unit and (len(digits) == 1 or "," in digits) else 0
    spellings = tuple(
        (mark, next((char for char in digits if char not in f"1{mark}"), ""), scale + long_scale * (mark == ","))
        for mark in marks
    )
    return NumberLayout(
        slice(*parts.span(2)),
        slice(parts.start(3) + 1, parts.end(3)) if exponent else None,
        sign,
        unit,
        may_be_code,
        spellings,
    )


def read_amount(text: str, layout: NumberLayout) -> dict[str, Number]:
    """The value of folded text under each decimal mark that fits it."""
    where, exponent, sign, _, may_be_code, spellings = layout
    digits = text[where]
    is_padded = digits[0] == "0"
    if is_padded and may_be_code and digits[1:2].isdigit():
        return {}
    values = {}
    for mark, separator, scale in spellings:
        if separator and is_padded:
            continue
        bare = sign + digits.replace(separator, "").replace(",", ".")
        if scale or exponent:
            values[mark] = exact_number(f"{bare}e{scale + int(text[exponent] if exponent else 0)}")
        else:
            values[mark] = float(bare) if len(bare) <= 15 else exact_number(bare)
    return values


def exact_number(text: str) -> Number:
    """Read a plain decimal, less the noise of binary arithmetic: 0.30000000000000004 is 0.3."""
    nearest, exact = float(text), Decimal(text)
    if not abs(nearest) < 1e15:
        return exact
    if Decimal(shortest := repr(nearest)) != exact:
        # Many programs print more digits than a float needs: 12.7 as 12.699999999999999.
        is_printed_float = _HAS_RUN(text) and Decimal(f"{nearest:.{len(exact.as_tuple().digits)}g}") == exact
        if not is_printed_float:
            return exact
    noise = len(shortest.replace(".", "").lstrip("-0")) >= 16 and _FLOAT_NOISE.search(shortest)
    return round(nearest, len(noise[1]) + 3) if noise else nearest


def as_decimal(number: Number) -> Decimal:
    return Decimal(repr(number) if type(number) is float else number)


def _read_affixes(before: str, after: str, is_money: bool) -> tuple[str, int, str] | None:
    """The sign, power of ten and unit that the text around the digits gives, if that is all it says."""
    if before[-1:] == "-" and before[-2:-1].isalpha():
        return None
    signs = ""
    if before.count("(") == 1 and after.count(")") == 1 and "(" in (before[0], before[-1]):
        before, after, signs = before.replace("(", ""), after.replace(")", ""), "-"
    leading, trailing = _BEFORE.fullmatch(before), _AFTER.fullmatch(after)
    if not leading or not trailing:
        return None
    signs += leading[1] + leading[3] + trailing[2] + trailing[5]
    words = [word for word in (leading[2], trailing[4]) if word]
    units = {PERCENT if word in _PERCENT_WORDS else currency_named(word, is_money) for word in words}
    if len(units) == 2:
        # In "$5 USD" and "人民币5元" the name says which currency the sign means.
        units -= {"$", "¥"} if PERCENT not in units else set()
        if len(units) != 1:
            return None
    unit = units.pop() if units else ""
    scale = (trailing[3] or "").rstrip(".")
    if unit is None or len(signs) > 1 or (scale in _MONEY_SCALES and not (unit or is_money)):
        return None
    return signs.strip("+"), _SCALES.get(scale) or _MONEY_SCALES.get(scale, 0), unit
