"""The small pieces that views are made of."""

import re
from collections.abc import Iterator

from doceval.core.figures import Interval, percent, span
from doceval.core.language import counted, phrase
from doceval.core.units import Object
from doceval.core.verdict import Verdict
from doceval.reports.words import capitalised, meaning

# A stretch of text, and whether it is marked.
Piece = tuple[str, bool]

_WORDS = re.compile(r"[\u2e80-\u9fff]|[^\W\u2e80-\u9fff]+|\s+|.", re.DOTALL)
_LEAST_SHARED = 0.4


def documents_counted(count: int) -> str:
    return counted(count, "{count} document", "{count} documents")


def figure(share: float, interval: Interval) -> Object:
    """The numbers only place a mark on a chart. What is read is the text."""
    return {"text": percent(share), "interval": span(interval), "at": share, "low": interval[0], "high": interval[1]}


def axis(intervals: list[Interval]) -> list[tuple[float, str]]:
    """Three ticks, from the tenth below the lowest interval to 100%."""
    low = min(int(10 * min((low for low, _ in intervals), default=0)) / 10, 0.9)
    return [(share, percent(share, 0)) for share in (low, (low + 1) / 2, 1)]


def link(listing: str, *tags: str) -> Object:
    """To the `values` or the `documents` that have all these tags."""
    return {"list": listing, "tags": tags}


def why(verdict: Verdict) -> str:
    if not verdict.failure_mode:
        return ""
    is_absent = verdict.in_source is False and verdict.cause != "not_in_source"
    said = capitalised(meaning(verdict.cause or verdict.failure_mode))
    return said + phrase("; it is not in the document") * is_absent


def diff(label: str, output: str, context: int | None = None) -> tuple[list[Piece], list[Piece]]:
    """Mark the words that only one side has, unless the two have little in common.

    With `context`, only that many characters are kept around each difference, and a few times that in all.
    """
    from rapidfuzz.distance import Indel

    sides = [_WORDS.findall(text) for text in (label, output)]
    folded = [[word.casefold() for word in side] for side in sides]
    left, right = [(label, False)], [(output, False)]
    if any(map(str.strip, set(folded[0]).intersection(folded[1]))):
        blocks = Indel.opcodes(*folded).as_list()
        marked = [("".join(sides[0][start:end]), tag != "equal") for tag, start, end, _, _ in blocks]
        shared = sum(len(text.strip()) for text, is_marked in marked if not is_marked)
        if shared and shared >= _LEAST_SHARED * min(len(label), len(output)):
            left, right = marked, [("".join(sides[1][start:end]), tag != "equal") for tag, _, _, start, end in blocks]
    return list(_shortened(left, context)), list(_shortened(right, context))


def _shortened(pieces: list[Piece], context: int | None) -> Iterator[Piece]:
    room = 6 * context if context else 0
    for at, (text, is_marked) in enumerate(pieces):
        if context and room <= 0:
            yield "…", False
            return
        if context and len(text) > 4 * context:
            has_both_ends = is_marked or len(pieces) == 1
            start = text[: context * (3 if len(pieces) == 1 else 1)] if at or has_both_ends else ""
            text = f"{start}…{text[-context:] if at < len(pieces) - 1 or has_both_ends else ''}"
        room -= len(text)
        if text:
            yield text, is_marked
