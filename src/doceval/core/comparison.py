"""Several runs, and their gaps. Attribute names are the keys of the JSON report, in order."""

from dataclasses import dataclass, field

from doceval.core.figures import Interval, percent, points, span
from doceval.core.notebooks import notebook_table
from doceval.core.results import RunResult, SuspectLabel
from doceval.core.units import CONTENT_ERROR, NETWORK_ERROR, Object

# A gap is real when its p-value, adjusted for the other gaps tested, is at most this.
SIGNIFICANCE = 0.05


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
        return notebook_table(caption, ("Rank", "Run", "Accuracy", "95% interval", "Within noise of"), rows)


@dataclass
class Racer:
    name: str
    documents: int
    calls: int
    # Why it stopped early, in words. Empty if it did every document.
    stopped: str


@dataclass
class Race:
    """A run whose variants could stop early. A stopped one has no score, as its documents are no fair sample."""

    winner: str | None
    variants: list[Racer]
    documents: int
    calls_saved: int
    # An estimate, from what the calls so far cost for each labelled field.
    saved_usd: float | None
    # How its variants failed against their baseline, in words.
    failed_gates: list[str] = field(default_factory=list)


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
    # With `race` or a `baseline`. Then `results` has only the variants that did every document.
    race: Race | None = None

    @property
    def passed(self) -> bool:
        """Whether every unit got an answer and every gate was passed."""
        has_failed = self.stop_reason or self.counts.get(NETWORK_ERROR) or self.counts.get(CONTENT_ERROR)
        if self.race and (self.race.failed_gates or has_failed):
            return False
        return not any(result.failed_gates or _unanswered(result) for result in self.results)

    def to_rows(self) -> list[Object]:
        """A dict for each verdict of each variant."""
        return [row for result in self.results for row in result.to_rows()]

    def __repr__(self) -> str:
        return f"Evaluation({', '.join(map(repr, self.results))})"

    def _repr_html_(self) -> str:
        if self.race and not self.results:
            rows = ((one.name, one.calls, one.stopped) for one in self.race.variants)
            return notebook_table(f"Winner: {self.race.winner or 'none'}", ("Variant", "Calls", "Stopped"), rows)
        return (self.comparison or self.results[0])._repr_html_()


def _unanswered(result: RunResult) -> int:
    """A reply that can't be read is a wrong answer, not a missing one."""
    units = result.reply_metrics and result.reply_metrics["units"]
    return int(units["total"] - units["answered"]) if units else result.failed
