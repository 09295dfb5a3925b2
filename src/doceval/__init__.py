"""Measure structured extraction: field-level accuracy, failures, evidence, comparisons and cost.

Start with `score` for one output, `score_predictions` for many, or `run` to call an extractor.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from doceval.api.answers import evaluate as evaluate
    from doceval.api.answers import export_results as export_results
    from doceval.api.answers import import_results as import_results
    from doceval.api.checking import check as check
    from doceval.api.checking import scan_overlap as scan_overlap
    from doceval.api.comparing import compare_runs as compare_runs
    from doceval.api.comparing import list_runs as list_runs
    from doceval.api.labels import export_labels as export_labels
    from doceval.api.predictions import score_predictions as score_predictions
    from doceval.api.reviewing import Review as Review
    from doceval.api.running import run as run
    from doceval.api.running import run_eval as run_eval
    from doceval.api.scoring import Scorer as Scorer
    from doceval.api.scoring import score as score
    from doceval.api.viewing import read_mistakes as read_mistakes
    from doceval.api.viewing import view as view
    from doceval.core.comparison import Comparison as Comparison
    from doceval.core.comparison import Evaluation as Evaluation
    from doceval.core.errors import InputError as InputError
    from doceval.core.events import RunStarted as RunStarted
    from doceval.core.events import UnitFinished as UnitFinished
    from doceval.core.events import UnitStarted as UnitStarted
    from doceval.core.results import FieldStats as FieldStats
    from doceval.core.results import RunResult as RunResult
    from doceval.core.scorecard import DocResult as DocResult
    from doceval.core.scorecard import Scorecard as Scorecard
    from doceval.core.units import Request as Request
    from doceval.core.verdict import Place as Place
    from doceval.core.verdict import Verdict as Verdict
    from doceval.outputs.replies import parse_answer as parse_answer
    from doceval.reports.markdown import generate_report as generate_report
    from doceval.sources.reading import read_source as read_source
    from doceval.sources.source import Source as Source

_MODULES = {
    "api.answers": "evaluate export_results import_results",
    "api.checking": "check scan_overlap",
    "api.comparing": "compare_runs list_runs",
    "api.labels": "export_labels",
    "api.predictions": "score_predictions",
    "api.reviewing": "Review",
    "api.running": "run run_eval",
    "api.scoring": "Scorer score",
    "api.viewing": "read_mistakes view",
    "core.comparison": "Comparison Evaluation",
    "core.errors": "InputError",
    "core.events": "RunStarted UnitFinished UnitStarted",
    "core.results": "FieldStats RunResult",
    "core.scorecard": "DocResult Scorecard",
    "core.units": "Request",
    "core.verdict": "Place Verdict",
    "outputs.replies": "parse_answer",
    "reports.markdown": "generate_report",
    "sources.reading": "read_source",
    "sources.source": "Source",
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names.split()}
__all__ = sorted(_HOMES)


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    """Import on first use, so that `--help` and worker processes start quickly."""
    if name == "harness":
        return import_module("doceval.harness")
    if name not in _HOMES:
        raise AttributeError(f"module 'doceval' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"doceval.{_HOMES[name]}"), name)
    return value
