"""Whether a change in credit is real. The test flips the signs of random halves of the documents, from a fixed seed.

Each function takes one number for each group of documents. Document i is in group i mod GROUPS, in order of id.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from doceval.core.figures import Interval

Floats = NDArray[np.float64]

GROUPS = 1009
# Sums that differ by less are equal.
TIE = 1e-7
# With fewer changed documents, no p-value can reach 0.05.
FEWEST_CHANGED = 6
_DRAWS, _DRAWS_PER_TEST, _MOST_DRAWS = 5000, 40, 40_000
_Z_95_AND_POWER_80 = 1.959964 + 0.841621


@lru_cache(maxsize=2)
def _halves(groups: int, draws: int) -> Floats:
    """A row for each set of groups: the empty one, and then random halves."""
    bits = np.random.PCG64(0).random_raw(-(-draws * groups // 64)).astype("<u8").view(np.uint8)
    return np.vstack([np.zeros(groups), np.unpackbits(bits)[: (draws - 1) * groups].reshape(-1, groups)])


def _half_sums(values: Floats) -> Floats:
    """The sum over each set, and then over each set's complement."""
    sums = _halves(len(values), _DRAWS) @ values
    return np.concatenate([sums, values.sum() - sums])


def p_worse(change: Floats) -> float:
    """One-sided. Making any document worse never raises it."""
    return float((_half_sums(change) >= -TIE).mean())


def p_value(change: Floats) -> float:
    return min(2 * min(p_worse(change), p_worse(-change)), 1.0)


def gap_interval(change: Floats, labelled: Floats, typical_change: float) -> Interval:
    """The middle 95% of the gaps on random halves, widened by one typical change but never across zero."""
    sums, sizes = _half_sums(change), _half_sums(labelled)
    gaps, rank = sums / np.maximum(sizes, TIE), len(sums) // 40
    low = float(np.sort(np.where(sizes > TIE, gaps, -1))[rank])
    high = float(np.sort(np.where(sizes > TIE, gaps, 1))[-1 - rank])
    pad = typical_change / max(float(labelled.sum()), 1)
    return max(low - pad, 0 if low > TIE else -1), min(high + pad, 0 if high < -TIE else 1)


def adjusted_p_values(changes: Sequence[Floats]) -> list[float]:
    """Two-sided, by Westfall and Young's step-down min-P: the chance of any false finding stays at the level asked."""
    draws = min(max(_DRAWS, _DRAWS_PER_TEST * len(changes)), _MOST_DRAWS)

    def flipped(change: Floats) -> Floats:
        """The size of the sum with each set's signs flipped. The first is the sum as observed."""
        sums: Floats = change.sum() - 2 * (_halves(len(change), draws) @ change)
        return np.abs(sums)

    observed = [int(((sums := flipped(change)) >= sums[0] - TIE).sum()) for change in changes]
    order = sorted(range(len(changes)), key=observed.__getitem__)
    adjusted, least = np.ones(len(changes)), np.full(draws, draws)
    for at in reversed(order):
        sums = flipped(changes[at])
        least = np.minimum(least, draws - np.searchsorted(np.sort(sums), sums - TIE))
        adjusted[at] = (least <= observed[at]).mean()
    adjusted[order] = np.maximum.accumulate(adjusted[order])
    return list(map(float, adjusted))


def documents_needed(change: Floats, documents: int) -> int | None:
    """About how many documents would show a gap of this size four times in five."""
    if abs(total := float(change.sum())) < TIE:
        return None
    return int(float(f"{documents * max(_Z_95_AND_POWER_80**2 * float(change @ change) / total**2, 2):.2g}"))


class Changes:
    """One run's credit less another's, and the fields labelled, gathered a document at a time."""

    def __init__(self, documents: int) -> None:
        self._groups = min(documents, GROUPS)
        self._change: dict[int, float] = {}
        self._labelled: dict[int, float] = {}
        self.changed, self._moved = 0, 0.0

    def add(self, position: int, change: float, labelled: float) -> None:
        group = position % GROUPS
        self._labelled[group] = self._labelled.get(group, 0) + labelled
        if abs(change) > TIE:
            self._change[group] = self._change.get(group, 0) + change
            self.changed += 1
            self._moved += abs(change)

    def _by_group(self, sums: dict[int, float]) -> Floats:
        values = np.zeros(self._groups)
        values[list(sums)] = list(sums.values())
        return values

    @property
    def change(self) -> Floats:
        return self._by_group(self._change)

    @property
    def total(self) -> float:
        return total if abs(total := sum(self._change.values())) > TIE else 0.0

    @property
    def difference(self) -> float:
        return self.total / max(sum(self._labelled.values()), 1)

    def interval(self) -> Interval:
        # With no change seen, up to three may have been missed.
        return gap_interval(
            self.change, self._by_group(self._labelled), self._moved / self.changed if self.changed else 3
        )
