"""Month, weekday and currency names. Babel's data is slow to load, so each table waits until a value needs it."""

import calendar
import re
import unicodedata
from collections import defaultdict
from functools import cache

from doceval.values.text import fold

_LANGUAGES = "en de fr es pt it nl sv da nb fi pl cs sk sl hr hu ro bg el ru uk tr et lv lt ca id ms he ar hi".split()
# Their own signs for their own money are in wide use. Other locales' signs collide with units: KM, m, L.
_CURRENCY_LOCALES = (
    "en_US en_CA en_ZA en_PK en_IN en_SG en_AU en_NZ en_HK es_MX es_AR es_CL es_CO sv_SE da_DK nb_NO is_IS pl_PL "
    "cs_CZ hu_HU bg_BG ru_RU tr_TR uk_UA th_TH ms_MY id_ID ja_JP zh_CN"
).split()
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
    return _names("months").get(word)


def weekday_number(word: str) -> int | None:
    """Monday is 0."""
    return {"tues": 1, "thur": 3, "thurs": 3}.get(word) or _names("days").get(word)


@cache
def _names(kind: str) -> dict[str, int]:
    from babel import Locale

    meanings = defaultdict(set)
    english: dict[str, int] = {}
    for language in _LANGUAGES:
        for context in ("format", "stand-alone"):
            for width in ("wide", "abbreviated"):
                for number, name in getattr(Locale(language), kind)[context][width].items():
                    word = fold(name).rstrip(".").removeprefix("de ").removeprefix("d'")
                    meanings[word].add(number)
                    meanings[_without_accents(word)].add(number)
                    if language == "en":
                        english[word] = number
    # "listopad" is October in Croatian and November in Polish, so it names no month.
    return {word: min(numbers) for word, numbers in meanings.items() if len(numbers) == 1} | english


def _without_accents(word: str) -> str:
    return "".join(char for char in unicodedata.normalize("NFD", word) if not unicodedata.combining(char))


def currency_named(word: str, is_money: bool) -> str | None:
    """The currency's code, or the sign itself where several currencies share it."""
    if word in ("$", "¥"):
        return word
    if len(word) > 24 or (word in _LOOKALIKES and not is_money):
        return None
    if named := _NAMED_YUAN.fullmatch(word):
        word = named[1]
    word = _CURRENCY_WORDS.get(word.rstrip("."), word.rstrip("."))
    codes = _currencies().get(word.lower())
    if codes is None:
        return word if len(word) == 1 and unicodedata.category(word) == "Sc" and word != "¢" else None
    return min(codes) if len(codes) == 1 else word


def possible_currencies(unit: str) -> set[str]:
    return _currencies().get(unit.lower(), {unit})


@cache
def _currencies() -> dict[str, set[str]]:
    from babel import Locale
    from babel.core import get_global

    in_use = {
        territory: [code for code, _, end, is_tender in history if is_tender and end is None]
        for territory, history in get_global("territory_currencies").items()
    }
    codes = {code for found in in_use.values() for code in found} | {"BGN", "HRK"}
    english, chinese = Locale("en"), Locale("zh")
    signs = defaultdict(set)
    for code in codes:
        name = english.currencies.get(code, code)
        for sign in (code, english.currency_symbols.get(code, code), name, f"{name}s", chinese.currencies.get(code)):
            signs[fold(sign or code)].add(code)
        if name.endswith("Dollar"):
            signs[f"{code[:2].lower()}$"].add(code)
            signs["$"].add(code)
    for identifier in _CURRENCY_LOCALES:
        language, territory = identifier.split("_")
        locale = Locale(language, territory) if language in ("en", "es") else Locale(language)
        for code in in_use[territory]:
            signs[fold(locale.currency_symbols.get(code, code)).rstrip(".")].add(code)
    signs["rs"].add("INR")
    return dict(signs)
