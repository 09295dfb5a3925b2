"""The stretches of a folded text that could be a number or a date. A reader then says what each one is."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from doceval.core.patterns import regex
from doceval.values.numbers import SCALE_WORDS

# A start and an end in a text, and what a reader should be given for it.
Spelling = tuple[int, int, str]

_CHINESE_DIGITS = "零〇一二两三四五六七八九十百千万亿壹贰叁肆伍陆柒捌玖拾佰仟"
_NUMBERS = regex(rf"((?:\d[\d.,']*\d|(?<!\w),\d+|\.?\d+)(?:e[-+]?\d+)?)( ?(?:{SCALE_WORDS}))?")
_CHINESE_NUMBERS = regex(rf"(?<!\d)[{_CHINESE_DIGITS}]{{1,40}}(?:[元圆](?:.角)?(?:.分)?)?")
_SPACED_NUMBERS = regex(r"(?<!\d)\d{1,3}(?: \d{3}){1,6}(?:[.,]\d+)?")
_WORD = r"[^\W\d]{2,12}"
_CLOCK = r"\d\d?(?::\d\d){0,2}(?:\.\d+)?(?: ?[ap]\.?m\.?)?(?:z|[-+]\d\d:?\d\d)?"
_DAYS = (
    r"(?<!\d)\d{1,4}[-/.]\d\d?(?:[-/.]\d{1,4})?|\d\d?/\d{4}|(?<!\d)\d{8}"
    rf"|(?<!\d)\d\d?(?:st|nd|rd|th|er)?[-/. ]{{0,2}}(?:day of |of |de )?{_WORD}[-/., ]{{0,2}}(?:de )?'?\d{{2,4}}"
    rf"|\b{_WORD}\.? (?:\d\d?(?:st|nd|rd|th)?[,.]? )?'?\d{{2,4}}"
    rf"|[\d{_CHINESE_DIGITS}]{{4}}[年년].{{1,2}}[月월](?:.{{1,3}}?[日号일])?"
)
# A lookahead, so that one false start doesn't swallow the date that overlaps it.
_MOMENTS = regex(rf"(?=({_DAYS})((?:t|,? |){_CLOCK})?|(?<![\d:])({_CLOCK}))")
_MARKS = str.maketrans("", "", ".,' ")


def without_marks(text: str) -> str:
    """Enough of a text to tell whether a run of digits is in one of its numbers."""
    return text.encode("ascii", "replace").translate(None, b".,' ").decode()


def numbers_by_digits(text: str) -> dict[str, list[Spelling]]:
    """Numbers, under their significant digits."""
    found: dict[str, list[Spelling]] = defaultdict(list)
    for number in _NUMBERS.finditer(text):
        (start, end), (digits, scale) = number.span(1), number.groups()
        spellings = found[digits.partition("e")[0].translate(_MARKS).strip("0")]
        if scale:
            spellings.append((start, number.end(), f"${digits}{scale}"))
        spellings.append((start, end, digits))
        if digits[0] == ",":
            spellings.append((start + 1, end, digits[1:]))
    for number in _SPACED_NUMBERS.finditer(text):
        found[number[0].translate(_MARKS).strip("0")].append((*number.span(), number[0]))
    return found


def chinese_numbers(text: str) -> list[Spelling]:
    return [] if text.isascii() else matches(_CHINESE_NUMBERS, text)


def matches(pattern: re.Pattern[str], text: str) -> list[Spelling]:
    return [(*found.span(), found[0]) for found in pattern.finditer(text)]


def moments(text: str, year: int | None) -> Iterator[Spelling]:
    """Dates and times. A date lies close to the digits of its year."""
    windows = [(0, len(text))]
    if year and "年" not in text:
        windows = [(max(mark.start() - 32, 0), mark.end()) for mark in _year_pattern(year).finditer(text)]
    done = 0
    for start, last in windows:
        for found in _MOMENTS.finditer(text, max(start, done), last + 48):
            if (at := found.start()) >= last:
                break
            day, time, clock = found.groups("")
            for spelled in (day, day + time) if day and time else (day,) if day else () if year else (clock,):
                yield at, at + len(spelled), spelled
        done = last


@lru_cache(maxsize=256)
def _year_pattern(year: int) -> re.Pattern[str]:
    """The year in full, or its last two digits as the first or last part of a date."""
    short = f"{year % 100:02}"
    return re.compile(rf"{short}(?:(?<={year:04})|(?<=[-/.' ]..)(?!\d)(?<!\d\d\d\...)|(?<!\d..)(?=[-/.]\d+[-/.]))")
