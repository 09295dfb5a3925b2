"""A document that is not text, on its way to a service."""

import base64
import os
import re
from collections.abc import AsyncIterator

from doceval.core.formats import MEDIA_TYPES
from doceval.core.units import Task
from doceval.extractors.protocols import PDF
from doceval.extractors.services import Service

_SIGNATURES = {
    PDF: rb"%PDF-",
    "image/png": rb"\x89PNG",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8",
    "image/webp": rb"(?s)RIFF....WEBP",
}
# A multiple of three, so that the pieces join into one base64 text.
_PIECE = 3 << 18


def media_type(task: Task) -> str:
    """Services go by the content, and refuse a JPEG that is called a PNG."""
    found = (kind for kind, signature in _SIGNATURES.items() if re.match(signature, task.data or b""))
    return next(found, MEDIA_TYPES[os.path.splitext(task.path)[1].lower()])


def refusal(service: Service, kind: str, size: int = 0) -> str:
    """Why the service can't take such a file, if it can't."""
    if kind == PDF:
        return "" if service.pdf_part else f"{service.name} can't read a PDF; convert it to text or to an image"
    if service.most_image_bytes and size > service.most_image_bytes:
        return f"the image is too large: {service.name} takes {service.most_image_bytes >> 20} MB at most"
    return ""


def base64_size(data: bytes) -> int:
    return (len(data) + 2) // 3 * 4


async def stream(before: bytes, data: bytes, after: bytes) -> AsyncIterator[bytes]:
    """A request's body, with no second copy of the document in memory."""
    yield before
    for start in range(0, len(data), _PIECE):
        yield base64.b64encode(data[start : start + _PIECE])
    yield after
