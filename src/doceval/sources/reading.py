"""Open a document of any kind as a `Source`."""

import os
from functools import cached_property

from doceval.core.errors import MAX_DOCUMENT_CHARS, MAX_PAGES, InputError
from doceval.core.files import PathLike, read_bytes, sha256
from doceval.core.formats import IMAGE_EXTENSIONS, OFFICE_EXTENSIONS, TEXT_EXTENSIONS
from doceval.core.units import Case
from doceval.sources.escapes import unescaped
from doceval.sources.isolation import SECONDS, isolated
from doceval.sources.markup import email_page, html_page
from doceval.sources.ocr import require_ocr, with_ocr
from doceval.sources.pages import Page
from doceval.sources.source import Document, Source
from doceval.sources.text import document_text

_SECONDS_A_PAGE = 0.1


def read_source(path: PathLike, *, ocr: bool = False, encoding: str | None = None) -> Source:
    """Open a PDF, image, Office file, web page, email or text, to look for values in it.

    With `ocr`, scans and large pictures are read too. Raises `InputError` for a broken, encrypted or enormous file.
    """
    if ocr:
        require_ocr()
    document = _open(os.fspath(path), None, ocr, encoding)
    source = Source(document)
    if isinstance(document, _Drawn):
        # Its text can wait, as only a page's image may be wanted.
        document.count_pages()
    elif source.problem:
        raise InputError(source.problem)
    return source


def source_of(
    case: Case, data: bytes | None = None, *, ocr: bool = False, encoding: str | None = None
) -> Source | None:
    """None for a case that has no document. Nothing is read yet; what goes wrong later is its `problem`."""
    if case.path:
        return Source(_open(case.path, data, ocr, encoding))
    return None if case.text is None else Source(_Given(case.text))


def _open(path: str, data: bytes | None, ocr: bool, encoding: str | None) -> Document:
    name = path.lower()
    kind = _Drawn if name.endswith((".pdf", *IMAGE_EXTENSIONS)) else _Text if name.endswith(TEXT_EXTENSIONS) else _File
    return kind(path, data, ocr, encoding)


class _Given(Document):
    def __init__(self, text: str) -> None:
        self.verbatim = text

    def read_pages(self) -> list[Page]:
        return [Page(self.verbatim or "")]


class _File(Document):
    is_laid_out = True

    def __init__(self, path: str, data: bytes | None, ocr: bool, encoding: str | None) -> None:
        self.path, self._given, self._ocr, self._encoding = path, data, ocr, encoding

    @cached_property
    def _data(self) -> bytes:
        return self._given or read_bytes(self.path)

    def read_pages(self) -> list[Page]:
        if not self.path.lower().endswith(OFFICE_EXTENSIONS):
            raise InputError(f"{self.path}: the text of this type of file can't be read")
        pages: list[Page] = isolated("office.read_pages", self.path, self._data)
        self._check_length(pages[0].text)
        return pages

    def _check_length(self, text: str) -> None:
        if len(text) > MAX_DOCUMENT_CHARS:
            raise InputError(f"{self.path}: its text is longer than the limit of {MAX_DOCUMENT_CHARS:,} characters")


class _Text(_File):
    is_laid_out = False

    def read_pages(self) -> list[Page]:
        text, name = document_text(self._data, self.path, self._encoding), self.path.lower()
        self._check_length(text)
        self.verbatim = text
        if name.endswith((".html", ".htm")):
            self.is_laid_out = True
            # Deeply nested tags can keep a parser busy for minutes.
            return [isolated("markup.html_page", self.path, text) if len(text) > 50_000 else html_page(text)]
        if name.endswith(".eml"):
            self.is_laid_out = b"text/html" in self._data
            return [email_page(self._data, self.path, self._encoding)]
        return [Page(unescaped(text, name))]


class _Drawn(_File):
    """A PDF or an image."""

    _count = 0

    @property
    def _is_pdf(self) -> bool:
        return b"%PDF-" in self._data[:1024] or self.path.lower().endswith(".pdf")

    def count_pages(self) -> int:
        module = "pdfs" if self._is_pdf else "images"
        self._count = self._count or isolated(f"{module}.count_pages", self.path, self._data)
        if self._count > MAX_PAGES:
            raise InputError(f"{self.path}: it has {self._count:,} pages, more than the limit of {MAX_PAGES:,}")
        return self._count

    def read_pages(self) -> list[Page]:
        count = self.count_pages()
        pages = [Page(is_read=False, has_image=True) for _ in range(count)]
        if self._is_pdf:
            pages = isolated("pdfs.read_pages", self.path, self._data, seconds=SECONDS + _SECONDS_A_PAGE * count)
        if not self._ocr or all(page.is_known for page in pages):
            return pages
        digest = sha256(self._data)
        return [
            page if page.is_known else with_ocr(page, self.path, self._data, digest, self._is_pdf, number)
            for number, page in enumerate(pages, 1)
        ]

    def page_image(self, number: int, width: int) -> bytes:
        if not 1 <= number <= self.count_pages():
            raise InputError(f"{self.path}: there is no page {number}, as it has {self._count}")
        image: bytes = isolated("images.page_image", self.path, self._data, self._is_pdf, number, width)
        return image
