"""Pair a table's label rows with its output rows so that the most cells are right.

The result is exact. Identical rows and rows with one clear partner are provably in a best pairing, so they are
taken first, in linear time. Only the contested rest goes to the solver.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from doceval.model import Record
from doceval.scoring.columns import SCALARS, Column, Columns, align, as_row, cells_of, is_table
from doceval.scoring.equality import Judge, arrange, list_order, magnitude
from doceval.scoring.solver import best_pairs, refuse_if_too_many
from doceval.scoring.values import LIST, NOTHING, NUMBER, TEXT, UNSETTLED, Reading

Pairs = list[tuple[int, int]]
Weigh = Callable[[int, int], int]

# Stands in for a cell that a label row lacks, which can be neither right nor wrong.
_ABSENT: Any = object()
_UNMATCHABLE: Reading = (_ABSENT, TEXT, "")


class _Cells:
    """One column of both tables, with a key for each cell. Cells whose keys are equal are probably right."""

    def __init__(self, judge: Judge, column: Column, labels: list[Any], outputs: list[Any]) -> None:
        self.judge, self.column, self.labels, self.outputs = judge, column, labels, outputs
        values = labels + outputs
        is_scalar = SCALARS.issuperset(map(type, values))
        self.is_nested = not is_scalar and not column.rule.function and any(map(is_table, labels))
        readings = list(map(column.read, values)) if is_scalar else []
        keys, kinds, currencies = zip(*readings, strict=True) if is_scalar else ((), (), ())
        if not is_scalar or UNSETTLED in kinds or column.rule.is_list or column.rule.equivalents:
            readings = [_UNMATCHABLE if self.is_nested or v is _ABSENT else judge.read(column, v) for v in values]
            keys, kinds, currencies = zip(*readings, strict=True)
        # When exact, keys are equal if and only if the cell is right.
        self.is_exact = not (self.is_nested or column.is_lenient) and len(set(currencies) - {""}) < 2
        self.has_lists = LIST in kinds
        if self.has_lists:
            keys = self._list_keys(readings)
        self.label_readings, self.output_readings = readings[: len(labels)], readings[len(labels) :]
        self.label_keys, self.output_keys = keys[: len(labels)], keys[len(labels) :]

    def _list_keys(self, readings: list[Reading]) -> tuple[Any, ...]:
        lists = [label for label, reading in zip(self.labels, readings, strict=False) if reading[1] is LIST]
        orders = {list_order(self.column, label) for label in lists} or {"set"}
        items = [item for reading in readings if reading[1] is LIST for item in reading[0]]
        self.is_exact = self.is_exact and len(orders) == 1 and not any(i[2] or i[1] is LIST for i in items)
        order = min(orders)

        def key(items: Sequence[Reading]) -> Hashable:
            return tuple(items) if order == "ordered" else frozenset(Counter(arrange(items, order)).items())

        return tuple(key(reading[0]) if reading[1] is LIST else reading[0] for reading in readings)

    def is_right(self, row: int, other: int) -> bool:
        label = self.labels[row]
        return label is not _ABSENT and self.judge.failure_mode(self.column, label, self.outputs[other]) is None

    def ceiling(self, rows: list[int], others: list[int]) -> Any:
        """For each pair of rows, no fewer than the cells that this column can make right."""
        import numpy as np

        rule = self.column.rule
        if self.is_nested:
            return self._shared_cells(rows, others)
        if not self.is_exact and (self.has_lists or rule.function or rule.any_of):
            return self._judge_distinct(rows, others)
        codes: dict[Hashable, int] = {}
        left = np.array([codes.setdefault(self.label_keys[row], len(codes)) for row in rows], np.int32)
        right = np.array([codes.get(self.output_keys[other], -1) for other in others], np.int32)
        fits = left[:, None] == right
        labels, outputs = [self.label_readings[row] for row in rows], [self.output_readings[at] for at in others]
        if rule.tolerance or rule.relative_tolerance:
            wanted, given = (
                np.array([float(magnitude(item)) if item[1] is NUMBER else np.nan for item in side]).clip(-1e300, 1e300)
                for side in (labels, outputs)
            )
            reach = np.maximum(float(rule.tolerance or 0), float(rule.relative_tolerance or 0) * abs(wanted))
            reach += (abs(wanted) + reach) * 1e-12
            fits |= (given >= (wanted - reach)[:, None]) & (given <= (wanted + reach)[:, None])
        if rule.similarity:
            from rapidfuzz.distance import Levenshtein
            from rapidfuzz.process import cdist

            texts = [
                [item[0] if item[1] is TEXT and item is not _UNMATCHABLE else None for item in side]
                for side in (labels, outputs)
            ]
            cutoff = max(rule.similarity - 1e-6, 0)
            fits |= cdist(texts[0], texts[1], scorer=Levenshtein.normalized_similarity, score_cutoff=cutoff) > 0
        if not self.is_exact:
            paid, charged = (np.array([item[2] for item in side]) for side in (labels, outputs))
            for currency in set(paid.tolist()) - {""}:
                fits[np.ix_(paid == currency, (charged != currency) & (charged != ""))] = False
        return fits

    def _judge_distinct(self, rows: list[int], others: list[int]) -> Any:
        import numpy as np

        def distinct(values: list[Any], among: list[int]) -> tuple[list[int], Any]:
            _, first, code = np.unique([repr(values[at]) for at in among], return_index=True, return_inverse=True)
            return [among[at] for at in first], code

        (labels, left), (outputs, right) = distinct(self.labels, rows), distinct(self.outputs, others)
        return np.array([[self.is_right(row, other) for other in outputs] for row in labels])[np.ix_(left, right)]

    def _shared_cells(self, rows: list[int], others: list[int]) -> Any:
        """Two inner tables can't have more cells right than they have values in common."""
        import numpy as np

        def tokens(value: Any) -> Counter[Hashable]:
            if not is_table(value):
                return Counter([] if value is _ABSENT else [self._token(self.column, value)])
            return Counter(self._token(*cell) for item in value for cell in cells_of(as_row(item), self.column.rows))

        holders: dict[Hashable, list[tuple[int, int]]] = defaultdict(list)
        for at, other in enumerate(others):
            for token, count in tokens(self.outputs[other]).items():
                holders[token].append((at, count))
        shared = np.zeros((len(rows), len(others)), np.int32)
        arrays: dict[Hashable, Any] = {}
        for at, row in enumerate(rows):
            for token, count in tokens(self.labels[row]).items():
                if token is None:
                    shared[at] += count
                elif len(found := holders.get(token, [])) == 1:
                    shared[at, found[0][0]] += min(count, found[0][1])
                elif found:
                    if token not in arrays:
                        arrays[token] = np.array(found).T
                    shared[at, arrays[token][0]] += np.minimum(arrays[token][1], count)
        return shared

    def _token(self, column: Column, value: Any) -> Hashable:
        """None for a cell that may be right against anything, such as an empty one against an absent key."""
        reading = self.judge.read(column, value)
        if column.is_lenient or reading is NOTHING:
            return None
        return LIST if reading[1] is LIST else (reading[0],)


