"""The results that users get. Attribute names are the keys of the JSON report, in order."""

from collections.abc import Sequence
from dataclasses import dataclass, field, make_dataclass
from typing import Any, TypeVar

from msgspec import Struct

Interval = tuple[float, float]
# A gap is real when its p-value, adjusted for the other gaps tested, is under this.
SIGNIFICANCE = 0.05
S = TypeVar("S", bound=type[Struct])


def _as_dataclass(struct: S) -> S:
    """A run makes millions of these, and a struct is five times quicker to make. `dataclasses.asdict` still works."""
    twin = make_dataclass(struct.__name__, struct.__annotations__.items(), init=False, repr=False, eq=False)
    struct.__dataclass_fields__ = twin.__dataclass_fields__  # type: ignore[attr-defined]
    return struct


@_as_dataclass
class FieldResult(Struct, gc=False):
    field: str
    expected: str
    actual: str
    match: bool
    failure_mode: str | None = None
    cause: str | None = None
    # For a wrong value from a text source: whether the text has that value anywhere.
    in_source: bool | None = None


@_as_dataclass
class Quote(Struct, gc=False):
    field: str
    text: str
    in_source: bool | None
    has_value: bool | None


@dataclass(slots=True)
class DocResult:
    filename: str
    fields: list[FieldResult]
    fields_correct: int
    fields_total: int
    accuracy: float
    duration_s: float
    cost_usd: float | None = None
    error: str | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    # Pairs this document across runs, however its file was named.
    id: str = ""
    repeat: int = 1
    path: str | None = None
    quotes: list[Quote] = field(default_factory=list)


@dataclass
class FieldStats:
    correct: int = 0
    total: int = 0
    failure_modes: dict[str, int] = field(default_factory=dict)
    examples: list[dict[str, Any]] = field(default_factory=list)
    accuracy_interval: Interval = (0.0, 1.0)
    precision: float | None = None
    recall: float | None = None
    f1: float | None = None

    @property
    def accuracy(self) -> float:
        return round(self.correct / self.total, 4) if self.total else 0.0


@dataclass
class Fix:
    """What one cause of error in one field costs, in points of overall accuracy."""

    field: str
    cause: str
    count: int
    points: float


@dataclass
class Slice:
    """The documents that share one value of one metadata key."""

    value: str
    documents: int
    correct: int
    total: int
    accuracy: float
    accuracy_interval: Interval


@dataclass
class RunResult:
    run_id: str
    extractor_name: str
    total_documents: int
    successful: int
    failed: int
    fields_correct: int
    fields_total: int
    overall_accuracy: float
    failure_modes: dict[str, int]
    by_field: dict[str, FieldStats]
    total_cost_usd: float | None
    avg_cost_per_doc_usd: float | None
    documents: Sequence[DocResult]
    errors: list[dict[str, str]]
    accuracy_interval: Interval = (0.0, 1.0)
    answered_accuracy: float | None = None
    mean_document_accuracy: float = 0.0
    precision: float | None = None
    recall: float | None = None
    f1: float | None = None
    empty_baseline: float = 0.0
    mean_latency_s: float | None = None
    repeats: int = 1
    perfect_documents: int = 0
    # Positions in `documents` of the five with the lowest accuracy.
    hardest: list[int] = field(default_factory=list)
    # Every wrong field, under its cause or, where none shows, its failure mode.
    errors_by_cause: dict[str, int] = field(default_factory=dict)
    fix_first: list[Fix] = field(default_factory=list)
    slices: dict[str, list[Slice]] = field(default_factory=dict)
    wrong_values_in_source: int = 0
    wrong_values_not_in_source: int = 0
    unscored_keys: dict[str, int] = field(default_factory=dict)
    # For model replies: this variant's entry in summary.json.
    reply_metrics: dict[str, Any] | None = None
    rules: list[str] = field(default_factory=list)
    rules_digest: str = ""
    notes: list[str] = field(default_factory=list)


@dataclass
class Standing:
    """One run's row in a comparison."""

    name: str
    rank: int
    accuracy: float
    accuracy_interval: Interval
    mean_document_accuracy: float
    failed: int
    avg_cost_per_doc_usd: float | None
    mean_latency_s: float | None
    # The runs whose gap to this one may be noise.
    tied_with: list[str]


@dataclass
class Gap:
    """Accuracy of `b` less that of `a`, paired by document."""

    a: str
    b: str
    difference: float
    interval: Interval
    p_value: float
    adjusted_p_value: float
    real: bool
    documents_needed: int | None


@dataclass
class FieldMove:
    field: str
    before: float
    after: float
    difference: float
    interval: Interval
    p_value: float
    adjusted_p_value: float
    real: bool


@dataclass
class ValueChange:
    doc: str
    field: str
    expected: str
    before: str
    after: str


@dataclass
class Change:
    """What one run does differently from the first. `fixed` and `broken` hold the first few hundred of each."""

    gap: Gap
    fields: list[FieldMove]
    fixed_count: int
    broken_count: int
    fixed: list[ValueChange]
    broken: list[ValueChange]


@dataclass
class SuspectLabel:
    doc: str
    field: str
    label: str
    agreed_value: str
    runs: list[str]


@dataclass
class Comparison:
    # The second run less the first.
    difference: float
    interval: Interval
    p_value: float
    # Whether any run is really worse than the first.
    regression: bool
    documents: int
    ranking: list[Standing]
    gaps: list[Gap]
    changes: list[Change]
    suspect_label_count: int
    suspect_labels: list[SuspectLabel]
    notes: list[str]


@dataclass
class Finding:
    """Something that `doceval check` found in a dataset."""

    kind: str
    is_error: bool
    where: str
    message: str
