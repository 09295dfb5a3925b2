"""The results that users get. Attribute names are the keys of the JSON report, in order."""

import html
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from msgspec import Struct

from doceval.core.figures import Interval, percent, points, ratio, span
from doceval.core.units import Answer, Object, ReplyCheck, RunInfo
from doceval.core.verdict import MEANINGS, FieldPath, Outcome, Place, Verdict

# A gap is real when its p-value, adjusted for the other gaps tested, is at most this.
SIGNIFICANCE = 0.05
_MOST_DISPLAYED = 30

# The name of a list or table, and its whole items that are right, labelled and predicted.
ListCount = tuple[str, int, int, int]


def precision_recall_f1(outcomes: Mapping[str, int]) -> tuple[float | None, float | None, float | None]:
    """Over non-empty values. A wrong value is both a false positive and a false negative."""
    right = outcomes[Outcome.RIGHT]
    given = right + outcomes[Outcome.WRONG] + outcomes[Outcome.FILLED] + outcomes[Outcome.INVENTED]
    wanted = right + outcomes[Outcome.WRONG] + outcomes[Outcome.MISSED]
    return ratio(right, given), ratio(right, wanted), ratio(2 * right, given + wanted)


def _verdict_row(verdict: Verdict) -> Object:
    return {name: getattr(verdict, name) for name in ("field", "expected", "actual", *Verdict.__struct_fields__)}


def _notebook_table(caption: str, heading: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(tag: str, cells: Sequence[object]) -> str:
        return f"<tr>{''.join(f'<{tag}>{html.escape(str(cell)[:200])}</{tag}>' for cell in cells)}</tr>"

    rows = list(rows)
    more = f"<p>and {len(rows) - _MOST_DISPLAYED:,} more</p>" * (len(rows) > _MOST_DISPLAYED)
    body = "".join(line("td", row) for row in rows[:_MOST_DISPLAYED])
    # Jupyter would set the text between two dollar signs as a formula.
    table = f"<p>{html.escape(caption)}</p><table>{line('th', heading)}{body}</table>{more}"
    return f'<div class="tex2jax_ignore mathjax_ignore">{table}</div>'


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
        return list(map(_verdict_row, self.fields))

    def __repr__(self) -> str:
        return f"Scorecard({self.fields_correct}/{self.fields_total} fields correct)"

    def _repr_html_(self) -> str:
        verdicts = sorted(self.fields, key=lambda verdict: verdict.match)
        rows = ((one.field, one.expected, one.actual, one.cause or one.failure_mode or "right") for one in verdicts)
        caption = f"{self.fields_correct} of {self.fields_total} fields are right."
        return _notebook_table(caption, ("Field", "Label", "Output", "Verdict"), rows)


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

    def __repr__(self) -> str:
        return f"DocResult({self.filename!r}, {self.fields_correct}/{self.fields_total} fields correct)"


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
            | _verdict_row(verdict)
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
        return _notebook_table(caption, ("Field", "Accuracy", "95% interval", "Correct"), rows)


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
    """What one run does differently from its baseline. `fixed` and `broken` hold the first few hundred of each."""

    gap: Gap
    fields: list[FieldMove]
    fixed_count: int
    broken_count: int
    fixed: list[ValueChange]
    broken: list[ValueChange]
    # The gate's verdicts: whether it is really worse overall, and the fields in which it is.
    is_worse: bool
    worse_fields: list[str]


@dataclass(repr=False)
class Comparison:
    """Runs scored on the same documents, labels and rules, and whether their gaps are real."""

    # The first candidate less its baseline.
    difference: float
    interval: Interval
    p_value: float
    # Whether any run is really worse than its baseline, overall or in any field.
    regression: bool
    documents: int
    ranking: list[Standing]
    gaps: list[Gap]
    changes: list[Change]
    suspect_label_count: int
    suspect_labels: list[SuspectLabel]
    notes: list[str] = field(default_factory=list)
    # The ids of the documents that were not compared, by the reason.
    left_out: dict[str, list[str]] = field(default_factory=dict)
    # Why `--fail-on-regression` fails, in words; empty if it passes.
    failed_gates: list[str] = field(default_factory=list)
    # Each run as it was scored here. The JSON report of a comparison leaves these out.
    results: list[RunResult] = field(default_factory=list)

    def to_rows(self) -> list[Object]:
        """A dict for each verdict of each run."""
        return [row for result in self.results for row in result.to_rows()]

    def __repr__(self) -> str:
        return (
            f"Comparison({len(self.ranking)} runs on {self.documents:,} documents, "
            f"difference {points(self.difference)} points, regression={self.regression})"
        )

    def _repr_html_(self) -> str:
        rows = (
            (run.rank, run.name, percent(run.accuracy), span(run.accuracy_interval), ", ".join(run.tied_with))
            for run in self.ranking
        )
        caption = " ".join([f"On {self.documents:,} documents.", *self.notes])
        return _notebook_table(caption, ("Rank", "Run", "Accuracy", "95% interval", "Within noise of"), rows)


@dataclass(repr=False)
class Evaluation:
    """What `run` and `evaluate` return: a result for each model and prompt, or the one for a function."""

    results: list[RunResult]
    # Of the variants, if there are several.
    comparison: Comparison | None
    # The folder that holds the answers.
    run_dir: str | None
    # From `run`: how many calls ended `answered`, in a `network_error` or a `content_error`, and were `skipped`.
    counts: dict[str, int] = field(default_factory=dict)
    # Why the run ended early, if it did.
    stop_reason: str = ""
    # From `evaluate`: the content of summary.json.
    summary: Object = field(default_factory=dict)

    @property
    def passed(self) -> bool:
        """Whether every unit got an answer and every gate was passed."""
        return not any(result.failed_gates or _unanswered(result) for result in self.results)

    def to_rows(self) -> list[Object]:
        """A dict for each verdict of each variant."""
        return [row for result in self.results for row in result.to_rows()]

    def __repr__(self) -> str:
        return f"Evaluation({', '.join(map(repr, self.results))})"

    def _repr_html_(self) -> str:
        return (self.comparison or self.results[0])._repr_html_()


def _unanswered(result: RunResult) -> int:
    """A reply that can't be read is a wrong answer, not a missing one."""
    units = result.reply_metrics and result.reply_metrics["units"]
    return int(units["total"] - units["answered"]) if units else result.failed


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

    @property
    def passed(self) -> bool:
        return not any(finding.is_error for finding in self.findings)

    def __repr__(self) -> str:
        return f"Findings({len(self.findings):,} in {self.documents:,} documents, passed={self.passed})"

    def _repr_html_(self) -> str:
        rows = ((one.kind, one.where, one.message) for one in self.findings)
        return _notebook_table(f"Checked {self.documents:,} documents.", ("Kind", "Where", "Finding"), rows)
