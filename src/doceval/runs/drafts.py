"""What several runs say of one document, as one draft whose cells are agreed or disputed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from doceval.core.jsontext import plain
from doceval.core.scorecard import Scorecard
from doceval.core.units import Case, Object
from doceval.core.verdict import FieldPath, Outcome, Verdict, row_of
from doceval.datasets.corrections import with_values
from doceval.scoring.columns import flatten, is_table
from doceval.scoring.matching import Matcher
from doceval.scoring.walk import score_failure, score_output
from doceval.stats.intervals import credit


@dataclass
class DraftCell:
    # The different values that the runs give. None stands for a run that gives none.
    options: list[Any]
    is_disputed: bool


class Draft:
    """It has every value and row that any run gives. It is no label until a person has checked all of it."""

    def __init__(self, matcher: Matcher, case: Case, outputs: Sequence[Object | None]) -> None:
        """An output is None if the run failed."""
        self.matcher, self.case, self._outputs = matcher, case, outputs
        self.values: Object = {}
        for given in filter(None, outputs):
            new = [one for one in self._score(self.values, given).fields if one.outcome == Outcome.INVENTED]
            self.values = with_values(self.values, ((one.path, plain(one.output)) for one in new))
        self.values = with_values(self.values, ((path, None) for path in self._empty_cells()))
        verdicts: dict[FieldPath, list[Verdict]] = {}
        for output in outputs:
            for one in self._score(self.values, output).fields:
                if one.outcome != Outcome.INVENTED:
                    verdicts.setdefault(one.path, []).append(one)
        self.cells = {path: self._cell(found) for path, found in verdicts.items()}
        self.disputed = [path for path, cell in self.cells.items() if cell.is_disputed]

    def _score(self, label: Object, output: Object | None) -> Scorecard:
        return score_failure(self.matcher, label, "") if output is None else score_output(self.matcher, label, output)

    def _empty_cells(self) -> list[FieldPath]:
        """The fields that every run leaves empty, as an audit must look at those too."""
        filled = dict.fromkeys(one.path for one in score_failure(self.matcher, self.values, "").fields)
        declared = (name for name, rule in self.matcher.columns.rule.walk() if "[]" not in name and not rule.children)
        named = (key for output in filter(None, self._outputs) for key in flatten(output))
        columns = [self.matcher.columns[key] for key in (*declared, *named)]
        # An alias is no field of its own.
        wanted: list[FieldPath] = [
            column.path for column in columns if not column.rule.aliases or column.path[-1] == column.rule.name
        ]
        names: dict[FieldPath, dict[FieldPath, None]] = {}
        for path in filled:
            names.setdefault(row_of(path)[:-1], {})[path[len(row_of(path)) :]] = None
        wanted += [row + name for row in dict.fromkeys(filter(None, map(row_of, filled))) for name in names[row[:-1]]]
        taken = {_folded(path[:length]) for path in filled for length in range(1, len(path) + 1)}
        leaves = {_folded(path) for path in filled}
        return [
            path
            for path in wanted
            if _folded(path) not in taken and not any(_folded(path[:length]) in leaves for length in range(len(path)))
        ]

    def _cell(self, verdicts: list[Verdict]) -> DraftCell:
        column, options = self.matcher.columns.at(verdicts[0].path), [verdicts[0].label]
        for one in verdicts:
            is_value = type(one.output) is not dict and not is_table(one.output)
            if is_value and not any(self.matcher.is_right(column, option, one.output) for option in options):
                options.append(plain(one.output))
        # In an order that doesn't tell which run said what.
        options.sort(key=lambda option: (option is None, str(option)))
        return DraftCell(options, not all(one.match for one in verdicts))

    def label(self, decided: dict[FieldPath, Any]) -> Object:
        return _without_blank_rows(with_values(self.values, decided.items()))  # type: ignore[no-any-return]

    def losses(self, label: Object) -> tuple[list[float], list[float]]:
        """Each run's loss against a label, counted in the draft's cells: on the disputed ones, and on the agreed."""
        cards = [self._score(label, output) for output in self._outputs]
        shared = self._shared_mistakes(cards) / max(cards[0].fields_total, 1) * len(self.cells)
        totals = [len(self.cells) * (1 - _share(card)) for card in cards]
        disputed = [min(max(total - shared, 0), len(self.disputed)) for total in totals]
        agreed = len(self.cells) - len(self.disputed)
        return disputed, [min(total - part, agreed) for total, part in zip(totals, disputed, strict=True)]

    def earned(self, label: Object) -> list[tuple[float, int]]:
        """Each run's credit, and the label's fields."""
        cards = [self._score(label, output) for output in self._outputs]
        return [(_share(card) * card.fields_labelled, card.fields_labelled) for card in cards]

    def _shared_mistakes(self, cards: list[Scorecard]) -> int:
        first, *others = ({one.path: one for one in card.fields if not one.match} for card in cards)
        return sum(
            all(
                path in other and self.matcher.is_right(self.matcher.columns.at(path), one.output, other[path].output)
                for other in others
            )
            for path, one in first.items()
        ) * all(card.error is None for card in cards)


def _share(card: Scorecard) -> float:
    labelled = card.fields_labelled
    return credit(card.fields_correct, labelled, card.fields_total - labelled) / labelled if labelled else card.accuracy


def _folded(path: FieldPath) -> FieldPath:
    return tuple(part.strip().casefold() if isinstance(part, str) else part for part in path)


def _without_blank_rows(value: Any) -> Any:
    if type(value) is dict:
        return {key: _without_blank_rows(item) for key, item in value.items()}
    if not is_table(value):
        return value
    rows = map(_without_blank_rows, value)
    return [row for row in rows if type(row) is not dict or any(cell not in (None, []) for cell in row.values())]
