"""The verdict on one field. Every total, table and page derives from these."""

import json
from decimal import Decimal
from typing import Any

from msgspec import Struct

# Keys and row numbers, outermost first: ("items", 3, "amount").
FieldPath = tuple[str | int, ...]

# Left, top, right and bottom, in shares of the page.
Box = tuple[float, float, float, float]

# Failure modes.
MISSED_FIELD, HALLUCINATION, WRONG_FORMAT, WRONG_VALUE = "missed_field", "hallucination", "wrong_format", "wrong_value"
# The causes for a record that had nothing to be compared with.
MISSING_ROW, INVENTED_ROW, NO_ANSWER = "missing_row", "invented_row", "no_answer"
MEANINGS = {
    "missed_field": "the label has a value and the output has none",
    "hallucination": "the output has a value and the label has none",
    "wrong_format": "a different number, date or time",
    "wrong_value": "a different value",
    "ambiguous": "it could be read as the same value",
    "punctuation": "only the punctuation differs",
    "letter_case": "only the letter case differs",
    "day_month_swapped": "day and month are swapped",
    "power_of_ten": "off by a power of ten",
    "sign": "the sign is wrong",
    "rounding": "rounded or cut short",
    "currency_or_unit": "the same amount in another currency or unit",
    "near_miss": "a few characters differ",
    "partial_value": "one is part of the other",
    "other_field": "the value belongs to another field",
    "missing_row": "the row is missing",
    "invented_row": "the row is not in the label",
    "elsewhere_in_source": "the value is from elsewhere in the source",
    "not_in_source": "the value is nowhere in the source",
    "no_answer": "the document got no readable answer",
}
# The rule that would settle a cause, where the user holds such values to be equal.
REMEDIES = {
    "ambiguous": '"type", "date_order", "decimal", "currency", "equivalents" or "missing_values"',
    "punctuation": '"ignore_punctuation": true',
    "letter_case": '"case_sensitive": false',
    "rounding": '"tolerance" or "relative_tolerance"',
    "near_miss": '"similarity": 0.9, for a text whose numbers are right',
}


class Outcome:
    """What became of one field, as far as precision and recall care."""

    RIGHT = "right"
    RIGHT_EMPTY = "right_empty"
    WRONG = "wrong"
    MISSED = "missed"
    # An empty label in a failed document or a missing row.
    MISSED_EMPTY = "missed_empty"
    # A value where the label is empty.
    FILLED = "filled"
    # A value that has no label at all: in an invented row, or under a key that this label lacks.
    INVENTED = "invented"


# The outcomes in which the output has a value, and those in which a labelled field is empty.
GIVEN = (Outcome.RIGHT, Outcome.WRONG, Outcome.FILLED, Outcome.INVENTED)
EMPTY_LABEL = (Outcome.RIGHT_EMPTY, Outcome.MISSED_EMPTY, Outcome.FILLED)


class Place(Struct, frozen=True, gc=False):
    """Where a value stands in its document."""

    # From 1. A document that has no pages is one page.
    page: int
    # On the page as it is displayed. None where there is only text.
    box: Box | None
    # As the document spells it.
    text: str
    # Its start and end in the page's text, where that is known.
    span: tuple[int, int] | None = None


class Verdict(Struct, gc=False, array_like=True):
    """Whether one field is right and, if not, why.

    `label` and `output` are the two values as they were given. `field`, `expected` and `actual` are the path and the
    values as text.
    """

    path: FieldPath
    # What the field adds up under: items[].amount.
    column: str
    label: Any
    output: Any
    # The path of the output's own row, which is () outside tables, and None if it has none.
    output_row: FieldPath | None
    outcome: str
    match: bool = True
    failure_mode: str | None = None
    cause: str | None = None
    # For a wrong value: whether the document has that value anywhere, where that can be told.
    in_source: bool | None = None
    # Where the output's value is: as the extractor said, or else as it was found.
    place: Place | None = None
    # How sure the extractor said it was, from 0 to 1.
    confidence: float | None = None
    # For a wrong value: whether the document has the label's value.
    label_in_source: bool | None = None

    @property
    def field(self) -> str:
        return path_text(self.path) if self.output_row != () else self.column

    @property
    def expected(self) -> str:
        return show(self.label)

    @property
    def actual(self) -> str:
        return show(self.output)


def path_text(path: FieldPath) -> str:
    return "".join(f"[{part}]" if type(part) is int else f".{part}" for part in path)[1:]


def row_of(path: FieldPath) -> FieldPath:
    """The path of a cell's innermost row, which is () outside tables."""
    ends = [at + 1 for at, part in enumerate(path) if type(part) is int]
    return path[: ends[-1]] if ends else ()


def show(value: Any) -> str:
    """A value as reports give it."""
    kind = type(value)
    if kind is str:
        return value.strip()  # type: ignore[no-any-return]
    if kind is float and value == value:
        return repr(value)
    if kind is list or kind is dict:
        return json.dumps(value, ensure_ascii=False, default=str)
    return "" if value is None or value != value else str(Decimal(value) if kind is int else value)
