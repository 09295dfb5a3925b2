"""How well confidence tells right values from wrong ones. Attribute names are the keys of the JSON report."""

from dataclasses import dataclass, field

# Where confidences come from: the outputs themselves, or agreement between repeats or between runs.
OUTPUT, REPEATS, RUNS = "output", "repeats", "runs"


@dataclass
class Calibration:
    # The fields that have a confidence.
    count: int = 0
    # None unless some are right and some wrong.
    auroc: float | None = None
    brier: float | None = None
    ece: float | None = None


@dataclass
class Acceptance:
    """What can skip review at the target precision, with 95% confidence."""

    # The least confidence to accept. None if none is safe.
    threshold: float | None = None
    accepted_share: float = 0.0
    # On the share of accepted ones that are wrong.
    error_bound: float | None = None
    # If none is safe: about how many more labelled documents would prove one, unless that looks hopeless.
    more_documents: int | None = None


@dataclass
class CurvePoint:
    threshold: float
    accepted_share: float
    precision: float


@dataclass
class Confidence(Acceptance, Calibration):
    """Its own threshold is for single fields."""

    # None if there are no confidences.
    source: str | None = None
    # For agreement: the number of repeats or runs, of which a confidence is a share.
    answers: int = 1
    by_field: dict[str, Calibration] = field(default_factory=dict)
    curve: list[CurvePoint] = field(default_factory=list)
    target_precision: float | None = None
    documents: Acceptance | None = None
