"""One column of a label's table and an output's, read once so that all their rows can be compared."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from itertools import compress
from typing import Any

from doceval.scoring.columns import Column, as_row, cells_of, is_table
from doceval.scoring.matching import Matcher, arrange, items_of, keys_decide, list_order, magnitude
from doceval.values.readings import LIST, NOTHING, NUMBER, TEXT, UNSETTLED, Reading

# Stands in for a cell that a label row lacks, which can be neither right nor wrong.
ABSENT: Any = object()
_UNMATCHABLE = Reading(ABSENT, TEXT)


class Cells:
    """One column of both tables, with a key for each cell. Cells whose keys are equal are probably right."""

    def __init__(self, matcher: Matcher, column: Column, labels: list[Any], outputs: list[Any]) -> None:
        self.matcher, self.column, self.labels, self.outputs = matcher, column, labels, outputs
        values = labels + outputs
        readings = list(map(column.read, values))
        kinds = {reading.kind for reading in readings}
        self.is_nested = False
        if UNSETTLED in kinds or not column.is_simple:
            self.is_nested = not column.rule.function and any(map(is_table, labels))
            readings = [_UNMATCHABLE if self.is_nested or v is ABSENT else matcher.read(column, v) for v in values]
            kinds = {reading.kind for reading in readings}
        # When exact, keys are equal if and only if the cell is right.
        self.is_exact = not (self.is_nested or column.is_lenient) and keys_decide(readings)
        self.has_lists = LIST in kinds
        keys = self._list_keys(readings) if self.has_lists else [reading.key for reading in readings]
        self.label_readings, self.output_readings = readings[: len(labels)], readings[len(labels) :]
        self.label_keys, self.output_keys = keys[: len(labels)], keys[len(labels) :]

    def _list_keys(self, readings: list[Reading]) -> list[Any]:
        filled = [reading is not NOTHING and reading is not _UNMATCHABLE for reading in readings]
        orders = {list_order(self.column, label) for label in compress(self.labels, filled)} or {"counted"}
        items = [item for reading in compress(readings, filled) for item in items_of(reading)]
        self.is_exact = (
            self.is_exact
            and len(orders) == 1
            and not ("set" in orders and any(item.unit for item in items))
            and keys_decide(items)
            and not any(item.kind is LIST for item in items)
            and not self._may_be_meant_whole(readings)
        )
        order = min(orders)

        def key(reading: Reading) -> Hashable:
            keys = [item.key for item in arrange(items_of(reading), order)]
            return tuple(keys) if order == "ordered" else frozenset(Counter(keys).items())

        return [key(reading) if is_filled else reading.key for reading, is_filled in zip(readings, filled, strict=True)]

    def _may_be_meant_whole(self, readings: list[Reading]) -> bool:
        """Whether an output text that was split into items is, unsplit, an item of some label."""
        labelled = {item.key for reading in readings[: len(self.labels)] for item in items_of(reading)}
        return any(
            self.matcher.read_item(self.column, output).key in labelled
            for output, reading in zip(self.outputs, readings[len(self.labels) :], strict=True)
            if type(output) is str and reading.kind is LIST and len(reading.key) > 1
        )

    def is_right(self, row: int, other: int) -> bool:
        label = self.labels[row]
        return label is not ABSENT and self.matcher.is_right(self.column, label, self.outputs[other])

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
                np.array([float(magnitude(item)) if item.kind is NUMBER else np.nan for item in side]).clip(
                    -1e300, 1e300
                )
                for side in (labels, outputs)
            )
            reach = np.maximum(float(rule.tolerance or 0), float(rule.relative_tolerance or 0) * abs(wanted))
            reach += (abs(wanted) + reach) * 1e-12
            fits |= (given >= (wanted - reach)[:, None]) & (given <= (wanted + reach)[:, None])
        if rule.similarity:
            from rapidfuzz.distance import Levenshtein
            from rapidfuzz.process import cdist

            texts = [
                [item.key if item.kind is TEXT and item is not _UNMATCHABLE else None for item in side]
                for side in (labels, outputs)
            ]
            cutoff = max(rule.similarity - 1e-6, 0)
            fits |= cdist(texts[0], texts[1], scorer=Levenshtein.normalized_similarity, score_cutoff=cutoff) > 0
        if not self.is_exact:
            paid, charged = (np.array([item.unit for item in side]) for side in (labels, outputs))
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
                return Counter([] if value is ABSENT else [self._token(self.column, value)])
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
        reading = self.matcher.read(column, value)
        if column.is_lenient or reading is NOTHING:
            return None
        # A list of one value equals that value.
        keys = {LIST if item.kind is LIST else (item.key,) for item in items_of(reading) if item is not NOTHING}
        return keys.pop() if len(keys) == 1 and not column.rule.is_list else LIST
