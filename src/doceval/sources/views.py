"""Pages as one folded text, and the way back from that text to the pages."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate

from doceval.values.search import Searchable, Span
from doceval.values.text import fold

# Whole words, so that each piece folds as it does in the whole.
_PIECES = re.compile(r"\S.{0,60}\S*")
_SPACES = re.compile(r"\s\s+")


class Folded:
    def __init__(self, text: str) -> None:
        self.original, self.text = text, fold(text)

    def unfold(self, start: int, end: int) -> Span:
        """Folding moves spaces about, so the other characters are counted."""
        if len(self.text) == len(self.original.rstrip()) and self.original.isascii():
            return start, end
        if self._shifts:
            offsets, shifts = self._shifts
            start, end = start + (self.text[start] == " "), end - (self.text[end - 1] == " ")
            return start + shifts[bisect_right(offsets, start)], end + shifts[bisect_left(offsets, end)]
        before = start - self.text.count(" ", 0, start)
        return self._after(before + 1) - 1, self._after(before + end - start - self.text.count(" ", start, end))

    @cached_property
    def _shifts(self) -> tuple[list[int], list[int]] | None:
        """Where spaces were dropped, and how many so far. None if folding changed the length of a word."""
        original = self.original
        if not original.isascii() and list(map(len, original.split())) != list(map(len, self.text.split())):
            return None
        offsets, shifts = list[int](), [len(original) - len(original.lstrip())]
        for spaces in _SPACES.finditer(original, shifts[0]):
            start, end = spaces.span()
            shifts.append(shifts[-1] + end - start - 1)
            offsets.append(end - shifts[-1])
        return offsets, shifts

    def _after(self, count: int) -> int:
        """The end of the shortest start of the original that folds to so many characters."""
        pieces, counts = self._pieces
        index = min(bisect_left(counts, count, 1), len(pieces)) - 1
        piece, count = pieces[index][0], count - counts[index]
        size = _ascii_size if piece.isascii() else _size
        return pieces[index].start() + bisect_left(range(len(piece)), count, key=lambda end: size(piece[:end]))

    @cached_property
    def _pieces(self) -> tuple[list[re.Match[str]], list[int]]:
        pieces = list(_PIECES.finditer(self.original))
        return pieces, [0, *accumulate(_size(piece[0]) for piece in pieces)]


def _size(text: str) -> int:
    return _ascii_size(text if text.isascii() else fold(text))


def _ascii_size(text: str) -> int:
    return len("".join(text.split()))


class View(Searchable):
    """Several texts in turn, so that a value may run from one into the next."""

    def __init__(self, texts: Sequence[str], *, is_ocr: bool = False) -> None:
        self._parts = [Folded(text) for text in texts]
        self._starts = [0, *accumulate(len(part.text) + bool(part.text) for part in self._parts)]
        super().__init__(" ".join([part.text for part in self._parts if part.text]), is_ocr=is_ocr)

    def part_at(self, offset: int) -> int:
        return bisect_right(self._starts, offset) - 1

    def unfold(self, start: int, end: int) -> tuple[int, Span]:
        """The text in which a span starts, and as much of the span as is in that text."""
        index = self.part_at(start)
        part, offset = self._parts[index], self._starts[index]
        return index, part.unfold(start - offset, min(end - offset, len(part.text)))

    def original_text(self, start: int, end: int) -> str:
        index, span = self.unfold(start, end)
        return self._parts[index].original[slice(*span)]
