"""A page's text, and where each character of it stands."""

import re
from array import array
from dataclasses import dataclass, field

from doceval.core.verdict import Box

WORDS = re.compile(r"\S+")


@dataclass
class Page:
    text: str = ""
    # False if its text is unknown: a scan without OCR, or a font that doesn't say what its letters are.
    is_read: bool = True
    # Whether it has a picture large enough to hold values.
    has_image: bool = False
    is_ocr: bool = False
    # Four edges for each character, in the units of `frame`. Empty where there is only text.
    edges: "array[float]" = field(default_factory=lambda: array("f"), repr=False)
    frame: Box = (0, 0, 1, 1)
    # The clockwise quarter turns that display the page, and those that put its text upright.
    turns: int = 0
    turns_to_read: int = 0

    @property
    def is_known(self) -> bool:
        """Whether what is not in its text is not on the page."""
        return self.is_read and (self.is_ocr or not self.has_image)

    def box(self, start: int, end: int, turns: int) -> Box:
        """Around a stretch of the text that is not blank."""
        if len(self.text[start:end].split(None, 1)[0]) == end - start:
            edges = self.edges[4 * start : 4 * end].tolist()
        else:
            edges = []
            for word in WORDS.finditer(self.text, start, end):
                edges += self.edges[4 * word.start() : 4 * word.end()]
        across, down = sorted(edges[::2]), sorted(edges[1::2])
        x, y, right, bottom = self.frame
        width, height = right - x, bottom - y
        # A PDF's heights run upwards.
        top, bottom = (down[0], down[-1]) if height > 0 else (down[-1], down[0])
        box = (across[0] - x) / width, (top - y) / height, (across[-1] - x) / width, (bottom - y) / height
        return turned(box, turns) if turns else box


def turned(box: Box, turns: int) -> Box:
    for _ in range(turns % 4):
        box = (1 - box[3], box[0], 1 - box[1], box[2])
    return box


def around(boxes: list[Box]) -> Box:
    if len(boxes) == 1:
        return boxes[0]
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)
