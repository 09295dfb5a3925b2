"""The results of one run or one check. Attribute names are the keys of the JSON report, in order."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from doceval.core.confidence import Confidence
from doceval.core.figures import Interval, percent, span
from doceval.core.notebooks import notebook_table
from doceval.core.scorecard import DocResult, verdict_row
from doceval.core.units import Object, RunInfo
from doceval.core.verdict import FieldPath, Place


@dataclass
class FieldStats:
    """One field, or one table column, over a whole run."""

    correct: int = 0
    total: int = 0
    failure_modes: dict[str, int] = field(default_factory=dict)
    examples: list[dict[str, Any]] = field(default_factory=list)
    accuracy: float = 0.0
    accuracy_interval: Interval = (0.0, 1.0)
    precision: float | None = None
    recall: float | None = None
    f1: float | None = None


@dataclass
class ListStats:
    """The whole items of one list or table. A row is right if all its cells are, and it invents none."""

    precision: float | None
    recall: float | None
    f1: float | None
    correct: int
    labelled: int
    predicted: int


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
    # The credit earned, and the fields labelled.
    correct: float
    total: int
    accuracy: float
    accuracy_interval: Interval


@dataclass
class SuspectLabel:
    """One cell whose label may be wrong. `agreed_value` is what it may have to be, or empty if nothing shows that."""

    doc: str
    field: str
    label: str
    agreed_value: str
    # Those that gave `agreed_value`.
    runs: list[str]
    column: str
    _: KW_ONLY
    # The document's id, and the cell's place in its label. A row that the label lacks is numbered past its last.
    id: str
    path: FieldPath
    # What each run says, of those that back the label or a value that may replace it.
    outputs: dict[str, str]
    label_in_source: bool | None
    value_in_source: bool | None
    place: Place | None
    reason: str
    # Suspects that have one explanation share this text. The count includes those that are not listed.
    pattern: str
    pattern_count: int = 1
    # Orders the suspects of one report, highest first. It is no probability.
    score: float


@dataclass(repr=False)
class RunResult:
    """One variant's scores. Shares are exact, from 0 to 1. `documents` has a `DocResult` for each unit."""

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
    # Values that have no label, which `fields_total` includes.
    fields_invented: int = 0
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
    by_list: dict[str, ListStats] = field(default_factory=dict)
    slices: dict[str, list[Slice]] = field(default_factory=dict)
    wrong_values_in_source: int = 0
    wrong_values_not_in_source: int = 0
    # Documents in which something was looked for, but that could not be read whole; and those that OCR would read.
    unread_documents: int = 0
    documents_needing_ocr: int = 0
    suspect_label_count: int = 0
    suspect_labels: list[SuspectLabel] = field(default_factory=list)
    # None unless its values came with confidences, or a target precision was given.
    confidence: Confidence | None = None
    unscored_keys: dict[str, int] = field(default_factory=dict)
    # How many replies could not be read, by the reason.
    unreadable_reasons: dict[str, int] = field(default_factory=dict)
    # Calls that may have been billed though no reply came. The costs leave them out.
    calls_of_unknown_cost: int = 0
    # For model replies: this variant's entry in summary.json.
    reply_metrics: dict[str, Any] | None = None
    rules: list[str] = field(default_factory=list)
    rules_digest: str = ""
    notes: list[str] = field(default_factory=list)
    # How many labelled documents the figures do not cover, by the reason.
    left_out: dict[str, int] = field(default_factory=dict)
    # Each gate that was asked for and not passed, in words.
    failed_gates: list[str] = field(default_factory=list)
    # With the documents' answers and labels, this lets the run be scored again.
    record: RunInfo | None = None

    def to_rows(self) -> list[Object]:
        """A dict for each verdict, ready for `pandas.DataFrame`."""
        return [
            {"run": self.extractor_name, "document": unit.id, "filename": unit.filename, "repeat": unit.repeat}
            | verdict_row(verdict)
            for unit in self.documents
            for verdict in unit.fields
        ]

    def __repr__(self) -> str:
        return (
            f"RunResult({self.extractor_name!r}, accuracy {percent(self.overall_accuracy)}, "
            f"{self.total_documents:,} documents, {self.failed:,} failed)"
        )

    def _repr_html_(self) -> str:
        caption = (
            f"{self.extractor_name} scores {percent(self.overall_accuracy)} (95% interval "
            f"{span(self.accuracy_interval)}) on {self.total_documents:,} documents; {self.failed:,} failed."
        )
        rows = (
            (name, percent(stats.accuracy), span(stats.accuracy_interval), f"{stats.correct}/{stats.total}")
            for name, stats in sorted(self.by_field.items(), key=lambda item: item[1].accuracy)
        )
        return notebook_table(caption, ("Field", "Accuracy", "95% interval", "Correct"), rows)


@dataclass(frozen=True)
class PastRun:
    """A row of `doceval runs`. The figures are those that the run reported, and None if it scored nothing."""

    id: str
    name: str
    time: str
    commit: str | None
    documents: int
    accuracy: float | None
    cost: float | None
    folder: str
    # The mean, in seconds.
    latency: float | None = None
    # For a run that has not ended, how many documents it set out to do. `documents` are those with answers so far.
    planned: int | None = None
    is_running: bool = False


@dataclass
class Finding:
    """Something that `doceval check` found in a dataset."""

    kind: str
    is_error: bool
    where: str
    message: str


@dataclass(repr=False)
class Findings:
    """What `check` found. It `passed` if none of the findings is an error."""

    documents: int
    findings: list[Finding]
    suspect_label_count: int = 0
    suspect_labels: list[SuspectLabel] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return not any(finding.is_error for finding in self.findings)

    def __repr__(self) -> str:
        return f"Findings({len(self.findings):,} in {self.documents:,} documents, passed={self.passed})"

    def _repr_html_(self) -> str:
        rows = ((one.kind, one.where, one.message) for one in self.findings)
        return notebook_table(f"Checked {self.documents:,} documents.", ("Kind", "Where", "Finding"), rows)
