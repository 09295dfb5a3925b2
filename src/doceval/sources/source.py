"""A document in which values and quotes can be looked for."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from doceval.core.errors import InputError
from doceval.core.rules import Rule, Schema
from doceval.core.verdict import Place
from doceval.sources.finding import Finder
from doceval.sources.misreading import Misreadings
from doceval.sources.pages import Page
from doceval.sources.ranking import best_places
from doceval.values.readings import Reader, Reading, make_reader
from doceval.values.search import is_spelled_out
from doceval.values.text import normalise

_ANY_VALUE = make_reader(Rule(), Schema())
_WIDEST = 5000
_LAYOUT = re.compile(r" |(?<=[^\W\d])-(?= ?[^\W\d])")


class Document:
    """How one kind of document is read."""

    path = "the text"
    # The text that a model would be given, if it is a text file. It is set once the pages are read.
    verbatim: str | None = None
    # Whether its line breaks and spacing are a matter of layout.
    is_laid_out = False

    def read_pages(self) -> list[Page]:
        raise NotImplementedError

    def page_image(self, number: int, width: int) -> bytes:
        raise InputError(f"{self.path}: only PDFs and images have pages to show")


class Source:
    """A document. Its text is read when it is first needed."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._read: tuple[list[Page], str | None] | None = None

    def _contents(self) -> tuple[list[Page], str | None]:
        if self._read is None:
            try:
                self._read = self._document.read_pages(), None
            except InputError as error:
                self._read = [], str(error)
        return self._read

    @property
    def pages(self) -> Sequence[Page]:
        """A document that has no pages of its own is one page. One that can't be read has none."""
        return self._contents()[0]

    @property
    def problem(self) -> str | None:
        """Why it can't be read."""
        return self._contents()[1]

    @property
    def text(self) -> str:
        return "\n\n".join(page.text for page in self.pages)

    @property
    def has_page_images(self) -> bool:
        return type(self._document).page_image is not Document.page_image

    def page_image(self, number: int, width: int = 1200) -> bytes:
        """A page of a PDF or an image, counted from 1, as a JPEG that is at most `width` pixels wide."""
        return self._document.page_image(number, min(max(width, 1), _WIDEST))

    def locate(
        self, value: Any, field: str | None = None, near: Iterable[Any] = (), read: Reader | None = None
    ) -> list[Place] | None:
        """The best places of a value, best first. Empty if it is surely absent, and None if that can't be told.

        A place is better if it is by the caption of the `field`, or by the values that are `near` it in its row.
        `read` is the reader of the field's type. A list is found if each of its items is, and has a place for each.
        """
        read = read or _ANY_VALUE
        if type(value) is list:
            each = [self.locate(item, field, near, read) for item in value if _has_words(item, read)]
            if [] in each:
                return []
            return [places[0] for places in each if places] if each and all(each) else None
        if not is_spelled_out(reading := read(value)):
            return None
        if hits := self._finder.find(value, read, reading):
            return best_places(self._finder, hits, field, near, _ANY_VALUE)
        return [] if self._is_absent(value, reading) else None

    def has_value(self, value: Any, read: Reader | None = None) -> bool | None:
        """Whether `locate` would find it, which is quicker to tell than where. None if that can't be told."""
        read = read or _ANY_VALUE
        if type(value) is list:
            each = [self.has_value(item, read) for item in value if _has_words(item, read)]
            return False if False in each else (bool(each) and all(each)) or None
        if not is_spelled_out(reading := read(value)):
            return None
        return True if self._finder.has(value, read, reading) else False if self._is_absent(value, reading) else None

    def _is_absent(self, value: Any, reading: Reading) -> bool:
        """Of a value that was not found."""
        return self._is_known and not (self._misreadings and self._misreadings.may_hide(value, reading))

    def has_quote(self, quote: str) -> bool | None:
        """None if that can't be told. In plain text a quote must be exact; elsewhere the layout doesn't count."""
        if not self._has_text:
            return None
        document = self._document
        if quote in (document.verbatim or ""):
            return True
        if document.is_laid_out and (wanted := _without_layout(quote)):
            if wanted in self._without_layout or any(wanted in _without_layout(t) for t in self._finder.orders(quote)):
                return True
            if any(page.is_ocr for page in self.pages):
                # OCR misreads too much to call a quote false.
                return True if self._finder.find(quote, _ANY_VALUE) else None
        return False if self._is_known else None

    @cached_property
    def _finder(self) -> Finder:
        return Finder(self.pages)

    @cached_property
    def _misreadings(self) -> Misreadings | None:
        pages = [page for page in self.pages if page.is_ocr]
        return Misreadings(pages) if pages else None

    @cached_property
    def _without_layout(self) -> str:
        return _without_layout(self.text)

    @cached_property
    def _has_text(self) -> bool:
        return any(page.is_read or page.text.strip() for page in self.pages)

    @cached_property
    def _is_known(self) -> bool:
        return bool(self.pages) and all(page.is_known for page in self.pages)


def _has_words(value: Any, read: Reader) -> bool:
    if type(value) is list:
        return any(_has_words(item, read) for item in value)
    return is_spelled_out(read(value))


def _without_layout(text: str) -> str:
    """Two numbers stay two."""
    return _LAYOUT.sub("", re.sub(r"(?<=\d) (?=\d)", "\n", normalise(text)))
