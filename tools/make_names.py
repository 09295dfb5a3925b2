"""Print the month, weekday and currency names of Unicode's CLDR, through Babel, as `values/names.json` has them.

python tools/make_names.py > src/doceval/values/names.json
"""

import json
import sys
import unicodedata
from collections import defaultdict

from babel import Locale
from babel.core import get_cldr_version, get_global

from doceval.values.text import fold

LANGUAGES = "en de fr es pt it nl sv da nb fi pl cs sk sl hr hu ro bg el ru uk tr et lv lt ca id ms he ar hi".split()
# Their own signs for their own money are in wide use. Other locales' signs collide with units: KM, m, L.
CURRENCY_LOCALES = (
    "en_US en_CA en_ZA en_PK en_IN en_SG en_AU en_NZ en_HK es_MX es_AR es_CL es_CO sv_SE da_DK nb_NO is_IS pl_PL "
    "cs_CZ hu_HU bg_BG ru_RU tr_TR uk_UA th_TH ms_MY id_ID ja_JP zh_CN"
).split()


def names(kind: str) -> dict[str, int]:
    meanings = defaultdict(set)
    english: dict[str, int] = {}
    for language in LANGUAGES:
        for context in ("format", "stand-alone"):
            for width in ("wide", "abbreviated"):
                for number, name in getattr(Locale(language), kind)[context][width].items():
                    word = fold(name).rstrip(".").removeprefix("de ").removeprefix("d'")
                    meanings[word].add(number)
                    meanings[without_accents(word)].add(number)
                    if language == "en":
                        english[word] = number
    # "listopad" is October in Croatian and November in Polish, so it names no month.
    return {word: min(numbers) for word, numbers in meanings.items() if len(numbers) == 1} | english


def without_accents(word: str) -> str:
    return "".join(char for char in unicodedata.normalize("NFD", word) if not unicodedata.combining(char))


def currencies() -> dict[str, list[str]]:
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
    for identifier in CURRENCY_LOCALES:
        language, territory = identifier.split("_")
        locale = Locale(language, territory) if language in ("en", "es") else Locale(language)
        for code in in_use[territory]:
            signs[fold(locale.currency_symbols.get(code, code)).rstrip(".")].add(code)
    signs["rs"].add("INR")
    return {sign: sorted(codes) for sign, codes in signs.items()}


def lines(table: dict) -> str:
    """One name to a line, so that a new release of the data can be read in a diff."""
    return ",\n".join(f"{json.dumps(name, ensure_ascii=False)}: {json.dumps(table[name])}" for name in sorted(table))


tables = {
    "source": {"name": f"Unicode CLDR {get_cldr_version()}", "licence": "Unicode-3.0"},
    "months": names("months"),
    "days": names("days"),
    "currencies": currencies(),
}
text = ",\n".join(f'"{kind}": {{\n{lines(table)}\n}}' for kind, table in tables.items())
sys.stdout.buffer.write(f"{{\n{text}\n}}\n".encode())
