"""The tables that several reports share: a heading row, then the rest. One with no rows is empty."""

from typing import Any

from doceval.core.comparison import Change, Comparison
from doceval.core.figures import dollars, local_time, percent, points, seconds, span
from doceval.core.language import phrase, phrases
from doceval.core.results import PastRun, RunResult
from doceval.reports.words import total_cost

Table = list[list[str]]
_VARIANT_RATES = {
    "readable_rate": "Readable",
    "structure_pass_rate": "Structure",
    "evidence_pass_rate": "Evidence",
    "quote_contains_value_rate": "Quote has value",
    "unsupported_fill_rate": "Unsupported fills",
    "repeat_field_consistency": "Consistency",
}


def variant_table(results: list[RunResult]) -> Table:
    rows = [phrases("Model × prompt", "Accuracy", "95% interval", *_VARIANT_RATES.values(), "Latency", "Cost")]
    for result in results:
        metrics: dict[str, Any] = result.reply_metrics or {}
        accuracy = [percent(result.overall_accuracy), span(result.accuracy_interval)]
        rates = [percent(metrics.get(name)) for name in _VARIANT_RATES]
        rows.append(
            [result.extractor_name, *accuracy, *rates, seconds(metrics.get("mean_latency_s")), total_cost(result)]
        )
    return rows


def ranking_table(comparison: Comparison) -> Table:
    ranks = {standing.name: standing.rank for standing in comparison.ranking}
    rows = [
        phrases(
            "Run", "Rank", "Accuracy", "95% interval", "Doc mean", "Failed", "Cost/doc", "Latency", "Within noise of"
        )
    ]
    for run in comparison.ranking:
        accuracy = [percent(run.accuracy), span(run.accuracy_interval), percent(run.mean_document_accuracy)]
        price = [dollars(run.avg_cost_per_doc_usd), seconds(run.mean_latency_s)]
        ties = " ".join(f"#{rank}" for rank in sorted(ranks[name] for name in run.tied_with))
        rows.append([run.name, f"#{run.rank}", *accuracy, str(run.failed), *price, ties or "–"])
    return rows


def real_or_noise(is_real: bool) -> str:
    return phrase("real") if is_real else phrase("may be noise")


def moves_table(change: Change, is_alone: bool, most: int) -> Table:
    """The fields that moved: all of them for two runs, and only the real moves among more."""
    rows = [
        [move.field, percent(move.before), percent(move.after), points(move.difference), real_or_noise(move.real)]
        for move in change.fields
        if move.real or is_alone
    ]
    return [phrases("Field", "Before", "After", "Points", "Verdict"), *rows[:most]] if rows else []


def lists_table(result: RunResult, most: int | None = None) -> Table:
    """Whole items, the largest lists first."""
    rows = [
        [name, *map(percent, (one.precision, one.recall, one.f1)), f"{one.labelled:,}", f"{one.predicted:,}"]
        for name, one in sorted(result.by_list.items(), key=lambda item: -item[1].labelled)
    ]
    return [phrases("List", "Precision", "Recall", "F1", "Labelled", "Predicted"), *rows[:most]] if rows else []


def run_cells(run: PastRun) -> list[str]:
    """A past run's time, commit, documents, accuracy and cost."""
    return [
        local_time(run.time),
        (run.commit or "–")[:7],
        f"{run.documents:,}",
        percent(run.accuracy),
        dollars(run.cost),
    ]
