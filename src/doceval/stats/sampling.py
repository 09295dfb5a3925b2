"""Estimate a run's accuracy from the part of its cells that a person has reviewed."""

import numpy as np

from doceval.stats.gaps import TIE
from doceval.stats.intervals import FEWEST_FOR_SPREAD, Z_95, share_interval, t_95
from doceval.stats.thresholds import Array

# With its 95% interval.
Estimate = tuple[float, float, float]


def reviewed_accuracy(
    disputed: Array, agreed: Array, keys: Array, lost: Array, audited: Array, lost_agreed: Array
) -> Estimate:
    """The first three are the cells and queue keys of every document, in queue order.

    `lost` is the run's loss on disputed cells in the documents passed so far, and `lost_agreed` its loss on agreed
    cells in those at the positions `audited`.
    """
    seen, cells = len(lost), disputed + agreed
    # One over each document's chance of having come up by now.
    weights = 1 / -np.expm1(-np.maximum(disputed, 1) * (keys[seen] if seen < len(keys) else np.inf))
    share = _rate(disputed, cells, np.ones(len(cells))) * disputed.any()
    in_disputed = _rate(lost, disputed[:seen], weights[:seen])
    in_agreed = _rate(lost_agreed, agreed[audited], weights[audited])
    error = share[0] * in_disputed[0] + (1 - share[0]) * in_agreed[0]
    reaches = (
        share[0] * (in_disputed[1:] - in_disputed[0]),
        (1 - share[0]) * (in_agreed[1:] - in_agreed[0]),
        np.sort((in_disputed[0] - in_agreed[0]) * (share[1:] - share[0])),
    )
    down, up = np.sqrt(np.square(reaches).sum(0))
    return float(1 - error), float(max(1 - error - up, 0)), float(min(1 - error + down, 1))


def _rate(parts: Array, sizes: Array, weights: Array) -> Array:
    """A rate and its interval, as `accuracy_interval` gives it, for documents that had unequal chances."""
    parts, weights, sizes = parts[sizes > 0], weights[sizes > 0], sizes[sizes > 0]
    if not (count := len(sizes)):
        return np.array([0.5, 0, 1])
    masses = weights * sizes
    total = masses.sum()
    rate, worth = weights @ parts / total, total**2 / (masses @ masses)
    if count >= FEWEST_FOR_SPREAD and TIE < rate < 1 - TIE:
        spread, pairs = rate * (1 - rate), 1 - 1 / sizes
        influences = (weights * (parts - rate * sizes) / (total - masses)) ** 2 * (count - 1) / count
        excess = (influences * (total / masses) ** 2 / spread - 1 / sizes).sum()
        correlation = np.clip(excess / max(pairs.sum(), TIE), 0, 1)
        variance = 0.6 * influences.sum() + 0.4 * spread * (masses**2 @ (1 / sizes + correlation * pairs)) / total**2
        worth = min(spread / variance * (Z_95 / t_95(count - 1)) ** 2, sizes.sum())
    return np.array([rate, *share_interval(rate, worth)])
