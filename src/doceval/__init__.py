"""Measure structured extraction: field-level accuracy, failures, evidence, comparisons and cost."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from doceval.errors import InputError
    from doceval.harness import compare_runs, run_eval, score, score_predictions
    from doceval.report import generate_report
    from doceval.scoring.replies import parse_answer
    from doceval.scoring.scorer import Scorecard
    from doceval.types import Comparison, DocResult, FieldResult, FieldStats, RunResult

__all__ = [
    "Comparison", "DocResult", "FieldResult", "FieldStats", "InputError", "RunResult", "Scorecard",
    "compare_runs", "generate_report", "parse_answer", "run_eval", "score", "score_predictions",
]  # fmt: skip

_HOMES = {
    "InputError": "errors",
    "Scorecard": "scoring.scorer",
    "generate_report": "report",
    "parse_answer": "scoring.replies",
    **dict.fromkeys(("compare_runs", "run_eval", "score", "score_predictions"), "harness"),
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `--help` and worker processes start quickly."""
    if name in ("compare", "harness", "report", "types"):
        return import_module(f"doceval.{name}")
    if name not in __all__:
        raise AttributeError(f"module 'doceval' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"doceval.{_HOMES.get(name, 'types')}"), name)
    return value
