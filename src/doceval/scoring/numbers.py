"""Read a whole string as an exact number, or not at all."""

import re
from decimal import Decimal
from functools import lru_cache

from doceval.scoring.locales import currency_named

PERCENT = "%"
DIGITS = r"\d(?:[\d.,' ]*\d)?|(?<![^\W\d])\.\d+"
_AMOUNT = re.compile(rf"(\D*?)({DIGITS})(e[-+]?\d{{1,3}})?(\D*)")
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
MONEY_SCALES = {"k": 3, "m": 6, "mn": 6, "mm": 6, "b": 9}
_SCALE_WORDS = "|".join(
    word + r"\b\.?" if word.isascii() else word for word in sorted(_SCALES | MONEY_SCALES, key=len, reverse=True)
)
_BEFORE = re.compile(r"([-+]?) ?(.*?) ?([-+]?) ?")
_AFTER = re.compile(rf"([.,]--?)?(-?) ?({_SCALE_WORDS})? ?(.*?)整? ?(-?)")
_PERCENT_WORDS = ("%", "percent", "per cent", "pct")
_FLOAT_NOISE = re.compile(r"\.(\d*?(?:0{4,}|9{4,}))\d{1,3}$")
_CHINESE = re.compile(
    r"(人民币)?(?![〇零壹贰叁肆伍陆柒捌玖拾]$)([负点零〇一二两三四五六七八九十百千万亿壹贰叁肆伍陆柒捌玖拾佰仟貳參陸萬億]+)([元圆].*)?"
)
_CENTS = re.compile(r"(?:[元圆]零?(?:(.)角)?(?:(.)分)?[整正]?)?")


def read_amount(text: str, declared: str) -> tuple[dict[str, Decimal], str] | None:
    """Read folded text. Returns its value under each decimal mark that fits it, and its currency or `%`."""
    parts = _AMOUNT.fullmatch(text)
    if not parts:
        return None
    before, digits, exponent, after = parts.groups("")
    affixes = _read_affixes(before, after, declared == "money")
    if not affixes or (declared not in ("number", "money", "percent") and _is_code(before, digits, exponent)):
        return None
    sign, scale, unit = affixes
    if exponent:
        scale += int(exponent[1:])
    bare = digits.replace(" ", "").replace("'", "")
    values = {}
    if _SPELLINGS["."](digits):
        values["."] = _exact(sign + bare.replace(",", ""), scale)
    if _SPELLINGS[","](digits):
        # Where the comma is the decimal mark, a billion is a million million.
        long_scale = 3 if "billion" in after and not unit and (digits == "1" or "," in digits) else 0
        values[","] = _exact(sign + bare.replace(".", "").replace(",", "."), scale + long_scale)
    return (values, unit) if values else None


def _is_code(before: str, digits: str, exponent: str) -> bool:
    if digits[0] == "0" and digits[1:2].isdigit():
        return True
    if exponent:
        return digits.isdigit() and exponent[1].isdigit()
    # A phone number.
    return before == "+" and len(digits) >= 10 and "." not in digits and "," not in digits


def _exact(text: str, scale: int) -> Decimal:
    # Multiplying would round to the context's precision.
    return Decimal(f"{text}e{scale}") if scale else denoise(text)


def denoise(text: str) -> Decimal:
    """Read a plain decimal, less the noise of binary arithmetic: 0.30000000000000004 is 0.3."""
    if len(text) > 16 and (noise := _FLOAT_NOISE.search(text)) and repr(float(text)) == text:
        significant = len(text.replace(".", "").lstrip("-0"))
        if significant >= 16:
            return Decimal(f"{float(text):.{len(noise[1])}f}")
    return Decimal(text)


@lru_cache(maxsize=4096)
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
    if unit is None or len(signs) > 1 or (scale in MONEY_SCALES and not (unit or is_money)):
        return None
    return signs.strip("+"), _SCALES.get(scale) or MONEY_SCALES.get(scale, 0), unit


def read_chinese(text: str) -> tuple[Decimal, str] | None:
    """Read Chinese numerals, financial ones too. Returns the value and its currency."""
    parts = _CHINESE.fullmatch(text)
    cents = parts and _CENTS.fullmatch(parts[3] or "")
    if not parts or not cents:
        return None
    import cn2an

    try:
        whole, jiao, fen = (
            Decimal(str(cn2an.cn2an(numeral.replace("两", "二").replace("億", "亿"), "strict")))
            for numeral in (parts[2], *cents.groups("零"))
        )
    except ValueError:
        return None
    return whole + (jiao / 10 + fen / 100).copy_sign(whole), "CNY" if parts[1] else "¥" if parts[3] else ""
