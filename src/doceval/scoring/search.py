"""Look for a value in a text, in any spelling that would match it."""

import datetime as dt
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from doceval.scoring.columns import Column
from doceval.scoring.matching import Matcher, magnitude
from doceval.values.numbers import SCALE_WORDS
from doceval.values.quantities import DURATIONS, read_duration
from doceval.values.readings import BOOLEAN, MOMENT, NOTHING, NUMBER, SCALARS, TEXT, UNSETTLED, Reading
from doceval.values.text import fold
from doceval.values.wording import tidy

_CHINESE_DIGITS = "零〇一二两三四五六七八九十百千万亿壹贰叁肆伍陆柒捌玖拾佰仟"
_NUMBERS = re.compile(rf"((?:\d[\d.,']*\d|(?<!\w),\d+|\.?\d+)(?:e[-+]?\d+)?)( ?(?:{SCALE_WORDS}))?")
_CHINESE_NUMBERS = re.compile(rf"(?<!\d)[{_CHINESE_DIGITS}]{{1,40}}(?:[元圆](?:.角)?(?:.分)?)?")
_SPACED_NUMBERS = re.compile(r"(?<!\d)\d{1,3}(?: \d{3}){1,6}(?:[.,]\d+)?")
_PIECES = re.compile(r"\d+(?:[.,/:]\d+)*|\S")
_WORD = r"[^\W\d]{2,12}"
_CLOCK = r"\d\d?(?::\d\d){0,2}(?:\.\d+)?(?: ?[ap]\.?m\.?)?(?:z|[-+]\d\d:?\d\d)?"
_DAYS = (
    r"(?<!\d)\d{1,4}[-/.]\d\d?(?:[-/.]\d{1,4})?|\d\d?/\d{4}|(?<!\d)\d{8}"
    rf"|(?<!\d)\d\d?(?:st|nd|rd|th|er)?[-/. ]{{0,2}}(?:of |de )?{_WORD}[-/., ]{{0,2}}(?:de )?'?\d{{2,4}}"
    rf"|\b{_WORD}\.? (?:\d\d?(?:st|nd|rd|th)?,? )?'?\d{{2,4}}"
    rf"|[\d{_CHINESE_DIGITS}]{{4}}[年년].{{1,2}}[月월](?:.{{1,3}}?[日号일])?"
)
# A lookahead, so that one false start doesn't swallow the date that overlaps it.
_MOMENTS = re.compile(rf"(?=({_DAYS})((?:t|,? |){_CLOCK})?|(?<![\d:])({_CLOCK}))")


def occurs(matcher: Matcher, column: Column, value: Any, text: str) -> bool | None:
    """Whether folded text states the value. None for values that no text spells out, such as booleans."""
    if type(value) is list:
        verdicts = {occurs(matcher, column, item, text) for item in value} - {None}
        return all(verdicts) if verdicts else None
    if type(value) not in SCALARS or type(value) is bool or value is None:
        return None
    spelled = fold(str(value))
    if spelled and (spelled == text or _has_whole(text, spelled)):
        return True
    reading = matcher.read_item(column, value)
    key, kind = reading.key, reading.kind
    if reading is NOTHING or kind is BOOLEAN:
        return None
    if (kind is NUMBER or kind is MOMENT) and len(text) < 40 and column.read(text).key == key:
        return True
    if kind is NUMBER:
        # A sign is often a word or a column heading, so only the digits are looked for.
        wanted = abs(magnitude(reading))
        found = _read_all(column, _numbers(text, f"{wanted:f}".replace(".", "").strip("0")))
        return any(other.kind is NUMBER and magnitude(other) == wanted for other in found)
    if kind is MOMENT:
        candidates = _moments(text, getattr(key, "year", None))
        if type(key) is dt.date and "年" not in text:
            day = re.compile(rf"(?<!\d)0?{key.day}(?!\d)|\d{{8}}")
            candidates = (
                candidate for candidate in candidates if day.search(candidate) and f"{key.year % 100:02}" in candidate
            )
        return any(other.key == key for other in _read_all(column, candidates))
    if kind is TEXT and read_duration(key):
        return any(other.key == key for other in _read_all(column, iter(DURATIONS.findall(text))))
    if column.rule.type == "phone":
        return key.lstrip("+") in re.sub(r"(?<=\d)[ ()./-]{1,3}(?=\d)", "", text)
    if kind is TEXT and _has_wording(column, reading, text):
        return True
    # Line breaks and spacing in a text layer are arbitrary.
    return len(spelled) > 8 and not spelled[-1].isdigit() and spelled.replace(" ", "") in text.replace(" ", "")


