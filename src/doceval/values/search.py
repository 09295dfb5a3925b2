"""Look for a value in a text, in any spelling that would match it."""

import datetime as dt
import re
from array import array
from collections.abc import Iterable, Iterator
from decimal import Decimal
from functools import cached_property, lru_cache
from itertools import compress, count
from typing import Any

from doceval.core.patterns import regex
from doceval.values import spellings
from doceval.values.numbers import as_decimal
from doceval.values.quantities import DURATIONS, read_duration
from doceval.values.readings import MOMENT, NUMBER, SCALARS, TEXT, UNSETTLED, Reader, Reading, equivalents_of
from doceval.values.spellings import Spelling
from doceval.values.text import fold
from doceval.values.wording import letters_of, numbers_in, tidy, without_punctuation

Span = tuple[int, int]

_BROKEN_WORD = regex(r"[^\W\d]- [^\W\d]")
_HYPHEN = regex(r"(?<=[^\W\d])-(?=[^\W\d])")
_PHONE = regex(r"\+?(\d{4,})(?:x(\d+))?")
# What OCR takes for each other.
LOOKALIKES = str.maketrans("oil", "011")


def is_spelled_out(reading: Reading) -> bool:
    """Whether a text that means this has to say so, which is not true of a boolean or an empty value."""
    return reading.kind in (TEXT, NUMBER, MOMENT, UNSETTLED) and reading.key != {}


def magnitude_of(reading: Reading) -> Decimal:
    """A sign is often a word or a column heading, so only the digits are looked for."""
    return as_decimal(reading.key[1] if type(reading.key) is tuple else reading.key).copy_abs()


class Searchable:
    """A folded text. Each index of it is made when a value first needs it."""

    def __init__(self, text: str, *, is_ocr: bool = False) -> None:
        self.text, self._is_ocr = text, is_ocr
        self._moments: dict[int | None, list[Spelling]] = {}

    def find(self, value: Any, reading: Reading, read: Reader) -> Iterator[Span]:
        """Where the text has a scalar that `read` takes for `reading`. Spans may repeat or overlap."""
        if type(value) not in SCALARS or type(value) is bool or value is None:
            return
        spelled, is_found = fold(str(Decimal(value) if type(value) is int else value)), False
        for span in self._exactly(spelled):
            is_found = True
            yield span
        for one in reading.key.values() if reading.kind is UNSETTLED else (reading,):
            for span in self._by_meaning(one, read):
                is_found = True
                yield span
        if not is_found and (reading.kind is TEXT or (self._is_ocr and type(value) is str and len(spelled) > 7)):
            yield from self._by_wording(spelled, reading, read)

    def _exactly(self, part: str) -> Iterator[Span]:
        at = -1
        while part and (at := self.text.find(part, at + 1)) >= 0:
            if _stands_alone(self.text, at, at + len(part)):
                yield at, at + len(part)

    def _by_meaning(self, reading: Reading, read: Reader) -> Iterator[Span]:
        text, key, kind = self.text, reading.key, reading.kind
        if (kind is NUMBER or kind is MOMENT) and len(text) < 40 and read(text).key == key:
            yield 0, len(text)
        elif kind is NUMBER:
            wanted = magnitude_of(reading)
            digits = f"{wanted:f}".replace(".", "").strip("0")
            found = self._numbers.get(digits, []) if "_numbers" in vars(self) or digits in self._digits else []
            for span, other in _read_all(read, found + self._chinese_numbers):
                if other.kind is NUMBER and (other.key == key or magnitude_of(other) == wanted):
                    yield span
        elif kind is MOMENT:
            yield from (span for span, other in _read_all(read, self._moments_like(key)) if other.key == key)
        elif kind is TEXT and read_duration(key):
            yield from (span for span, other in _read_all(read, spellings.matches(DURATIONS, text)) if other.key == key)
        elif kind is TEXT and (phone := _PHONE.fullmatch(key)) and phone[1][-4:] in self._letters:
            pattern = r"(?:\(0\)|[ ()./-]){0,3}".join(phone[1]) + (rf"\D{{1,12}}{phone[2]}" if phone[2] else "")
            for span, other in _read_all(read, spellings.matches(re.compile(pattern), text)):
                if other.kind is TEXT and other.key == key.lstrip("+"):
                    yield span

    def _moments_like(self, key: Any) -> Iterable[Spelling]:
        year = getattr(key, "year", None)
        if year not in self._moments:
            self._moments[year] = list(spellings.moments(self.text, year))
        if type(key) is not dt.date or "年" in self.text:
            return self._moments[year]
        has_day, short_year = _day_pattern(key.day).search, f"{key.year % 100:02}"
        return (one for one in self._moments[year] if short_year in one[2] and has_day(one[2]))

    def _by_wording(self, spelled: str, reading: Reading, read: Reader) -> Iterator[Span]:
        """The same letters with other spaces, or as the field's rules allow."""
        key = fold(reading.key) if reading.kind is TEXT else spelled
        if groups := equivalents_of(read):
            for span, other in _read_all(
                read, spellings.matches(_respellings(reading.words or key, groups), self.text)
            ):
                if other.kind is TEXT and fold(other.key) == key and _stands_alone(self.text, *span):
                    yield span
        is_unbreakable = len(key) <= 4 and key == spelled and key.isalpha() and not reading.words
        if is_unbreakable or (not self._is_ocr and letters_of(key) not in self._letters):
            return
        # A key may lack some of the value: the "No." of an id, or the name beside an address.
        wanted = key if reading.words or letters_of(key) != letters_of(spelled) else tidy(spelled)
        for span in self._with_letters(wanted):
            found = self.text[slice(*span)]
            if self._is_ocr and len(wanted) > 7:
                is_same = _decimals(found) == _decimals(wanted) and not _cuts_number(self.text, *span)
            elif reading.words:
                is_same = without_punctuation(tidy(found)) == key and _stands_alone(self.text, *span)
            else:
                is_same = _differ_in_layout(wanted, spelled, found) and _stands_alone(self.text, *span)
            if is_same:
                yield span

    def _with_letters(self, part: str) -> Iterator[Span]:
        """Where the letters and digits are the part's. A span takes in the marks that the part starts and ends with."""
        letters, text, at = letters_of(part), self.text, -1
        if not letters:
            return
        before, after = part[: part.index(letters[0])], part[part.rindex(letters[-1]) + 1 :]
        letters = letters.translate(LOOKALIKES) if self._is_ocr else letters
        while (at := self._letters.find(letters, at + 1)) >= 0:
            start, end = self._offsets[at], self._offsets[at + len(letters) - 1] + 1
            for mark in reversed(before.replace(" ", "")):
                start -= 1 if text.endswith(mark, 0, start) else 2 * text.endswith(f"{mark} ", 0, start)
            for mark in after.replace(" ", ""):
                end += 1 if text.startswith(mark, end) else 2 * text.startswith(f" {mark}", end)
            yield start, end

    @cached_property
    def _letters(self) -> str:
        return letters_of(self.text).translate(LOOKALIKES) if self._is_ocr else letters_of(self.text)

    @cached_property
    def _offsets(self) -> "array[int]":
        return array("I", compress(count(), map(str.isalnum, self.text)))

    @cached_property
    def _digits(self) -> str:
        return spellings.without_marks(self.text)

    @cached_property
    def _numbers(self) -> dict[str, list[Spelling]]:
        return spellings.numbers_by_digits(self.text)

    @cached_property
    def _chinese_numbers(self) -> list[Spelling]:
        return spellings.chinese_numbers(self.text)


