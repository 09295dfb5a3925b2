"""Read and draw the pages of a PDF. Call this through `isolated`."""

import ctypes
import math
import re
from array import array
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import closing
from ctypes import c_int, c_void_p
from itertools import repeat
from typing import TYPE_CHECKING, Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from doceval.core.errors import MAX_DOCUMENT_CHARS, InputError
from doceval.sources.pages import Page

if TYPE_CHECKING:
    from PIL.Image import Image

# The share of a page that pictures must cover to hold values, and the curves that a few outlined words take.
_LARGE = 0.1
_OUTLINES = 2000
_LINE_END_HYPHEN = re.compile("[\x02\ufffe]")
_UNMAPPED = re.compile("[\0\x01\x03-\x08\x0e-\x1f\x80-\x9f\ue000-\uefff\ufffd]")


def _unchecked(function: Any, result: Any, *arguments: Any) -> Any:
    """With plain addresses for handles, since ctypes' checks and conversions take longer than the call."""
    return ctypes.PYFUNCTYPE(result, *arguments)(_address(function))


def _address(handle: Any) -> int:
    return ctypes.cast(handle, c_void_p).value or 0


_char_box = _unchecked(raw.FPDFText_GetLooseCharBox, c_int, c_void_p, c_int, c_void_p)
_page_object = _unchecked(raw.FPDFPage_GetObject, c_void_p, c_void_p, c_int)
_form_object = _unchecked(raw.FPDFFormObj_GetObject, c_void_p, c_void_p, ctypes.c_ulong)
_count_in_form = _unchecked(raw.FPDFFormObj_CountObjects, c_int, c_void_p)
_count_segments = _unchecked(raw.FPDFPath_CountSegments, c_int, c_void_p)
_kind_of = _unchecked(raw.FPDFPageObj_GetType, c_int, c_void_p)
_get_matrix = _unchecked(raw.FPDFPageObj_GetMatrix, c_int, c_void_p, c_void_p)


def count_pages(data: bytes) -> int:
    with closing(_open(data)) as document:
        return len(document)


def read_pages(data: bytes) -> list[Page]:
    pages, size = [], 0
    with closing(_open(data)) as document:
        for number in range(len(document)):
            try:
                with closing(_load(document, number)) as page:
                    pages.append(_read(page))
            except pdfium.PdfiumError:
                pages.append(Page(is_read=False))
            if (size := size + len(pages[-1].text)) > MAX_DOCUMENT_CHARS:
                raise InputError(f"its text is longer than the limit of {MAX_DOCUMENT_CHARS:,} characters")
    return pages


def draw(data: bytes, number: int, width: int) -> "Image":
    with closing(_open(data)) as document:
        page = document[number - 1]
        # Sizes are rounded up. A very tall page is drawn narrower.
        scale = (width - 0.01) / max(page.get_width(), page.get_height() / 8)
        image: Image = page.render(scale=scale).to_pil().convert("RGB")
        return image


def _open(data: bytes) -> Any:
    try:
        document = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        is_locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        raise InputError("the PDF is encrypted" if is_locked else "the PDF is damaged, or is not a PDF") from None
    document.init_forms()
    return document


def _load(document: Any, index: int) -> Any:
    """What was typed into a form or stamped on a page becomes text when the page is flattened and loaded again."""
    page = document[index]
    has_marks = not all(_is_link(page, at) for at in range(raw.FPDFPage_GetAnnotCount(page)))
    if has_marks and raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY) == raw.FLATTEN_SUCCESS:
        page.close()
        return document[index]
    return page


def _is_link(page: Any, index: int) -> bool:
    annotation = raw.FPDFPage_GetAnnot(page, index)
    kind = raw.FPDFAnnot_GetSubtype(annotation)
    raw.FPDFPage_CloseAnnot(annotation)
    return bool(kind == raw.FPDF_ANNOT_LINK)


def _read(page: Any) -> Page:
    letters = page.get_textpage()
    count = letters.count_chars()
    text = letters.get_text_range() if count else ""
    if len(text) != count:
        text = "".join(chr(min(raw.FPDFText_GetUnicode(letters, at), 0x10FFFF)) for at in range(count))
    edges = array("f", bytes(16 * count))
    first = edges.buffer_info()[0]
    deque(map(_char_box, repeat(_address(letters.raw)), range(count), range(first, first + 16 * count, 16)), maxlen=0)
    # PDFium joins the two lines of a hyphenated word.
    for hyphen in reversed(list(_LINE_END_HYPHEN.finditer(text))):
        edges[4 * hyphen.end() : 4 * hyphen.end()] = array("f", bytes(16))
    text = _LINE_END_HYPHEN.sub("-\n", text).replace("\r", " ")
    # Half of a surrogate pair can't be encoded.
    text = re.sub("([\ud800-\udbff][\udc00-\udfff])|[\ud800-\udfff]", _join_pair, text)
    angles = (raw.FPDFText_GetCharAngle(letters, at) for at in range(0, count, count // 40 + 1))
    turns = Counter(-round(2 * angle / math.pi) % 4 for angle in angles).most_common(1)
    left, bottom, right, top = page.get_bbox()
    is_blank = not text.strip()
    return Page(
        text,
        is_read=not raw.FPDFPage_CountObjects(page) if is_blank else len(_UNMAPPED.findall(text)) < len(text) / 20,
        has_image=_has_picture(page, (right - left) * (top - bottom), count),
        edges=edges,
        frame=(left, top, right, bottom),
        turns=page.get_rotation() // 90,
        turns_to_read=turns[0][0] if turns else 0,
    )


def _join_pair(found: re.Match[str]) -> str:
    """As many characters as there were, so that each keeps its box."""
    return found[1].encode("utf-16", "surrogatepass").decode("utf-16") + "\u200b" if found[1] else "\ufffd"


def _has_picture(page: Any, area: float, characters: int) -> bool:
    """Images, or text that was drawn as shapes."""
    objects = map(_page_object, repeat(_address(page.raw)), range(raw.FPDFPage_CountObjects(page)))
    covered, curves = _drawn(objects)
    return covered > _LARGE * area or curves > max(_OUTLINES, characters)


def _drawn(objects: Iterator[int]) -> tuple[float, int]:
    """The area of the images, and the segments of the shapes that are more than a box."""
    covered, curves = 0.0, 0
    for one in objects:
        if (kind := _kind_of(one)) == raw.FPDF_PAGEOBJ_PATH:
            curves += segments if (segments := _count_segments(one)) > 10 else 0
        elif kind == raw.FPDF_PAGEOBJ_IMAGE:
            covered += _scale(one)
        elif kind == raw.FPDF_PAGEOBJ_FORM:
            inner = _drawn(map(_form_object, repeat(one), range(_count_in_form(one))))
            covered, curves = covered + inner[0] * _scale(one), curves + inner[1]
    return covered, curves


def _scale(one: int) -> float:
    """The area that an object's matrix gives to a unit square."""
    matrix = raw.FS_MATRIX()
    _get_matrix(one, ctypes.addressof(matrix))
    return float(abs(matrix.a * matrix.d - matrix.b * matrix.c))
