"""Pair a table's label rows with its output rows so that the most cells are right.

The result is exact. Identical rows and rows with one clear partner are provably in a best pairing, so they are
taken first, in linear time. Only the contested rest goes to the solver.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any

from doceval.core.units import Object
from doceval.scoring.cells import ABSENT, Cells
from doceval.scoring.columns import Columns, align, is_table
from doceval.scoring.matching import Matcher
from doceval.scoring.solver import best_pairs, is_tiny, refuse_if_too_many

Pairs = list[tuple[int, int]]
Weigh = Callable[[int, int], int]

# Parting a row from its clear partner can win a few empty cells. In larger tables, that is not looked for.
_MOST_PAIRS_FOR_EMPTY_CELLS = 1000 * 1000


def pair_rows(matcher: Matcher, columns: Columns, labels: list[Object], outputs: list[Object], weigh: Weigh) -> Pairs:
    """`weigh` counts the right cells of one pair, or gives 0 if all of those are empty. Such rows stay unpaired."""
    tables, key = _Tables(matcher, columns, labels, outputs, weigh), columns.rule.key
    if key is None:
        return tables.pair(list(range(len(labels))), list(range(len(outputs))))
    groups: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, records in enumerate((labels, outputs)):
        for row, record in enumerate(records):
            groups[matcher.read(columns[key], align([key], record, columns)[0][key]).key][side].append(row)
    return [pair for group in groups.values() for pair in tables.pair(*group)]


class _Tables:
    """`rows` are positions among the label's rows, and `others` among the output's."""

    def __init__(
        self, matcher: Matcher, columns: Columns, labels: list[Object], outputs: list[Object], weigh: Weigh
    ) -> None:
        self._matcher, self._columns, self._labels, self._outputs, self._weigh = (
            matcher,
            columns,
            labels,
            outputs,
            weigh,
        )

    @cached_property
    def _cells(self) -> list[Cells]:
        columns, labels = self._columns, self._labels
        merged: Object = {}
        for row in labels:
            merged |= row
        keys = merged.keys()
        aligned = [row if row.keys() == keys else align(keys, row, columns)[0] for row in self._outputs]
        return [
            Cells(self._matcher, columns[key], [row.get(key, ABSENT) for row in labels], [row[key] for row in aligned])
            for key in sorted(keys, key=str)
            if not columns[key].ignored
        ]

    def pair(self, rows: list[int], others: list[int]) -> Pairs:
        pairs: Pairs = []
        self._minds_empty_cells = len(rows) * len(others) <= _MOST_PAIRS_FOR_EMPTY_CELLS
        for step in (self._identical, self._anchored, self._anchored, self._solved):
            if not rows or not others:
                break
            if len(rows) == len(others) == 1:
                return [*pairs, (rows[0], others[0])] if self._weigh(rows[0], others[0]) else pairs
            found = dict(step(rows, others))
            pairs += found.items()
            taken = set(found.values())
            rows, others = [row for row in rows if row not in found], [at for at in others if at not in taken]
        return pairs

    def _by_content(self, rows: list[int], others: list[int]) -> tuple[list[int], list[int]]:
        """Ties are broken by content, never by position, so that row order changes no total."""
        return sorted(rows, key=lambda row: _content(self._labels[row])), sorted(
            others, key=lambda at: _content(self._outputs[at])
        )

    def _identical(self, rows: list[int], others: list[int]) -> Pairs:
        """Where equality is transitive, no exchange can improve on pairing two identical rows that are full."""
        if not all(cells.is_exact for cells in self._cells):
            return []
        wanted, given = defaultdict[Any, list[int]](list), defaultdict[Any, list[int]](list)
        for groups, members, keys in (
            (wanted, rows, [cells.label_keys for cells in self._cells]),
            (given, others, [cells.output_keys for cells in self._cells]),
        ):
            signatures = zip(*(map(column.__getitem__, members) for column in keys), strict=True)
            for member, signature in zip(members, signatures, strict=False):
                groups[signature].append(member)
        pairs: Pairs = []
        is_perfect = all(len(given.get(shared, ())) >= len(twins) for shared, twins in wanted.items())
        for shared, twins in wanted.items():
            if (rivals := given.get(shared)) and (is_perfect or not self._minds_empty_cells or None not in shared):
                pairs += zip(
                    *(self._by_content(twins, rivals) if len(twins) != len(rivals) else (twins, rivals)), strict=False
                )
        return pairs

    def _anchored(self, rows: list[int], others: list[int]) -> Pairs:
        """Pair rows that share values which no other row has, when that outweighs all they could gain elsewhere.

        Take any pairing with r-o' and r'-o, and exchange it for r-o and r'-o'. A value that only r and o hold gains
        one cell. One that they share with other rows loses nothing. Where they differ, each loses one cell at most,
        and only if the other table holds its value. Under a lenient rule, each may lose one. Where both are empty, one
        cell is lost if r' and o' can't pair.
        """
        if any(cells.is_nested for cells in self._cells):
            return []
        lenient = [cells for cells in self._cells if not cells.is_exact]
        counts, votes = [], defaultdict(list)
        for cells in self._cells:
            if cells.is_exact:
                wanted, given = [cells.label_keys[row] for row in rows], [cells.output_keys[at] for at in others]
                askers, holders = _sole_holders(wanted, rows), _sole_holders(given, others)
                counts.append((cells.label_keys, cells.output_keys, askers, holders))
                for key, row in askers.items():
                    if row is not None and key is not None and (other := holders.get(key)) is not None:
                        votes[row].append(other)
        claims = defaultdict(list)
        for row, candidates in votes.items():
            other = max(candidates, key=candidates.count)
            gain = candidates.count(other) - sum([2 - cells.is_right(row, other) for cells in lenient])
            for label_keys, output_keys, askers, holders in counts:
                if label_keys[row] != output_keys[other]:
                    gain -= (label_keys[row] in holders) + (output_keys[other] in askers)
                elif label_keys[row] is None and self._minds_empty_cells:
                    gain -= 1
            if gain >= 0:
                claims[other].append(row)
        return [(claimants[0], other) for other, claimants in claims.items() if len(claimants) == 1]

    def _solved(self, rows: list[int], others: list[int]) -> Pairs:
        rows, others = self._by_content(rows, others)
        if is_tiny(len(rows), len(others)):
            chosen = best_pairs([[self._weigh(row, other) for other in others] for row in rows])
        else:
            chosen = self._solved_on_ceilings(rows, others)
        return [(rows[at], others[to]) for at, to in chosen]

    def _solved_on_ceilings(self, rows: list[int], others: list[int]) -> Pairs:
        """Solve on quick upper bounds, then weigh the chosen pairs, until the choice stands on true weights."""
        import numpy as np

        refuse_if_too_many(len(rows), len(others))
        is_narrow = len(self._cells) < 256 and not any(cells.is_nested for cells in self._cells)
        weights = np.zeros((len(rows), len(others)), np.uint8 if is_narrow else np.int32)
        may_pair = np.zeros(weights.shape, bool)
        for cells in self._cells:
            weights += (ceiling := cells.ceiling(rows, others))
            is_filled = np.array([cells.label_keys[row] is not None for row in rows])
            may_pair[is_filled] |= ceiling[is_filled] > 0
        weights *= may_pair
        overrated: Counter[int] = Counter()
        while True:
            chosen = best_pairs(weights)
            lowered = [(at, to) for at, to in chosen if self._weigh(rows[at], others[to]) < weights[at, to]]
            if not lowered:
                return chosen
            for at, to in lowered:
                overrated[at] += 1
                # A row that keeps disappointing is weighed against every rival, which bounds the rounds.
                for rival in np.flatnonzero(weights[at]).tolist() if overrated[at] > 3 else [to]:
                    weights[at, rival] = self._weigh(rows[at], others[rival])


def _content(value: Any) -> str:
    """The same text for the same content, in whatever order its keys and its inner tables' rows come."""
    if type(value) is dict:
        return "{" + ", ".join(sorted(f"{key}: {_content(item)}" for key, item in value.items())) + "}"
    return f"[{', '.join(sorted(map(_content, value)))}]" if is_table(value) else repr(value)


def _sole_holders(keys: list[Hashable], rows: list[int]) -> dict[Hashable, int | None]:
    """The row that has each key, or None where several do."""
    holders: dict[Hashable, int | None] = dict(zip(keys, rows, strict=True))
    if len(holders) < len(keys):
        holders |= {key: None for key, row in zip(keys, rows, strict=True) if holders[key] != row}
    return holders
