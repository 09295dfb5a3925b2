"""The only place that joins the stages."""

from doceval.formats import SUPPORTED_EXTENSIONS
from doceval.harness.api import compare_runs, run_eval, score, score_predictions

__all__ = ["SUPPORTED_EXTENSIONS", "compare_runs", "run_eval", "score", "score_predictions"]
