"""Look for a value in a text, in any spelling that would match it."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

from doceval.scoring.columns import SCALARS, Column
from doceval.scoring.equality import Judge, magnitude
from doceval.scoring.text import fold
from doceval.scoring.values import BOOLEAN, MOMENT, NOTHING, NUMBER, UNSETTLED

_CHINESE_DIGITS = "零〇一二两三四五六七八九十百千万亿壹贰叁肆伍陆柒捌玖拾佰仟"
_SCALE = r"(?: ?[a-z]{1,10}\b|[十百千]?[万亿萬億千])"
_NUMBERS = re.compile(
    rf"((?:\d[\d.,']*\d|\.?\d+)(?:e[-+]?\d+)?)({_SCALE})?|([{_CHINESE_DIGITS}]{{2,40}}(?:[元圆](?:.角)?(?:.分)?)?)"
)
_SPACED_NUMBERS = re.compile(r"(?<!\d)\d{1,3}(?: \d{3}){1,6}(?:[.,]\d+)?")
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


class Source:
    def __init__(self, load: Callable[[], str | None]) -> None:
        """The text is loaded only if something is looked for."""
        self._load = load

    @cached_property
    def _text(self) -> str | None:
        text = self._load()
        return None if text is None else fold(text)

    def has(self, judge: Judge, column: Column, value: Any) -> bool | None:
        return None if self._text is None else occurs(judge, column, value, self._text)


def occurs(judge: Judge, column: Column, value: Any, text: str) -> bool | None:
    """Whether folded text states the value. None for values that no text spells out, such as booleans."""
    if type(value) is list:
        found = {occurs(judge, column, item, text) for item in value} - {None}
        return all(found) if found else None
    if type(value) not in SCALARS or type(value) is bool or value is None:
        return None
    spelled = fold(str(value))
    if spelled and _has_whole(text, spelled):
        return True
    reading = judge.read_item(column, value)
    if reading is NOTHING or reading[1] is BOOLEAN:
        return None
    if reading[1] is NUMBER:
        # A sign is often a word or a column heading, so only the digits are looked for.
        wanted = abs(magnitude(reading))
        return any(
            kind is NUMBER and magnitude((key, kind, "")) == wanted for key, kind in _read_all(column, _numbers(text))
        )
    if reading[1] is MOMENT:
        return any(key == reading[0] for key, _ in _read_all(column, _moments(text)))
    if column.rule.type == "phone":
        return reading[0].lstrip("+") in re.sub(r"(?<=\d)[ ()./-]{1,3}(?=\d)", "", text)
    # Line breaks and spacing in a text layer are arbitrary.
    return len(spelled) > 8 and spelled.replace(" ", "") in text.replace(" ", "") and not spelled[-1].isdigit()


def _has_whole(text: str, part: str) -> bool:
    """920 is not in 9200 or 920.5, nor Ann in Annual."""
    start = text.find(part)
    while start >= 0:
        end = start + len(part)
        if not _continues(part[-1], text[end : end + 2]) and not _continues(
            part[0], text[max(start - 2, 0) : start][::-1]
        ):
            return True
        start = text.find(part, start + 1)
    return False


def _continues(edge: str, beyond: str) -> bool:
    if edge.isdigit():
        return beyond[:1].isdigit() or (beyond[:1] in ".," and beyond[1:].isdigit())
    return edge.isalpha() and beyond[:1].isalpha() and max(edge, beyond[0]) < "\u0590"


def _numbers(text: str) -> Iterator[str]:
    for digits, scale, chinese in _NUMBERS.findall(text):
        yield digits or chinese
        if scale:
            yield f"€{digits}{scale}"
    yield from _SPACED_NUMBERS.findall(text)


def _moments(text: str) -> Iterator[str]:
    for day, time, clock in _MOMENTS.findall(text):
        yield from (day, day + time) if day else (clock,)


def _read_all(column: Column, candidates: Iterator[str]) -> Iterator[tuple[Any, str]]:
    for candidate in candidates:
        reading = column.read(candidate)
        for key, kind, _ in reading[0].values() if reading[1] is UNSETTLED else (reading,):
            yield key, kind
