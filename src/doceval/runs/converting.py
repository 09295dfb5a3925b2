"""Give a model the page images or the text of a file that it can't take."""

import os
from collections import Counter

from doceval.core.errors import InputError
from doceval.core.formats import MEDIA_TYPES
from doceval.core.units import Case
from doceval.runs.placing import unread_part
from doceval.runs.project import Project
from doceval.sources.reading import source_of
from doceval.sources.source import Source
from doceval.sources.text import is_text

FILE, IMAGES, TEXT = "file", "images", "text"
_PAGED = (".pdf", ".tif", ".tiff", ".bmp")
# Of one document. No service takes more in a call.
_MOST_PAGES, _MOST_BYTES = 100, 50 << 20


def form_of(case: Case, wanted: str) -> str:
    """The form in which a document is sent, under the config's `document`. `FILE` is as it is."""
    if wanted == FILE or is_text(case):
        return FILE
    extension = os.path.splitext(case.path or "")[1].lower()
    if wanted == IMAGES and extension in _PAGED:
        return IMAGES
    # An Office file has no pages to draw.
    return FILE if wanted == IMAGES and extension in MEDIA_TYPES else TEXT


def forms_note(project: Project, name: str, wanted: str) -> list[str]:
    counts = Counter(form_of(case, wanted) for case in project) if wanted != FILE else Counter()
    forms = {IMAGES: "page images", TEXT: "text"}
    sent = [f"{counts[form]:,} as {words}" for form, words in forms.items() if counts[form]]
    return [f"{name}: in place of their files, documents were sent: {' and '.join(sent)}."] if sent else []


def text_of(project: Project, case: Case, data: bytes) -> str:
    """A model that got only part of a document would be blamed for what it never saw."""
    source = _open(project, case, data, project.inputs.ocr)
    if source.problem or not all(page.is_read for page in source.pages):
        raise InputError(f"{case.filename} can't be sent as text: {unread_part(source, project.inputs.ocr)}")
    return source.text


def images_of(project: Project, case: Case, data: bytes) -> tuple[bytes, ...]:
    source, images = _open(project, case, data, ocr=False), list[bytes]()
    refusal = f"{case.filename} can't be sent as images"
    if not source.pages:
        raise InputError(f"{refusal}: {source.problem or 'it has no pages'}")
    if len(source.pages) > _MOST_PAGES:
        raise InputError(f"{refusal}: it has {len(source.pages):,} pages, and the limit is {_MOST_PAGES}")
    for number in range(1, len(source.pages) + 1):
        images.append(source.page_image(number))
        if sum(map(len, images)) > _MOST_BYTES:
            raise InputError(f"{refusal}: they pass the limit of {_MOST_BYTES >> 20} MB")
    return tuple(images)


def _open(project: Project, case: Case, data: bytes, ocr: bool) -> Source:
    source = source_of(case, data, ocr=ocr, encoding=project.inputs.encoding)
    assert source
    return source