def pair_rows(judge: Judge, columns: Columns, labels: list[Record], outputs: list[Record], weigh: Weigh) -> Pairs:
    """`weigh` counts the right cells of one pair. Rows that have no right cell in common stay unpaired."""
    if columns.rule.order == "ordered":
        return [(row, row) for row in range(min(len(labels), len(outputs)))]
    if not labels or not outputs:
        return []
    keys = dict.fromkeys(key for row in labels for key in row).keys()
    aligned = [row if row.keys() == keys else align(keys, row, columns)[0] for row in outputs]
    table = {
        key: _Cells(judge, columns[key], [row.get(key, _ABSENT) for row in labels], [row[key] for row in aligned])
        for key in keys
        if not columns[key].ignored
    }
    # Ties are broken by content, never by position, so that row order changes no total.
    rows = sorted(range(len(labels)), key=list(map(repr, labels)).__getitem__)
    others = sorted(range(len(outputs)), key=list(map(repr, outputs)).__getitem__)
    if columns.rule.key is None:
        return _pair(list(table.values()), rows, others, weigh)
    key_column = columns[columns.rule.key]
    named = [align([columns.rule.key], row, columns)[0][columns.rule.key] for row in labels + outputs]
    groups: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, (members, offset) in enumerate(((rows, 0), (others, len(labels)))):
        for row in members:
            groups[judge.read(key_column, named[offset + row])[0]][side].append(row)
    return [pair for group in groups.values() for pair in _pair(list(table.values()), *group, weigh)]


