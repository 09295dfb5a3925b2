"""What can skip review, in words."""

import math
from collections.abc import Iterator

from doceval.core.confidence import OUTPUT, Acceptance, Calibration, Confidence
from doceval.core.figures import percent

_NONE = (
    "There is no confidence to set a threshold on. Give one with each value, or use agreement: "
    "run with --repeats, or compare several runs."
)


def confidence_lines(found: Confidence | None) -> Iterator[str]:
    if found and not found.source:
        yield _NONE
    elif found:
        source = (
            "The outputs' confidence" if found.source == OUTPUT else f"Agreement among {found.answers} {found.source}"
        )
        auroc, brier, ece = _figures(found)
        yield f"{source} has an AUROC of {auroc}, a Brier score of {brier} and a calibration error of {ece}."
        if found.documents:
            yield _acceptance(found, found, "fields")
            yield _acceptance(found, found.documents, "whole documents")


def calibration_table(found: Confidence) -> list[list[str]]:
    rows = [[name, f"{one.count:,}", *_figures(one)] for name, one in found.by_field.items()]
    return [["Field", "Values", "AUROC", "Brier", "Calibration error"], *rows]


def _figures(one: Calibration) -> list[str]:
    return ["–" if figure is None else f"{figure:.3f}" for figure in (one.auroc, one.brier, one.ece)]


def _acceptance(found: Confidence, one: Acceptance, things: str) -> str:
    target = f"{100 * (found.target_precision or 0):g}% precision"
    if one.threshold is None:
        more = f" About {one.more_documents:,} more labelled documents would prove one." if one.more_documents else ""
        return f"No threshold is safe for {things} at {target}.{more}"
    if found.source == OUTPUT:
        # Rounded down, so that it accepts the values that are at it.
        rule = f"the confidence is at least {math.floor(one.threshold * 1e6 + 1e-6) / 1e6:g}"
    else:
        rule = f"at least {round(one.threshold * found.answers)} of the {found.answers} agree"
    rule += " in every field" * (one is not found)
    return (
        f"At {target}, {percent(one.accepted_share)} of {things} can skip review: those where {rule}. "
        f"With 95% confidence, at most {percent(one.error_bound, 2)} of them are wrong."
    )
