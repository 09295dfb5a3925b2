"""Say that one run is ahead before all the documents are seen, however often that is asked."""

import math
from collections.abc import Sequence

import numpy as np

from doceval.core.comparison import SIGNIFICANCE
from doceval.core.files import sha256
from doceval.stats.gaps import TIE
from doceval.stats.thresholds import Array

MARGIN = 0.01
# It leaves most of the 5% to the gate at the run's end.
_EARLY_FAILURE = 200
_STAKES = np.array([0.1, 0.25, 0.5, 0.75, 0.95])


def queue_key(document: str, weight: float) -> float:
    """Sorted by this, documents are in a random order in which heavy ones tend to come first. The test needs that."""
    return -math.log((int(sha256(document.encode())[:12], 16) + 1) / 16**12) / weight


def evidence(leads: Array, weights: Array, total: float, margin: float = 0, least_par: float = -1 + TIE) -> Array:
    """After each document in queue order, the evidence that one run ends ahead of another.

    A lead is its credit less the other's, and is at most the document's weight in size. `total` is the weight of
    all the documents. If it does not end ahead, the evidence ever reaches E with a chance of at most 1 / E.
    A `margin` is a share of the total by which it may end behind. With a `least_par` of 0, an early lead is not banked.
    """
    unseen = total - np.cumsum(weights) + weights
    par = np.maximum((leads - np.cumsum(leads) - margin * total) / unseen, least_par)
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


def dropped(credits: dict[int, list[float]], weights: Array, variants: int) -> dict[int, tuple[int, bool]]:
    """Of the live variants, those to stop. Each has the variant that beat it, and whether it is surely behind that one.

    If none is surely behind, all stop once none can end more than `MARGIN` ahead of the leader.
    """
    so_far, bar = {at: np.array(own) for at, own in credits.items()}, (variants - 1) / SIGNIFICANCE
    leader = max(so_far, key=lambda at: so_far[at].sum())

    def is_ahead(one: int, other: int, margin: float) -> bool:
        leads = so_far[one] - so_far[other]
        return bool(evidence(leads, weights[: len(leads)], weights.sum(), margin).max() >= bar)

    stopped = {}
    for at in so_far.keys() - {leader}:
        if rivals := [other for other in (leader, *so_far) if other != at and is_ahead(other, at, 0)]:
            stopped[at] = rivals[0], True
    close = so_far.keys() - stopped.keys() - {leader}
    return stopped | (
        dict.fromkeys(close, (leader, False)) if all(is_ahead(leader, at, MARGIN) for at in close) else {}
    )


def is_surely_worse(changes: Array, weights: Array, candidates: int) -> bool:
    """Than its baseline, on any such documents: two runs of one extractor seldom get here."""
    found = evidence(-changes, weights[: len(changes)], weights.sum(), least_par=0)
    return bool(found.max() >= _EARLY_FAILURE * candidates)