def _pair(table: list[_Cells], rows: list[int], others: list[int], weigh: Weigh) -> Pairs:
    pairs: Pairs = []
    for step in (_identical, _anchored, _anchored, _solved) if table else ():
        if not rows or not others:
            break
        if len(rows) == 1 or len(others) == 1:
            best = max(((row, other) for row in rows for other in others), key=lambda pair: weigh(*pair))
            return [*pairs, best] if weigh(*best) else pairs
        found = step(table, rows, others, weigh)
        pairs += found
        paired = dict(found)
        taken = set(paired.values())
        rows, others = [row for row in rows if row not in paired], [other for other in others if other not in taken]
    return pairs


def _identical(table: list[_Cells], rows: list[int], others: list[int], _: Weigh) -> Pairs:
    """Where equality is transitive, no exchange can improve on pairing two identical rows."""
    if not all(cells.is_exact for cells in table):
        return []
    waiting = defaultdict(list)
    for other, *keys in zip(others, *(map(cells.output_keys.__getitem__, others) for cells in table), strict=True):
        waiting[tuple(keys)].append(other)
    signatures = zip(*(map(cells.label_keys.__getitem__, rows) for cells in table), strict=True)
    return [(row, twins.pop()) for row, keys in zip(rows, signatures, strict=True) if (twins := waiting.get(keys))]


def _anchored(table: list[_Cells], rows: list[int], others: list[int], _: Weigh) -> Pairs:
    """Pair rows that share values which no other row has, when that outweighs all they could gain elsewhere.

    Take any pairing with r-o' and r'-o, and exchange it for r-o and r'-o'. A value that only r and o hold gains one
    cell. One that they share with other rows loses nothing. Where they differ, each loses one cell at most, and only
    if the other table holds its value.
    """
    if any(cells.is_nested for cells in table):
        return []
    exact = [cells for cells in table if cells.is_exact]
    lenient = [cells for cells in table if not cells.is_exact]
    counts, votes = [], defaultdict(list)
    for cells in exact:
        wanted, given = (
            list(map(k.__getitem__, at)) for k, at in ((cells.label_keys, rows), (cells.output_keys, others))
        )
        in_labels, in_outputs, holder = Counter(wanted), Counter(given), dict(zip(given, others, strict=True))
        counts.append((cells.label_keys, cells.output_keys, in_labels, in_outputs))
        for row, key in zip(rows, wanted, strict=True):
            if in_outputs.get(key) == 1 and in_labels[key] == 1:
                votes[row].append(holder[key])
    partners: dict[int, int] = {}
    for row, candidates in votes.items():
        other = max(candidates, key=candidates.count)
        gain = candidates.count(other) - sum(2 - cells.is_right(row, other) for cells in lenient)
        for label_keys, output_keys, in_labels, in_outputs in counts:
            if label_keys[row] != output_keys[other]:
                gain -= (label_keys[row] in in_outputs) + (output_keys[other] in in_labels)
        if gain >= 0:
            partners.setdefault(other, row)
    return [(row, other) for other, row in partners.items()]


def _solved(table: list[_Cells], rows: list[int], others: list[int], weigh: Weigh) -> Pairs:
    """Solve on ceilings, then weigh the chosen pairs, until the choice stands on true weights."""
    import numpy as np

    refuse_if_too_many(len(rows), len(others))
    is_small = len(table) < 256 and not any(cells.is_nested for cells in table)
    weights = np.zeros((len(rows), len(others)), np.uint8 if is_small else np.int32)
    for cells in table:
        weights += cells.ceiling(rows, others)
    overrated: Counter[int] = Counter()
    while True:
        chosen = best_pairs(weights)
        lowered = [(at, to) for at, to in chosen if weigh(rows[at], others[to]) < weights[at, to]]
        if not lowered:
            return [(rows[at], others[to]) for at, to in chosen]
        for at, to in lowered:
            overrated[at] += 1
            # A row that keeps disappointing is weighed against every rival, which bounds the rounds.
            for rival in np.flatnonzero(weights[at]).tolist() if overrated[at] > 3 else [to]:
                weights[at, rival] = weigh(rows[at], others[rival])
