"""summary.md."""

from typing import Any

from doceval.core.comparison import Comparison
from doceval.core.figures import percent, seconds
from doceval.core.language import phrase
from doceval.core.results import RunResult
from doceval.reports.conclusions import conclusions
from doceval.reports.layout import bullets, named_table, section
from doceval.reports.tables import variant_table
from doceval.reports.words import cautions

_RARE_COUNTS = {
    "units_without_result": "Units with no result",
    "refusals": "Refusals",
    "truncated": "Cut-off replies",
}
_RATES = {
    "readable_rate": "Readable JSON",
    "structure_pass_rate": "Structure passes",
    "evidence_pass_rate": "Evidence passes",
    "quote_contains_value_rate": "Quotes that contain their value",
    "field_accuracy_on_readable": "Field accuracy on readable answers",
    "field_accuracy_end_to_end": "Field accuracy end to end",
    "unsupported_fill_rate": "Fills where the reference has nothing",
    "repeat_field_consistency": "Consistency across repeats",
}


def summary_report(summary: dict[str, Any], results: list[RunResult], comparison: Comparison | None) -> str:
    """One row for each model and prompt, then the pooled figures."""
    units, length = summary["units"], summary["mean_output_chars"]
    figures = {
        phrase("Answered units / all units"): f"{units['answered']}/{units['total']}",
        phrase("Network errors"): units["network_error"],
        phrase("Content errors"): units["content_error"],
        **{phrase(name): summary[key] for key, name in _RARE_COUNTS.items() if summary[key]},
        **{phrase(name): percent(summary[key], 2) for key, name in _RATES.items()},
        phrase("Mean latency"): seconds(summary["mean_latency_s"]),
        phrase("Mean output length in characters"): "–" if length is None else f"{length:.1f}",
    }
    caution = phrase(
        "The rates have different denominators, which summary.json gives. Accuracy is only as good as the references."
    )
    notes = dict.fromkeys(line for result in results for line in cautions(result))
    return "\n".join([
        f"# {phrase('Structured Extraction Evaluation')}",
        "",
        *named_table(variant_table(results)),
        *section(phrase("Comparison"), bullets(conclusions(comparison) if comparison else ())),
        *section(phrase("All Variants Together"), (f"- {name}{phrase(': ')}{one}" for name, one in figures.items())),
        *section(phrase("Notes"), bullets([*notes, caution])),
    ])  # fmt: skip
