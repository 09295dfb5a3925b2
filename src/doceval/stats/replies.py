"""The metrics of model replies: readable, structure, evidence, unsupported fills and consistency."""

from typing import Any

from doceval.core.figures import ratio
from doceval.core.scorecard import DocResult
from doceval.core.units import (
    ANSWERED,
    CONTENT_ERROR,
    NETWORK_ERROR,
    NO_RESULT,
    REFUSAL,
    TRUNCATED,
    UNREADABLE,
    ReplyCheck,
)
from doceval.core.verdict import Outcome

# Sums by name. One that nothing was added to reads as 0.
Sums = Any

_DENOMINATORS = (
    "answered_units", "readable_units", "evidence_applicable_units", "readable_field_cells", "all_field_cells",
    "reference_missing_field_cells", "repeat_comparisons",
)  # fmt: skip
_RATES = {
    "readable_rate": ("readable_units", "answered_units"),
    "structure_pass_rate": ("structure_passes", "structure_checks"),
    "evidence_pass_rate": ("evidence_passes", "evidence_applicable_units"),
    "field_accuracy_on_readable": ("credit", "readable_field_cells"),
    "field_accuracy_end_to_end": ("credit", "all_field_cells"),
    "unsupported_fill_rate": ("filled_cells", "reference_missing_field_cells"),
    "repeat_field_consistency": ("agreement", "repeat_comparisons"),
    "mean_latency_s": ("reply_seconds", "answered_units"),
    "mean_output_chars": ("characters", "answered_units"),
    "quote_contains_value_rate": ("supporting_quotes", "quoted_value_cells"),
}


def add_reply(sums: Sums, unit: DocResult) -> None:
    """Add what only replies have. `Totals` adds the fields and the cost."""
    answer, check = unit.answer, unit.check or ReplyCheck()
    sums[answer.status] += 1
    sums[f"ending {answer.error_type}"] += 1
    for key, amount in (("input", answer.input_units), ("output", answer.output_units)):
        if amount is not None:
            sums[key] += amount
    if answer.status != ANSWERED:
        return
    sums["answered_units"] += 1
    sums["uncosted"] += answer.cost_usd is None
    sums["reply_seconds"] += answer.latency_s or 0
    sums["characters"] += len(answer.response)
    sums["structure_checks"] += check.structure_ok is not None
    if unit.error is not None:
        return
    outcomes = [verdict.outcome for verdict in unit.fields]
    quoted = [field.quote_has_value for field in check.fields.values()]
    sums["structure_passes"] += bool(check.structure_ok)
    sums["evidence_applicable_units"] += check.evidence_ok is not None
    sums["evidence_passes"] += bool(check.evidence_ok)
    sums["filled_cells"] += outcomes.count(Outcome.FILLED)
    sums["reference_missing_field_cells"] += outcomes.count(Outcome.FILLED) + outcomes.count(Outcome.RIGHT_EMPTY)
    sums["supporting_quotes"] += quoted.count(True)
    sums["quoted_value_cells"] += len(quoted) - quoted.count(None)
    if check.agreement is not None:
        sums["repeat_comparisons"] += 1
        sums["agreement"] += check.agreement


def unreadable_reasons(sums: Sums) -> dict[str, int]:
    """The commonest first."""
    found = [(key.removeprefix(UNREADABLE), count) for key, count in sums.items() if key.startswith(UNREADABLE)]
    return dict(sorted(found, key=lambda item: -item[1]))


def calls_of_unknown_cost(sums: Sums) -> int:
    """A function that timed out counts only if others returned a cost."""
    return int(sums["lost_calls"] + (sums["timed_out_functions"] if sums.get("cost") else 0))


def reply_metrics(sums: Sums) -> dict[str, Any]:
    statuses = {status: sums[status] for status in (ANSWERED, NETWORK_ERROR, CONTENT_ERROR)}
    return {
        "units": {"total": sums["units"], **statuses},
        "denominators": {name: sums[name] for name in _DENOMINATORS},
        **{name: ratio(sums[part], sums[whole]) for name, (part, whole) in _RATES.items()},
        "quoted_value_cells": sums["quoted_value_cells"],
        "units_without_result": sums[NO_RESULT],
        "refusals": sums[f"ending {REFUSAL}"],
        "truncated": sums[f"ending {TRUNCATED}"],
        "input_units": sums.get("input"),
        "output_units": sums.get("output"),
        "total_cost_usd": sums.get("cost"),
        "answers_without_cost": sums["uncosted"],
        "calls_of_unknown_cost": calls_of_unknown_cost(sums),
        "unreadable_reasons": unreadable_reasons(sums),
    }
