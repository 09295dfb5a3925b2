"""Tell whether OCR may have misread a value that was not found."""

import datetime as dt
from collections.abc import Iterator, Sequence
from typing import Any

from doceval.sources.pages import Page
from doceval.values.readings import MOMENT, NUMBER, UNSETTLED, Reading
from doceval.values.search import LOOKALIKES, magnitude_of
from doceval.values.text import fold
from doceval.values.wording import letters_of

# In percent of a spelling's characters. One slip is most of a shorter spelling, and so can't be ruled out.
_LIKENESS, _SHORTEST = 65, 4
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()


class Misreadings:
    """For the pages of one document that OCR read."""

    def __init__(self, pages: Sequence[Page]) -> None:
        self._letters = _shapes(" ".join(page.text for page in pages))

    def may_hide(self, value: Any, reading: Reading) -> bool:
        """Whether the pages have something like the value, or like most of its words."""
        words = [word for word in map(_shapes, str(value).split()) if len(word) >= _SHORTEST]
        return any(map(self._has_like, map(_shapes, [str(value), *_spellings(reading)]))) or (
            len(words) > 1 and 2 * sum(word in self._letters for word in words) >= len(words)
        )

    def _has_like(self, letters: str) -> bool:
        from rapidfuzz.fuzz import partial_ratio

        return len(letters) < _SHORTEST or bool(partial_ratio(letters, self._letters, score_cutoff=_LIKENESS))


def _shapes(text: str) -> str:
    return letters_of(fold(text)).translate(LOOKALIKES)


def _spellings(reading: Reading) -> Iterator[str]:
    """The usual orders of a number's or a date's characters."""
    if reading.kind is UNSETTLED:
        for one in reading.key.values():
            yield from _spellings(one)
    elif reading.kind is NUMBER and abs((number := magnitude_of(reading)).adjusted()) < 100:
        yield f"{number.normalize():f}"
    elif reading.kind is MOMENT and isinstance(day := reading.key, dt.date):
        for month in (f"{day.month:02}", _MONTHS[day.month - 1]):
            for year in (f"{day.year}", f"{day.year % 100:02}"):
                yield from (f"{day.day:02}{month}{year}", f"{month}{day.day:02}{year}", f"{year}{month}{day.day:02}")
