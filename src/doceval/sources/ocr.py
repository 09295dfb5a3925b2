"""Read the text in a page's picture, and remember it under `.doceval/ocr`."""

import json
import os
from array import array
from contextlib import suppress
from dataclasses import replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from doceval.core.errors import missing_extra
from doceval.core.verdict import Box
from doceval.sources.isolation import isolated
from doceval.sources.pages import Page, turned

CACHE = Path(".doceval/ocr")
_SECONDS = 120
_WIDTH = 1700

Line = tuple[str, Box]


def has_ocr() -> bool:
    return bool(find_spec("rapidocr") and find_spec("onnxruntime"))


def require_ocr() -> None:
    if not has_ocr():
        raise missing_extra("OCR", "ocr")


def with_ocr(page: Page, path: str, data: bytes, digest: str, is_pdf: bool, number: int) -> Page:
    """The page, with what OCR reads on it after the text that it had."""
    from importlib.metadata import version

    file = CACHE / f"{digest}-{number}-{version('rapidocr')}.json"
    try:
        lines = json.loads(file.read_bytes())
    except (OSError, ValueError):
        lines = isolated("ocr.recognise", path, data, is_pdf, number, seconds=_SECONDS)
        with suppress(OSError):
            CACHE.mkdir(parents=True, exist_ok=True)
            (CACHE.parent / ".gitignore").write_text("*\n")
            file.write_text(json.dumps(lines))
    if not lines:
        return page
    text, edges = [page.text], array("f", page.edges)
    x, y, width, height = page.frame[0], page.frame[1], page.frame[2] - page.frame[0], page.frame[3] - page.frame[1]
    for line, (start, top, end, bottom) in lines:
        text.append(f"\n{line}")
        edges.extend((0, 0, 0, 0))
        # A line's characters are taken to be equally wide, unless it runs down the page.
        step = (end - start) / len(line) if len(line) < 4 or end - start > bottom - top else 0
        for at in range(len(line)):
            box = turned((start + at * step, top, start + (at + 1) * step if step else end, bottom), -page.turns)
            edges.extend((x + box[0] * width, y + box[1] * height, x + box[2] * width, y + box[3] * height))
    turns = page.turns_to_read if page.text.strip() else page.turns
    return replace(page, text="".join(text), edges=edges, is_read=True, is_ocr=True, turns_to_read=turns)


def recognise(data: bytes, is_pdf: bool, number: int) -> list[Line]:
    """Call this through `isolated`."""
    from doceval.sources.images import draw

    image = draw(data, is_pdf, number, _WIDTH)
    found = _engine()(image)
    lines = []
    for text, corners in zip(found.txts or (), () if found.boxes is None else found.boxes, strict=False):
        (left, top), (right, bottom) = corners.min(0) / image.size, corners.max(0) / image.size
        if text.strip():
            lines.append((text.strip(), (float(left), float(top), float(right), float(bottom))))
    return lines


@cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    threads = min(os.cpu_count() or 1, 4)
    return RapidOCR(params={"EngineConfig.onnxruntime.intra_op_num_threads": threads})
