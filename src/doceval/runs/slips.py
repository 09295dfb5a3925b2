"""Find what a mistyped label was copied from."""

import re
from functools import cached_property

from doceval.values.text import normalise

# A shorter text is a slip away from too many others, and a longer one is slow to align.
_SHORTEST, _LONGEST = 6, 300
_CHARACTERS_PER_SLIP, _MOST_SLIPS = 20, 3
# In characters of one document, times the labels looked for.
_MOST_WORK = 20_000_000
_WORDS = re.compile(r"\w+")


class Slips:
    """For one document."""

    def __init__(self, text: str) -> None:
        self._original, self._work = text, 0
        self._found: dict[str, str] = {}

    @cached_property
    def _text(self) -> str:
        return normalise(self._original)

    @cached_property
    def _lower(self) -> str:
        # This is the one letter whose lower case is longer.
        return self._text.replace("İ", "i").lower()

    def nearest(self, label: str) -> str:
        """The document's words that are a few characters from the label, or nothing."""
        if label not in self._found:
            self._found[label] = self._search(label)
        return self._found[label]

    def has_words(self, label: str) -> bool:
        """Whether a phrase may only be broken up, as by the columns beside it."""
        words = _WORDS.findall(normalise(label).lower())
        return sum(map(str.isalpha, words)) > 1 and self._words.issuperset(words)

    @cached_property
    def _words(self) -> set[str]:
        return set(_WORDS.findall(self._lower))

    def _search(self, label: str) -> str:
        from rapidfuzz.distance import OSA
        from rapidfuzz.fuzz import partial_ratio_alignment

        wanted = normalise(label).lower()
        if not _SHORTEST <= len(wanted) <= min(_LONGEST, len(self._lower)) or self._work > _MOST_WORK:
            return ""
        self._work += len(self._lower)
        if not (found := partial_ratio_alignment(wanted, self._lower, score_cutoff=80)):
            return ""
        # The alignment has the label's length, so it may start or end inside a word.
        starts = [at for at in _around(found.dest_start, len(self._lower)) if self._is_edge(at)]
        ends = [at for at in _around(found.dest_end, len(self._lower)) if self._is_edge(at)]
        spans = ((OSA.distance(wanted, self._lower[start:end]), start, end) for start in starts for end in ends)
        slips, start, end = min(spans, default=(0, 0, 0))
        allowed = min(_MOST_SLIPS, 1 + len(wanted) // _CHARACTERS_PER_SLIP)
        return self._text[start:end].strip() if 0 < slips <= allowed else ""

    def _is_edge(self, at: int) -> bool:
        pair = self._lower[max(at - 1, 0) : at + 1]
        # Chinese and Japanese have no spaces between their words.
        return len(pair) < 2 or not pair.isalnum() or max(pair) >= "\u2e80"


def _around(at: int, length: int) -> range:
    return range(max(at - _MOST_SLIPS, 0), min(at + _MOST_SLIPS, length) + 1)