def _has_wording(column: Column, reading: Reading, text: str) -> bool:
    """Whether the text has the value with other spaces beside its punctuation, or as the field's rules allow."""
    wanted = fold(reading.words or reading.key)
    source = _as_read(column, text) if column.rule.equivalents else text
    if not reading.words:
        return _has_whole(_tidy_source(source), wanted)
    gap = r"[\W_]{0,4}"
    pattern = gap.join(map(re.escape, _PIECES.findall(fold(reading.key))))
    pattern = re.sub(rf"(?<=\d){re.escape(gap)}(?=\d)", lambda _: r"(?![.,/:]\d)[\W_]{1,4}", pattern)
    return any(_stands_alone(source, *found.span()) for found in re.finditer(pattern, source))


@lru_cache(maxsize=16)
def _as_read(column: Column, text: str) -> str:
    reading = column.read(text)
    return fold(reading.words or reading.key) if reading.kind is TEXT else text


_tidy_source = lru_cache(maxsize=4)(tidy)


def _has_whole(text: str, part: str) -> bool:
    """920 is not in 9200 or 920.5, nor Ann in Annual."""
    return any(_stands_alone(text, start, start + len(part)) for start in _find_all(text, part))


def _stands_alone(text: str, start: int, end: int) -> bool:
    after, before = text[end : end + 2], text[max(start - 2, 0) : start]
    return start < end and not _continues(text[end - 1], after) and not _continues(text[start], before[::-1])


def _continues(edge: str, beyond: str) -> bool:
    if edge.isdigit():
        return beyond[:1].isdigit() or (beyond[:1] in ".," and beyond[1:].isdigit())
    return edge.isalpha() and beyond[:1].isalpha() and max(edge, beyond[0]) < "\u0590"


def _numbers(text: str, significant: str) -> Iterator[str]:
    """The spellings in a text that could be a number with these significant digits."""
    if significant in text.encode("ascii", "replace").translate(None, b".,' ").decode():
        for digits, scale in _NUMBERS.findall(text):
            if significant[:1] in digits:
                yield from (digits, f"${digits}{scale}") if scale else (digits, digits.removeprefix(","))
        yield from _SPACED_NUMBERS.findall(text)
    if not text.isascii():
        yield from _CHINESE_NUMBERS.findall(text)


def _moments(text: str, year: int | None) -> Iterator[str]:
    """The spellings in a text that could be a date or time. A date lies close to the digits of its year."""
    spans = [(0, len(text))]
    if year and "年" not in text:
        spans = [(max(mark.start() - 32, 0), mark.end() + 32) for mark in _year_pattern(year).finditer(text)]
    for start, end in spans:
        for day, time, clock in _MOMENTS.findall(text, start, end):
            yield from (day, day + time) if day else (clock,) if not year else ()


@lru_cache(maxsize=256)
def _year_pattern(year: int) -> re.Pattern[str]:
    """The year in full, or its last two digits as the first or last part of a date."""
    short = f"{year % 100:02}"
    return re.compile(rf"{short}(?:(?<={year:04})|(?<=[-/.' ]..)(?!\d)(?<!\d\d\d\...)|(?<!\d..)(?=[-/.]\d+[-/.]))")


def _find_all(text: str, part: str) -> Iterator[int]:
    at = -1
    while (at := text.find(part, at + 1)) >= 0:
        yield at


def _read_all(column: Column, candidates: Iterator[str]) -> Iterator[Reading]:
    for candidate in candidates:
        reading = column.read(candidate)
        yield from reading.key.values() if reading.kind is UNSETTLED else (reading,)
