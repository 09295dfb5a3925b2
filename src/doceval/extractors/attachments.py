"""A document that is not text, on its way to a service."""

import base64
import os
import re
from collections.abc import AsyncIterator, Sequence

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
CONVERSION = """set "document" to "images" or "text" in the config"""
# A multiple of three, so that the pieces join into one base64 text.
_PIECE = 3 << 18


def attachments(task: Task) -> list[tuple[str, bytes]]:
    """The file or its page images, each with its media type."""
    files = task.pages if task.data is None else (task.data,)
    return [(_media_type(data, task.path), data) for data in files]


def _media_type(data: bytes, path: str) -> str:
    """Services go by the content, and refuse a JPEG that is called a PNG."""
    found = (kind for kind, signature in _SIGNATURES.items() if re.match(signature, data))
    return next(found, None) or MEDIA_TYPES[os.path.splitext(path)[1].lower()]


def refusal(service: Service, kind: str, size: int = 0) -> str:
    """Why the service can't take such a file, if it can't."""
    if kind == PDF:
        return "" if service.pdf_part else f"{service.name} can't read a PDF; {CONVERSION}"
    if service.most_image_bytes and size > service.most_image_bytes:
        return f"the image is too large: {service.name} takes {service.most_image_bytes >> 20} MB at most"
    return ""


def base64_size(data: bytes) -> int:
    return (len(data) + 2) // 3 * 4


async def stream(around: Sequence[bytes], files: Sequence[bytes]) -> AsyncIterator[bytes]:
    """A request's body, with each file between two of `around`, and no second copy of it in memory."""
    yield around[0]
    for data, after in zip(files, around[1:], strict=True):
        for start in range(0, len(data), _PIECE):
            yield base64.b64encode(data[start : start + _PIECE])
        yield after
