"""Numbers that are more than one run of digits: Chinese numerals, 1万2千 and 1.5 × 10³."""

from decimal import Decimal

from doceval.core.patterns import regex
from doceval.values.locales import currency_named
from doceval.values.numbers import PERCENT, Number, exact_number

# A lone financial numeral, such as 陆 or 伍, is a surname.
_CHINESE = regex(
    r"(人民币)?(?![〇壹贰叁肆伍陆柒捌玖拾]$)([负点零〇一二两三四五六七八九十百千万亿壹贰叁肆伍陆柒捌玖拾佰仟貳參陸萬億]+)(\D*)"
)
_TIMES_TEN = regex(r"(-?[\d.,]+) ?[x×*·] ?10\^([-+]?\d{1,3})")
# 1万2 is left as text: it may be 10,002 or 12,000.
_MIXED = regex(r"(?:(\d+)[亿億])?(?:(\d{1,4})万)?(?:(\d)千)?(?:(\d)百)?((?<=万)\d{4})?([^\d十百千万亿]*)")
_CENTS = regex(r"[元圆]零?(?:(.)角)?(?:(.)分)?[整正]?")


def plainer_spelling(text: str) -> str | None:
    """Respell the numbers that have digits in more than one place: 1.5 × 10^3 and 1万2千."""
    if parts := _TIMES_TEN.fullmatch(text):
        return f"{parts[1]}e{int(parts[2]):+}"
    if (parts := _MIXED.fullmatch(text)) and sum(map(bool, parts.groups()[:-1])) > 1:
        value = sum(int(part or 0) * 10**power for part, power in zip(parts.groups(), (8, 4, 3, 2, 0), strict=False))
        return f"{value}{parts[6]}"
    return None


def read_chinese(text: str) -> tuple[Number, str] | None:
    """Read Chinese numerals, financial ones too. Returns the value and its currency or `%`."""
    if text.startswith("百分之"):
        share = read_chinese(text[3:])
        return (share[0], PERCENT) if share and not share[1] else None
    parts = _CHINESE.fullmatch(text)
    if not parts:
        return None
    cents = _CENTS.fullmatch(parts[3])
    currency = "¥" if cents else parts[3] and currency_named(parts[3].removesuffix("整"), False)
    if currency is None or (parts[1] and currency not in ("", "¥", "CNY")):
        return None
    import cn2an

    try:
        whole, jiao, fen = (
            Decimal(str(cn2an.cn2an(numeral.replace("两", "二").replace("億", "亿"), "strict")))
            for numeral in (parts[2], *(cents.groups("零") if cents else "零零"))
        )
    except ValueError:
        return None
    return exact_number(str(whole + (jiao / 10 + fen / 100).copy_sign(whole))), "CNY" if parts[1] else currency
