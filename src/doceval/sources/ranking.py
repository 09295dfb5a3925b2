"""Of a value's places, prefer those by its field's caption and by the rest of its row."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from doceval.core.verdict import Place
from doceval.sources.finding import Finder, Hit
from doceval.sources.layout import gap, is_level
from doceval.sources.pages import turned
from doceval.values.readings import SCALARS, Reader
from doceval.values.search import Span, is_spelled_out

MOST_PLACES = 10
# Only so many places are weighed, from the pages that have the most clues, and against so many of a clue's places.
_MOST_WEIGHED = 60
_NEIGHBOURS = 6
_MOST_CLUES = 12
_NAME_WORDS = re.compile(r"[A-Z]{2,}(?![a-z])|[^\W\d_][^\W\d_A-Z]+")
_IDLE_WORDS = frozenset("of the and or to in by per is value".split())

# How much a word or value says, whether it is a caption, and its places by page.
Clue = tuple[float, bool, dict[int, list[Hit]]]


def best_places(finder: Finder, hits: list[Hit], field: str | None, near: Iterable[Any], read: Reader) -> list[Place]:
    if len(hits) > 1:
        clues = _clues(finder, field, near, read)
        if len(hits) > _MOST_WEIGHED:
            worth = {
                index: sum(weight for weight, _, pages in clues if index in pages)
                for index in {hit.index for hit in hits}
            }
            hits = sorted(hits, key=lambda hit: -worth[hit.index])[:_MOST_WEIGHED]
        hits = sorted(hits, key=lambda hit: -_score(hit, clues, finder.closeness))
    return [hit.place or _place(hit) for hit in hits[:MOST_PLACES]]


def _clues(finder: Finder, field: str | None, near: Iterable[Any], read: Reader) -> list[Clue]:
    words = [word.lower() for word in _NAME_WORDS.findall((field or "").rpartition(".")[2])]
    captions = [word for word in dict.fromkeys([*words, " ".join(words)]) if word and word not in _IDLE_WORDS]
    values = [value for value in near if type(value) in SCALARS and is_spelled_out(read(value))][:_MOST_CLUES]
    clues = []
    for is_caption, value in [(True, word) for word in captions] + [(False, value) for value in values]:
        if value not in finder.rankings:
            finder.rankings[value] = pages = defaultdict(list)
            for hit in finder.find(value, read, reorder=False):
                pages[hit.index].append(hit)
        if pages := finder.rankings[value]:
            # What is everywhere says little.
            clues.append((0.7 if is_caption else 1.5 / sum(map(len, pages.values())) ** 0.5, is_caption, pages))
    return clues


def _score(hit: Hit, clues: list[Clue], known: dict[Any, float]) -> float:
    score = -1.0 * _is_fragment(hit)
    for weight, is_caption, pages in clues:
        if not (others := pages.get(hit.index)):
            continue
        # Each row of a table asks again about the same captions and common values.
        if (closeness := known.get(key := (hit, others[0], is_caption))) is None:
            if len(others) > 2 * _NEIGHBOURS:
                at = bisect_left(others, hit.spans[0], key=_first_span)
                others = others[max(at - _NEIGHBOURS, 0) : at + _NEIGHBOURS]
            closeness = known[key] = max([_closeness(hit, other, is_caption) for other in others])
        score += weight * closeness
    return score


def _first_span(hit: Hit) -> Span:
    return hit.spans[0]


def _is_fragment(hit: Hit) -> bool:
    """Whether it is only a part of a date, a code or a longer word."""
    text, start, end = hit.page.text, hit.spans[0][0], hit.spans[-1][1]
    return _is_joined(text[max(start - 2, 0) : start][::-1]) or _is_joined(text[end : end + 2])


def _is_joined(side: str) -> bool:
    return side[:1].isalnum() or (side[:1] in "/-:." and side[1:].isalnum())


def _closeness(hit: Hit, other: Hit, is_caption: bool) -> float:
    """From 0 to 1."""
    (start, end), (other_start, other_end), page = hit.spans[0], other.spans[0], hit.page
    if start < other_end and other_start < end:
        return 0
    if not page.edges:
        first, last = min(end, other_end), max(start, other_start)
        lines = page.text.count("\n", first, min(last, first + 2000))
        return (1 if other_start < start or not is_caption else 0.6) / (1 + lines + (last - first) / 200)
    box, beside = hit.box, other.box
    across = gap(box, beside)
    if is_level(box, beside):
        return 1 - max(across, 0) * (0.7 if is_caption else 0.2)
    down = max(box[1] - beside[3], beside[1] - box[3], 0)
    rows = down / max(min(box[3] - box[1], beside[3] - beside[1]), 0.005)
    if is_caption and across < 0.01 and beside[1] < box[1]:
        # The heading of its column.
        return 0.4 + 0.5 / (1 + rows)
    return 0.05 + 0.45 / (1 + rows / 2 + 5 * max(across, 0))


def _place(hit: Hit) -> Place:
    page, spans = hit.page, hit.spans
    box = None
    if page.edges:
        shown = turned(hit.box, page.turns - page.turns_to_read)
        left, top, right, bottom = [0.0 if edge < 0 else 1.0 if edge > 1 else round(edge, 4) for edge in shown]
        box = left, top, right, bottom
    if len(spans) == 1:
        hit.place = Place(hit.index + 1, box, page.text[slice(*spans[0])], spans[0])
    else:
        assert hit.view
        hit.place = Place(hit.index + 1, box, hit.view.original_text(*hit.span))
    return hit.place
