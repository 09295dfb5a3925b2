"""Find every place of a value on a document's pages."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby
from typing import Any

from doceval.core.verdict import Box, Place
from doceval.sources.layout import Reordered, is_alone, reorderings
from doceval.sources.pages import Page, around
from doceval.sources.views import View
from doceval.values.locales import currency_named, possible_currencies
from doceval.values.readings import NUMBER, Reader, Reading
from doceval.values.search import Span, magnitude_of
from doceval.values.text import fold
from doceval.values.wording import letters_of

_CURRENCY_SIGN = re.compile("[$£¥฿\u20a0-\u20bf]")
_DASH = re.compile(r"(?<![^\s$€£¥|])[-‐‒–—―−]{1,3}(?![^\s|%])")


class Hit:
    """One place of a value. What it takes to show it is worked out only for the few that are in the running."""

    __slots__ = ("_box", "_spans", "index", "page", "place", "span", "view")

    def __init__(self, page: Page, index: int, span: Span, view: View | None) -> None:
        """`span` is in the view's text, or in the page's if there is no view."""
        self.page, self.index, self.span, self.view = page, index, span, view
        self._spans = None if view else [span]
        self._box: Box | None = None
        self.place: Place | None = None

    @property
    def spans(self) -> list[Span]:
        """In the page's text. A value that wraps in a table's cell has one for each line."""
        if self._spans is None:
            assert self.view
            span = self.view.unfold(*self.span)[1]
            self._spans = self.view.spans_on_page(*span) if isinstance(self.view, Reordered) else [span]
        return self._spans

    @property
    def box(self) -> Box:
        """With the page's text upright."""
        if self._box is None:
            self._box = around([self.page.box(*span, self.page.turns_to_read) for span in self.spans])
        return self._box


class Finder:
    def __init__(self, pages: Sequence[Page]) -> None:
        self.pages = pages
        # Pages that OCR read are searched more leniently, and so apart.
        self._views = [
            (run[0][0], View([page.text for _, page in run], is_ocr=is_ocr))
            for is_ocr, run in ((key, list(run)) for key, run in groupby(enumerate(pages), lambda one: one[1].is_ocr))
        ]
        self._found: dict[tuple[Any, type, Reader], list[Hit]] = {}
        self._has_boxes = any(page.edges for page in pages)
        self._reordered: dict[int, list[Reordered]] = {}
        # What `ranking` has worked out.
        self.rankings: dict[Any, Any] = {}
        self.closeness: dict[Any, float] = {}

    def find(self, value: Any, read: Reader, reading: Reading | None = None, *, reorder: bool = True) -> list[Hit]:
        """In the order of the pages."""
        key = value, type(value), read
        if (hits := self._found.get(key)) is None:
            reading, hits = reading or read(value), []
            for first, view in self._views:
                for span in _apart(view.find(value, reading, read)):
                    index = first + view.part_at(span[0])
                    hits.append(Hit(self.pages[index], index, span, view))
            hits = self._found[key] = self._with_symbols(hits, value, reading)
        if not hits and reorder and type(value) is str and self._has_boxes:
            for index, view in self._other_orders(value):
                hits += (
                    Hit(self.pages[index], index, span, view) for span in _apart(view.find(value, read(value), read))
                )
        return hits

    def has(self, value: Any, read: Reader, reading: Reading) -> bool:
        """The first place is enough, and mostly needs no index of the text."""
        if (key := (value, type(value), read)) not in self._found:
            if any(next(view.find(value, reading, read), None) for _, view in self._views):
                return True
            self._found[key] = self._with_symbols([], value, reading)
        return bool(self.find(value, read, reading))

    def _with_symbols(self, hits: list[Hit], value: Any, reading: Reading) -> list[Hit]:
        """Add the places where a symbol stands for the value."""
        if reading.kind is NUMBER and not magnitude_of(reading):
            return sorted(hits + self._dashes, key=lambda hit: hit.index)
        return self._signs_of(value.upper()) if not hits and type(value) is str and len(value) == 3 else hits

    def _signs_of(self, code: str) -> list[Hit]:
        """A currency is mostly printed as its sign."""
        return [
            Hit(page, index, sign.span(), None)
            for index, page in enumerate(self.pages)
            for sign in _CURRENCY_SIGN.finditer(page.text)
            if code in possible_currencies(currency_named(sign[0], True) or "")
        ]

    def orders(self, text: str) -> Iterator[str]:
        """The pages that could have this text, in the other orders in which they can be read."""
        return (view.original for _, view in self._other_orders(text))

    def _other_orders(self, text: str) -> Iterator[tuple[int, Reordered]]:
        words = [word for word in map(letters_of, re.split(r"[\s\d-]+", fold(text))) if word]
        for index, letters in self._letters.items():
            # A word may be broken, or have its letters in reverse.
            if sum(word not in letters and word[::-1] not in letters for word in words) <= (len(words) + 2) // 4:
                if index not in self._reordered:
                    self._reordered[index] = reorderings(self.pages[index])
                yield from ((index, view) for view in self._reordered[index])

    @cached_property
    def _letters(self) -> dict[int, str]:
        return {index: letters_of(fold(page.text)) for index, page in enumerate(self.pages) if page.edges}

    @cached_property
    def _dashes(self) -> list[Hit]:
        """A dash in a cell of its own is a zero."""
        return [
            Hit(page, index, dash.span(), None)
            for index, page in enumerate(self.pages)
            for dash in _DASH.finditer(page.text)
            if is_alone(page, *dash.span())
        ]


def _apart(spans: Iterator[Span]) -> list[Span]:
    """Of spans that overlap, the first and longest."""
    kept: list[Span] = []
    for span in sorted(spans, key=lambda span: (span[0], -span[1])):
        if not kept or span[0] >= kept[-1][1]:
            kept.append(span)
    return kept
