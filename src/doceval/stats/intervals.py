"""Credit, and the interval of an accuracy. The document is the unit of sampling."""

import math
from collections.abc import Mapping

from doceval.core.figures import Interval

# How many documents had each credit and number of labelled fields.
Counts = Mapping[tuple[float, int], int]

Z_95 = 1.959964
# Fewer documents can't be trusted to show how much they vary.
FEWEST_FOR_SPREAD = 30


def credit(right: int, labelled: int, invented: int) -> float:
    """What an answer earns, out of its labelled fields. Inventing lowers it, but never below a failure's 0."""
    return labelled * right / (labelled + invented) if invented else right


def pooled(counts: Counts) -> tuple[float, int]:
    """The credit and the labelled fields of the documents together."""
    earned = sum(earned * number for (earned, _), number in counts.items())
    return earned, sum(size * number for (_, size), number in counts.items())


def t_95(degrees: int) -> float:
    """Student's t by Wallace's transform, which is within 0.5% from 4 degrees of freedom and errs wide below."""
    return math.sqrt(degrees * math.expm1((Z_95 * (8 * degrees + 3) / (8 * degrees + 1)) ** 2 / degrees))


def _influence(correct: float, total: int, accuracy: float, all_total: int) -> float:
    """How far one document moves the accuracy, as the jackknife measures it."""
    return (correct - accuracy * total) / (all_total - total) if total < all_total else 0.0


def accuracy_interval(counts: Counts) -> Interval:
    """Agresti and Coull's 95% interval, on the number of independent fields that the documents are worth."""
    counts = {key: number for key, number in counts.items() if key[1]}
    documents = sum(counts.values())
    if not documents:
        return 0.0, 1.0
    correct, total = pooled(counts)
    accuracy = correct / total
    # With no spread to measure, each document counts as one observation, less for uneven sizes.
    effective_size = total**2 / sum(size * size * number for (_, size), number in counts.items())
    if documents >= FEWEST_FOR_SPREAD and 0 < accuracy < 1:
        variance = _variance(counts, documents, total, accuracy) * (t_95(documents - 1) / Z_95) ** 2
        effective_size = min(accuracy * (1 - accuracy) / variance, total)
    return share_interval(accuracy, effective_size)


def share_interval(share: float, observations: float) -> Interval:
    centre = (share * observations + Z_95**2 / 2) / (observations + Z_95**2)
    reach = Z_95 * math.sqrt(centre * (1 - centre) / (observations + Z_95**2))
    return max(centre - reach, 0), min(centre + reach, 1)


def _variance(counts: Counts, documents: int, total: int, accuracy: float) -> float:
    """The jackknife alone runs low when a few large documents happen to go well.

    So it is blended with the variance that follows from the correlation within documents, which all of them inform.
    """
    spread = accuracy * (1 - accuracy)
    jackknife = excess = pairs = weighted_pairs = 0.0
    for (correct, size), number in counts.items():
        influence = _influence(correct, size, accuracy, total) ** 2 * (documents - 1) / documents
        jackknife += number * influence
        excess += number * (influence * total**2 / spread - size) / size**2
        weighted_pairs += number * (size - 1) / size
        pairs += number * size * (size - 1)
    correlation = min(max(excess / weighted_pairs, 0), 1) if pairs else 0
    return 0.6 * jackknife + 0.4 * spread * (total + correlation * pairs) / total**2