def _differ_in_layout(wanted: str, listed: str, found: str) -> bool:
    """Line breaks, spacing and hyphenation are arbitrary, except in a short text or between two digits.

    `listed` is the value before it was tidied, in which a comma may stand for a line break, as in an address.
    """
    if tidy(found) == tidy(wanted):
        return True
    if len(wanted) > 8 and tidy(found.replace(", ", " ")) == tidy(listed.replace(", ", " ")):
        return True
    one, other = wanted.replace(" ", ""), found.replace(" ", "")
    if _BROKEN_WORD.search(found):
        one, other = _HYPHEN.sub("", one), _HYPHEN.sub("", other)
    elif len(wanted) <= 8 and not wanted[0].isdigit():
        return False
    return one == other and _figures(wanted) == _figures(found)


def _figures(text: str) -> list[str]:
    return [number.lstrip("-.") for number in numbers_in(text)]


def _decimals(text: str) -> list[str]:
    return re.findall(r"\d\.\d", text)


def _respellings(text: str, groups: list[tuple[str, ...]]) -> re.Pattern[str]:
    """The text's words, each of which may be any of its equivalents."""
    gap = r"[\W_]{0,4}"
    choices = {}
    for group in groups:
        words = sorted({gap.join(map(re.escape, fold(word).replace(" ", ""))) for word in group}, key=len, reverse=True)
        choices[tidy(fold(group[0]))] = f"(?:{'|'.join(words)})"
    heads = "|".join(rf"(?<!\w){re.escape(head)}(?!\w)" for head in sorted(choices, key=len, reverse=True))
    return re.compile(gap.join(choices.get(part) or re.escape(part) for part in re.findall(rf"{heads}|\S", fold(text))))


def _stands_alone(text: str, start: int, end: int) -> bool:
    """920 is not in 9200 or 920.5, nor Ann in Annual."""
    after, before = text[end : end + 2], text[max(start - 2, 0) : start]
    return start < end and not _continues(text[end - 1], after) and not _continues(text[start], before[::-1])


def _cuts_number(text: str, start: int, end: int) -> bool:
    return (start > 0 and text[start - 1 : start + 1].isdigit()) or (
        end < len(text) and text[end - 1 : end + 1].isdigit()
    )


def _continues(edge: str, beyond: str) -> bool:
    if edge.isdigit():
        return beyond[:1].isdigit() or (beyond[:1] in ".," and beyond[1:].isdigit())
    return edge.isalpha() and beyond[:1].isalpha() and max(edge, beyond[0]) < "\u0590"


@lru_cache(maxsize=31)
def _day_pattern(day: int) -> re.Pattern[str]:
    return re.compile(rf"(?<!\d)0?{day}(?!\d)|\d{{8}}")


def _read_all(read: Reader, candidates: Iterable[Spelling]) -> Iterator[tuple[Span, Reading]]:
    known: dict[str, Reading] = {}
    for start, end, spelled in candidates:
        reading = known[spelled] = known.get(spelled) or read(spelled)
        for one in reading.key.values() if reading.kind is UNSETTLED else (reading,):
            yield (start, end), one
