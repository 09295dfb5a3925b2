"""Month, weekday and currency names."""

import calendar
import json
import re
import unicodedata
from functools import cache
from pathlib import Path
from typing import Any

_CURRENCY_WORDS = {
    "rmb": "CNY", "元": "¥", "圆": "¥", "yuan": "CNY", "円": "JPY", "yen": "JPY", "원": "KRW", "euros": "EUR",
    "dollar": "$", "dollars": "$", "rupees": "rs", "lei": "RON", "tl": "TRY", "руб": "RUB", "s$": "SGD", "c$": "CAD",
    "fr": "CHF", 'ש"ח': "ILS", "块": "¥", "块钱": "¥", "圓": "¥", "人民幣": "CNY", "美金": "USD", "美圆": "USD",
    "港币": "HKD", "港幣": "HKD", "日币": "JPY", "日圆": "JPY", "日圓": "JPY", "台币": "TWD", "新台幣": "TWD",
    "歐元": "EUR", "英鎊": "GBP", "澳元": "AUD", "澳币": "AUD", "加元": "CAD", "加币": "CAD", "新币": "SGD",
    "韩币": "KRW",
}  # fmt: skip
# Currencies that are also everyday words or units count only in a field whose type is money.
_LOOKALIKES = frozenset("all amd bam bob cup gel kgs mad mop pen sos top ft r tl".split())
# Most who write these put a dot between thousands, so 2.500 € is not two and a half.
GROUPED_BY_DOTS = frozenset("EUR BRL ARS CLP COP PYG UYU IDR VND TRY DKK ISK NOK SEK kr PLN CZK HUF RON RSD".split())
# 元人民币 and 元(人民币): the name says which yuan or dollar.
_NAMED_YUAN = re.compile(r"[元圆圓]整?\(?(\w{2,}?)\)?")

_ENGLISH_MONTHS = {
    name.lower(): number for names in (calendar.month_name, calendar.month_abbr) for number, name in enumerate(names)
} | {"sept": 9}


def month_number(word: str, take_foreign_abbreviations: bool) -> int | None:
    if word in _ENGLISH_MONTHS or not (take_foreign_abbreviations or len(word) > 3 or word in ("mai", "maj", "mei")):
        return _ENGLISH_MONTHS.get(word)
    return _names()["months"].get(word)


def weekday_number(word: str) -> int | None:
    """Monday is 0."""
    return {"tues": 1, "thur": 3, "thurs": 3}.get(word) or _names()["days"].get(word)


def currency_named(word: str, is_money: bool) -> str | None:
    """The currency's code, or the sign itself where several currencies share it."""
    if word in ("$", "¥"):
        return word
    if len(word) > 24 or (word in _LOOKALIKES and not is_money):
        return None
    if named := _NAMED_YUAN.fullmatch(word):
        word = named[1]
    word = _CURRENCY_WORDS.get(word.rstrip("."), word.rstrip("."))
    codes = _names()["currencies"].get(word.lower())
    if codes is None:
        return word if len(word) == 1 and unicodedata.category(word) == "Sc" and word != "¢" else None
    return min(codes) if len(codes) == 1 else word


def possible_currencies(unit: str) -> set[str]:
    return set(_names()["currencies"].get(unit.lower(), [unit]))


@cache
def _names() -> dict[str, dict[str, Any]]:
    """`tools/make_names.py` writes these from Unicode's CLDR, whose own files take a quarter of a second to load."""
    tables: dict[str, dict[str, Any]] = json.loads(Path(__file__).with_name("names.json").read_bytes())
    return tables
