"""Say that one run is ahead before all the documents are seen, however often that is asked."""

import math
from collections.abc import Sequence

import numpy as np

from doceval.core.comparison import SIGNIFICANCE
from doceval.core.files import sha256
from doceval.stats.gaps import TIE
from doceval.stats.thresholds import Array

_STAKES = np.array([0.1, 0.25, 0.5, 0.75, 0.95])


def queue_key(document: str, weight: float) -> float:
    """Sorted by this, documents are in a random order in which heavy ones tend to come first. The test needs that."""
    return -math.log((int(sha256(document.encode())[:12], 16) + 1) / 16**12) / weight


def evidence(leads: Array, weights: Array, total: float) -> Array:
    """After each document in queue order, the evidence that one run ends ahead of another.

    A lead is its credit less the other's, and is at most the document's weight in size. `total` is the weight of
    all the documents. If it does not end ahead, the evidence ever reaches E with a chance of at most 1 / E.
    """
    unseen = total - np.cumsum(weights) + weights
    par = np.maximum((leads - np.cumsum(leads)) / unseen, -1 + TIE)
    gains = (leads / weights - par) / (1 + par)
    wealth: Array = np.exp(np.minimum(np.log1p(gains[:, None] * _STAKES).cumsum(0), 50)).mean(1)
    return wealth


def surely_ahead(losses: Array, weights: Sequence[float]) -> int | None:
    """The run that ends with the least loss, once that is sure. `losses` has a row for each document so far."""
    seen, runs = losses.shape
    if not seen or runs < 2:
        return None
    leader, so_far = int(losses.sum(0).argmin()), np.array(weights[:seen])
    for rival in set(range(runs)) - {leader}:
        leads = losses[:, rival] - losses[:, leader]
        is_sure = seen == len(weights) or evidence(leads, so_far, sum(weights)).max() >= (runs - 1) / SIGNIFICANCE
        if leads.sum() <= TIE or not is_sure:
            return None
    return leader
