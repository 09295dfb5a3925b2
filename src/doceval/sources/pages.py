"""A page's text, and where each character of it stands."""

import re
from array import array
from dataclasses import dataclass, field

# Left, top, right and bottom, in shares of the page.
Box = tuple[float, float, float, float]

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
        edges = array("f")
        for word in WORDS.finditer(self.text, start, end):
            edges += self.edges[4 * word.start() : 4 * word.end()]
        x, y, width, height = self.frame[0], self.frame[1], self.frame[2] - self.frame[0], self.frame[3] - self.frame[1]
        across, down = edges[::2], edges[1::2]
        top, bottom = sorted(((min(down) - y) / height, (max(down) - y) / height))
        return turned(((min(across) - x) / width, top, (max(across) - x) / width, bottom), turns)


def turned(box: Box, turns: int) -> Box:
    for _ in range(turns % 4):
        box = (1 - box[3], box[0], 1 - box[1], box[2])
    return box


def around(boxes: list[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)
