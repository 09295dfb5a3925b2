"""Find the least confidence at which values can be accepted unseen. The document is the unit of sampling."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from doceval.core.confidence import Acceptance, CurvePoint

Array = NDArray[Any]

_MOST_THRESHOLDS = 100
_Z = 1.645
_MOST_GROWTH = 20


class Tally:
    """For each document and each threshold, strictest first: the values accepted, and those of them that are wrong."""

    def __init__(self, documents: Array, confidences: Array, wrong: Array, total: int) -> None:
        """The arrays have an item for each value that has a confidence. `total` counts the others too."""
        quantiles = np.quantile(confidences, np.arange(_MOST_THRESHOLDS) / _MOST_THRESHOLDS, method="lower")
        self._thresholds, self._total = np.unique(quantiles)[::-1], total
        shape = int(documents.max()) + 1, len(self._thresholds)
        cells = documents * shape[1] + np.searchsorted(-self._thresholds, -confidences)
        self._accepted, self._wrong = (
            np.bincount(cells, weights, shape[0] * shape[1]).reshape(shape).cumsum(1, dtype=float)
            for weights in (None, wrong)
        )

    def curve(self) -> list[CurvePoint]:
        columns = zip(self._thresholds, self._accepted.sum(0), self._wrong.sum(0), strict=True)
        return [
            CurvePoint(float(one), float(count / self._total), float(1 - wrong / count))
            for one, count, wrong in columns
        ]

    def acceptance(self, target_precision: float) -> Acceptance:
        """The start depends on no errors, and the first failure ends the search. That keeps the 95%."""
        allowed = 1 - target_precision
        flawless = error_bound(0 * self._wrong, self._accepted)
        start = int(np.argmax(flawless <= max(allowed / 3, min(allowed, 1.5 * flawless.min()))))
        bounds = error_bound(self._wrong, self._accepted)
        if not (passed := int(np.cumprod(bounds[start:] <= allowed).sum())):
            return Acceptance(more_documents=self._more_documents(allowed))
        at = start + passed - 1
        return Acceptance(
            float(self._thresholds[at]), float(self._accepted[:, at].sum() / self._total), float(bounds[at])
        )

    def _more_documents(self, allowed: float) -> int | None:
        """For the loosest threshold whose errors so far are at most half of those allowed."""
        hopeful = np.flatnonzero(self._wrong.sum(0) <= allowed / 2 * self._accepted.sum(0))[-1:]
        growth = 1.1
        while len(hopeful) and growth <= _MOST_GROWTH:
            if error_bound(self._wrong[:, hopeful], self._accepted[:, hopeful], growth)[0] <= allowed:
                return max(round(float(f"{len(self._wrong) * (growth - 1):.2g}")), 1)
            growth *= 1.1
        return None


def error_bound(wrong: Array, accepted: Array, growth: float = 1) -> Array:
    """For each threshold, a 95% upper bound on the error rate, if there were `growth` times as many such documents."""
    errors, count = wrong.sum(0), accepted.sum(0)
    # One more document, all wrong, stands for the failures that the sample lacks.
    unseen = np.sqrt((accepted**2).sum(0) / (accepted > 0).sum(0))
    mean = growth * errors + unseen
    variance = growth * ((wrong - accepted * errors / count) ** 2).sum(0) + unseen**2
    # The Wilson-Hilferty quantile of a gamma distribution.
    skew = variance / (9 * mean**2)
    bound: Array = mean * (1 - skew + _Z * np.sqrt(skew)) ** 3 / (growth * count)
    return bound
