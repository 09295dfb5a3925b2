"""Intervals and paired tests with the document as the unit. All are closed forms, so nothing is random."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from doceval.core.figures import Interval

# How many documents had each (correct, total), or each (correct, total) in one run followed by that in another.
Counts = Mapping[tuple[int, int], int]
PairedCounts = Mapping[tuple[int, int, int, int], int]

_Z_95, _Z_POWER_80 = 1.959964, 0.841621
# Added to a paired test's variance, so that a few documents that all moved alike don't look certain.
_PSEUDO_DOCUMENTS = 2


def pooled(counts: Counts) -> tuple[int, int]:
    """The correct fields and all fields of the documents together."""
    correct = sum(right * number for (right, _), number in counts.items())
    return correct, sum(size * number for (_, size), number in counts.items())


def _t_95(degrees: int) -> float:
    """Student's t by Wallace's transform, which is within 0.5% from 4 degrees of freedom and errs wide below."""
    return math.sqrt(degrees * math.expm1((_Z_95 * (8 * degrees + 3) / (8 * degrees + 1)) ** 2 / degrees))


def _p_value(t: float, degrees: int) -> float:
    z = math.sqrt(degrees * math.log1p(t * t / degrees)) * (8 * degrees + 1) / (8 * degrees + 3)
    return math.erfc(z / math.sqrt(2))


def _influence(correct: int, total: int, accuracy: float, all_total: int) -> float:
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
    if documents > 1 and 0 < accuracy < 1:
        variance = _variance(counts, documents, total, accuracy) * (_t_95(documents - 1) / _Z_95) ** 2
        effective_size = min(accuracy * (1 - accuracy) / variance, total)
    centre = (accuracy * effective_size + _Z_95**2 / 2) / (effective_size + _Z_95**2)
    reach = _Z_95 * math.sqrt(centre * (1 - centre) / (effective_size + _Z_95**2))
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


class Paired(NamedTuple):
    before: float
    after: float
    interval: Interval
    p_value: float
    # How many documents would show a gap of this size four times in five.
    documents_needed: int | None


def paired_test(counts: PairedCounts) -> Paired:
    """A t-test on each document's influence on the difference of the two accuracies."""
    correct_a, total_a, correct_b, total_b = (
        sum(key[at] * number for key, number in counts.items()) for at in range(4)
    )
    before, after = correct_a / max(total_a, 1), correct_b / max(total_b, 1)
    documents, difference = sum(counts.values()), after - before
    if documents < 2 or not total_a or not total_b:
        return Paired(before, after, (-1.0, 1.0), 1.0, None)
    influences = moved = moves = 0.0
    for (right_a, size_a, right_b, size_b), number in counts.items():
        influences += (
            number * (_influence(right_b, size_b, after, total_b) - _influence(right_a, size_a, before, total_a)) ** 2
        )
        if (right_a, size_a) != (right_b, size_b):
            moved += number
            moves += number * max(abs(right_b - right_a), abs(size_b - right_b - size_a + right_a)) ** 2
    typical_move = (moves / moved if moved else 1) / (total_a * total_b)
    error = math.sqrt(influences * (documents - 1) / documents + _PSEUDO_DOCUMENTS * typical_move)
    reach = _t_95(documents - 1) * error
    needed = None
    if abs(difference) > 1e-12:
        exact = max(documents * ((_Z_95 + _Z_POWER_80) * error / difference) ** 2, 2 * documents)
        needed = int(float(f"{exact:.2g}"))
    interval = max(difference - reach, -1), min(difference + reach, 1)
    return Paired(before, after, interval, _p_value(difference / error, documents - 1), needed)


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjust p-values so that the chance of any false finding among them stays at the level asked for."""
    adjusted, floor = [1.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[index] = floor = max(floor, min(p_values[index] * (len(p_values) - rank), 1.0))
    return adjusted
