"""Score one output against its label."""

from typing import Any

from doceval.core.errors import InputError
from doceval.core.jsontext import plain
from doceval.core.scorecard import Scorecard
from doceval.core.units import LIST_KEY, Output
from doceval.datasets.entries import labels_in
from doceval.outputs.parsers import Parser, find_parser
from doceval.runs.grading import score_response
from doceval.runs.project import Inputs
from doceval.scoring.columns import Columns
from doceval.scoring.conventions import Conventions
from doceval.scoring.matching import Matcher
from doceval.scoring.walk import score_failure


class Scorer:
    """Scores outputs one at a time, exactly as a run does. It reads its rules once, and never changes.

    `schema` is a path, a dict in either format, or a Pydantic model. `labels` are all the labels, in any form that
    `score_predictions` takes or as a plain list: they settle the date order and the decimal mark of each field.
    `parser` reads a reply's text in place of the search for JSON.
    """

    def __init__(
        self,
        schema: Any = None,
        labels: Any = None,
        *,
        date_order: str | None = None,
        decimal: str | None = None,
        parser: Parser | str | None = None,
    ) -> None:
        self._parser = parser if callable(parser) else find_parser(parser)
        rules = Inputs(date_order=date_order, decimal=decimal).read_schema(schema)
        self._columns, self._matcher = Columns(rules, rules.root), None
        self.rules = tuple(rules.statements())
        if labels is not None:
            conventions = Conventions(self._columns, labels_in(labels))
            self._matcher = Matcher(self._columns, conventions)
            self.rules += tuple(conventions.statements())

    def score(self, expected: Any, actual: Any) -> Scorecard:
        """`actual` is a dict, a list, a model, an envelope, a reply's text, or None for an extractor that failed."""
        label = expected if type(expected) is dict else _as_output(expected, "expected")
        label = {LIST_KEY: label} if isinstance(label, list) else label
        if "__meta__" in label:
            label = {key: value for key, value in label.items() if key != "__meta__"}
        matcher = self._matcher or Matcher(self._columns, Conventions(self._columns, (label,)))
        if actual is None:
            return score_failure(matcher, label, "there is no output")
        response = actual if isinstance(actual, str) or type(actual) is dict else _as_output(actual, "actual")
        return score_response(matcher, label, response, self._parser)[0]

    def __repr__(self) -> str:
        return f"Scorer({len(self.rules)} rules beyond the defaults)"


def _as_output(value: Any, name: str) -> Output:
    record = plain(value)
    if not isinstance(record, dict | list):
        raise InputError(f"{name} must be a dict, a list or a Pydantic model, not {type(value).__name__}")
    return record


_DEFAULT = Scorer()


def score(expected: Any, actual: Any, schema: Any = None) -> Scorecard:
    """Score one output against its label. To score many under one schema, make a `Scorer`, which reads it once."""
    return (_DEFAULT if schema is None else Scorer(schema)).score(expected, actual)
