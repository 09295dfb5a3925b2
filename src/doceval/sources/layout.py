"""Read a page by where its words stand, since a PDF may store them in any order."""

import re
from bisect import bisect_left, bisect_right
from itertools import accumulate
from typing import NamedTuple

from doceval.core.patterns import regex
from doceval.core.verdict import Box
from doceval.sources.pages import WORDS, Page, around
from doceval.sources.views import View
from doceval.values.search import Span

_RIGHT_TO_LEFT = "\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
_IS_RIGHT_TO_LEFT = re.compile(f"[{_RIGHT_TO_LEFT}]").search
# Right-to-left text is put in order a character at a time, with numbers and Latin words kept whole.
_SIGNS = regex(r"[0-9A-Za-z]+(?:[.,/:-][0-9A-Za-z]+)*|\S")
_MIRRORED = str.maketrans("()[]", ")(][")
_CELL_BEFORE = regex(r"(?:\t|  |[|:$€£¥]) *$")
_CELL_AFTER = regex(r" *(?:[\t\r\n|%]|$)|  ")


class Word(NamedTuple):
    box: Box
    start: int
    end: int


class Reordered(View):
    """A page's words in another order."""

    def __init__(self, page: Page, words: list[Word], mirror: bool = False) -> None:
        self._words = words
        texts = [page.text[word.start : word.end] for word in words]
        for at in range(len(words) - 1):
            texts[at] += "" if _touch(words[at].box, words[at + 1].box) else " "
        self._word_starts = [0, *accumulate(map(len, texts))]
        self.original = "".join(texts).translate(_MIRRORED if mirror else {})
        super().__init__([self.original], is_ocr=page.is_ocr)

    def spans_on_page(self, start: int, end: int) -> list[Span]:
        spans: list[Span] = []
        for at in range(bisect_right(self._word_starts, start) - 1, bisect_left(self._word_starts, end)):
            word, offset = self._words[at], self._word_starts[at]
            first, last = word.start + max(start - offset, 0), min(word.start + end - offset, word.end)
            if spans and 0 <= first - spans[-1][1] <= 1:
                first = spans.pop()[0]
            spans.append((first, last))
        return spans


def reorderings(page: Page) -> list[Reordered]:
    """The page row by row, and column by column."""
    is_right_to_left = bool(_IS_RIGHT_TO_LEFT(page.text))
    pieces = (_SIGNS if is_right_to_left else WORDS).finditer(page.text)
    rows = _rows([Word(page.box(*piece.span(), page.turns_to_read), *piece.span()) for piece in pieces])
    rows = [row[::-1] if is_right_to_left else row for row in rows]
    cells = [_cells(row) for row in rows]
    if is_right_to_left:
        cells = [[_latin_forwards(page, cell) for cell in row] for row in cells]
    else:
        cells = [[sorted(cell, key=_left) for cell in row] for row in cells]
    orders = [word for row in cells for cell in row for word in cell], _by_columns(cells)
    # Producers disagree on which way a right-to-left bracket is stored.
    return [Reordered(page, words, mirror) for words in orders for mirror in {False, is_right_to_left}]


def _rows(words: list[Word]) -> list[list[Word]]:
    rows: list[list[Word]] = []
    for word in sorted(words, key=lambda word: word.box[1] + word.box[3]):
        if not rows or not is_level(rows[-1][0].box, word.box):
            rows.append([])
        rows[-1].append(word)
    return [sorted(row, key=lambda word: word.box[0] + word.box[2]) for row in rows]


def _left(word: Word) -> float:
    return word.box[0]


def _cells(row: list[Word]) -> list[list[Word]]:
    cells: list[list[Word]] = []
    for word in row:
        if not cells or gap(cells[-1][-1].box, word.box) > 0.8 * (word.box[3] - word.box[1]):
            cells.append([])
        cells[-1].append(word)
    return cells


def _latin_forwards(page: Page, cell: list[Word]) -> list[Word]:
    """On a right-to-left page, a cell with no such letters still runs from the left."""
    is_right_to_left = any(_IS_RIGHT_TO_LEFT(page.text, word.start, word.end) for word in cell)
    return cell if is_right_to_left else sorted(cell, key=_left)


def _by_columns(rows: list[list[list[Word]]]) -> list[Word]:
    """Each cell is followed by the one just under it."""
    columns: list[list[Word]] = []
    open_ends: list[tuple[Box, list[Word]]] = []
    for row in rows:
        ends = []
        for cell in row:
            box = around([word.box for word in cell])
            open_ends = [end for end in open_ends if box[1] - end[0][3] < 1.5 * (end[0][3] - end[0][1])]
            above = min(open_ends, key=lambda end: gap(end[0], box), default=None)
            if above is None or gap(above[0], box) >= 0:
                columns.append([])
                column = columns[-1]
            else:
                open_ends, column = [end for end in open_ends if end is not above], above[1]
            column += cell
            ends.append((box, column))
        open_ends += ends
    return [word for column in columns for word in column]


# These two are the inner loops of reordering and ranking, where `min` and `max` would take most of the time.
def gap(one: Box, other: Box) -> float:
    """Across the page. It is negative where one is over the other."""
    return (one[0] if one[0] > other[0] else other[0]) - (one[2] if one[2] < other[2] else other[2])


def is_level(one: Box, other: Box) -> bool:
    """Whether they share over half the height of the lower, which is when the middle of either is beside the other."""
    return 2 * other[1] < one[1] + one[3] < 2 * other[3] or 2 * one[1] < other[1] + other[3] < 2 * one[3]


def _touch(one: Box, other: Box) -> bool:
    return gap(one, other) < 0.12 * (one[3] - one[1]) and is_level(one, other)


def is_alone(page: Page, start: int, end: int) -> bool:
    """Whether a dash has a cell to itself, and so is no hyphen, range or bullet."""
    text = page.text
    if not page.edges:
        return bool(_CELL_BEFORE.search(text[max(start - 8, 0) : start]) and _CELL_AFTER.match(text, end))
    box = page.box(start, end, page.turns_to_read)
    beside = len(text[:start].rstrip()) - 1, len(text) - len(text[end:].lstrip())
    others = [page.box(at, at + 1, page.turns_to_read) for at in beside if 0 <= at < len(text) and text[at].isalnum()]
    is_bullet = (
        text[beside[1] : beside[1] + 1].isalpha()
        and "\n" not in text[end : beside[1]]
        and "\n" in text[beside[0] : start]
    )
    return not is_bullet and not any(is_level(box, other) and gap(box, other) < other[3] - other[1] for other in others)
