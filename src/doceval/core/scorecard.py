"""The verdicts on one output. Attribute names are the keys of the JSON report, in order."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from msgspec import Struct

from doceval.core.figures import ratio
from doceval.core.notebooks import notebook_table
from doceval.core.units import Answer, Object, ReplyCheck
from doceval.core.verdict import GIVEN, MEANINGS, Outcome, Verdict

# The name of a list or table, and its whole items that are right, labelled and predicted.
ListCount = tuple[str, int, int, int]


def precision_recall_f1(outcomes: Mapping[str, int]) -> tuple[float | None, float | None, float | None]:
    """Over non-empty values. A wrong value is both a false positive and a false negative."""
    right = outcomes[Outcome.RIGHT]
    given = sum(outcomes[one] for one in GIVEN)
    wanted = right + outcomes[Outcome.WRONG] + outcomes[Outcome.MISSED]
    return ratio(right, given), ratio(right, wanted), ratio(2 * right, given + wanted)


def verdict_row(verdict: Verdict) -> Object:
    return {name: getattr(verdict, name) for name in ("field", "expected", "actual", *Verdict.__struct_fields__)}


@dataclass(slots=True, repr=False)
class Scorecard:
    """The verdicts on one output."""

    fields: list[Verdict]
    # The output's keys that neither the label nor the schema has.
    unscored: list[str]
    fields_labelled: int
    # Why there was nothing to score, if so.
    error: str | None = None
    lists: Sequence[ListCount] = ()

    @property
    def fields_total(self) -> int:
        return len(self.fields)

    @property
    def fields_correct(self) -> int:
        return sum([verdict.match for verdict in self.fields])

    @property
    def accuracy(self) -> float:
        return self.fields_correct / len(self.fields) if self.fields else float(self.error is None)

    @property
    def precision(self) -> float | None:
        """The share of the output's non-empty values that are right; None if it has none."""
        return precision_recall_f1(Counter(verdict.outcome for verdict in self.fields))[0]

    @property
    def recall(self) -> float | None:
        """The share of the label's non-empty values that the output has right; None if it has none."""
        return precision_recall_f1(Counter(verdict.outcome for verdict in self.fields))[1]

    @property
    def f1(self) -> float | None:
        return precision_recall_f1(Counter(verdict.outcome for verdict in self.fields))[2]

    @property
    def feedback(self) -> str:
        """The mistakes in words, one to a line, for a person or a prompt optimiser."""
        if self.error is not None:
            return f"Every field counts as wrong: {self.error}."
        mistakes = [
            f"{one.field}: expected {repr(one.expected) if one.expected else 'nothing'}, "
            f"got {repr(one.actual) if one.actual else 'nothing'} ({MEANINGS[one.cause or one.failure_mode]})."
            for one in self.fields
            if one.failure_mode
        ]
        return "\n".join(mistakes) or "Every field is right."

    def to_rows(self) -> list[Object]:
        """A dict for each verdict."""
        return list(map(verdict_row, self.fields))

    def __repr__(self) -> str:
        return f"Scorecard({self.fields_correct}/{self.fields_total} fields correct)"

    def _repr_html_(self) -> str:
        verdicts = sorted(self.fields, key=lambda verdict: verdict.match)
        rows = ((one.field, one.expected, one.actual, one.cause or one.failure_mode or "right") for one in verdicts)
        caption = f"{self.fields_correct} of {self.fields_total} fields are right."
        return notebook_table(caption, ("Field", "Label", "Output", "Verdict"), rows)


class Quote(Struct, gc=False):
    """Words that a reply gave as evidence for a field."""

    field: str
    text: str
    in_source: bool | None
    has_value: bool | None


@dataclass(slots=True, repr=False)
class DocResult:
    """One unit: its verdicts, with the label and the answer that they came from."""

    filename: str
    fields: list[Verdict]
    fields_correct: int
    fields_total: int
    accuracy: float
    duration_s: float
    cost_usd: float | None
    error: str | None
    metadata: Object
    # Pairs this document across runs, however its file was named.
    id: str
    repeat: int
    path: str | None
    # None in a run that scored nothing.
    label: Object | None
    answer: Answer
    unscored: list[str]
    fields_labelled: int
    lists: Sequence[ListCount] = ()
    quotes: list[Quote] = field(default_factory=list)
    # For a model's reply.
    check: ReplyCheck | None = None
    has_confidences: bool = False

    def __repr__(self) -> str:
        return f"DocResult({self.filename!r}, {self.fields_correct}/{self.fields_total} fields correct)"
