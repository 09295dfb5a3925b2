"""The assignment problem: pair rows with columns so that their weights add up to the most."""

from itertools import combinations, permutations
from typing import Any

from doceval.core.errors import MAX_CONTESTED_ROWS, LimitError


def is_tiny(rows: int, columns: int) -> bool:
    """Whether trying every pairing is quicker than importing the solver."""
    return rows * columns <= 16


def best_pairs(weights: Any) -> list[tuple[int, int]]:
    """Solve exactly. Pairs that weigh nothing are left out."""
    if is_tiny(len(weights), len(weights[0])):
        return _best_of_all(weights)
    import lap
    import numpy as np

    weights = np.asarray(weights)
    if weights.shape[0] > weights.shape[1]:
        return [(row, column) for column, row in best_pairs(weights.T)]
    rows, columns = np.flatnonzero(weights.any(axis=1)), np.flatnonzero(weights.any(axis=0))
    if not len(rows):
        return []
    if len(columns) > len(rows) ** 2:
        # With n rows, each can be served by one of its n best columns.
        best = np.argsort(weights[rows], axis=1, kind="stable")[:, -len(rows) :]
        columns = np.flatnonzero(np.bincount(best.ravel()))
    size = max(len(rows), len(columns))
    refuse_if_too_many(size, size)
    costs = np.zeros((size, size))
    costs[: len(rows), : len(columns)] = weights[np.ix_(rows, columns)]
    chosen = lap.lapjv(np.negative(costs, out=costs), return_cost=False)[0][: len(rows)]
    return [(int(rows[at]), int(columns[to])) for at, to in enumerate(chosen.tolist()) if costs[at, to]]


def refuse_if_too_many(labels: int, outputs: int) -> None:
    if labels * outputs > MAX_CONTESTED_ROWS**2:
        raise LimitError(
            f"a table has {max(labels, outputs):,} rows with no clear partner; the limit is {MAX_CONTESTED_ROWS:,} "
            "(a key column in the schema lifts it)"
        )


def _best_of_all(weights: Any) -> list[tuple[int, int]]:
    rows, columns = range(len(weights)), range(len(weights[0]))
    size = min(len(rows), len(columns))
    pairings = (
        list(zip(some, order, strict=True))
        for some in combinations(rows, size)
        for order in permutations(columns, size)
    )
    best = max(pairings, key=lambda pairs: sum(int(weights[row][column]) for row, column in pairs))
    return [(row, column) for row, column in best if weights[row][column]]
