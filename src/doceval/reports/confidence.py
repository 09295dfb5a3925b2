"""What can skip review, in words."""

import math
from collections.abc import Iterator

from doceval.core.confidence import OUTPUT, REPEATS, RUNS, Acceptance, Calibration, Confidence
from doceval.core.figures import percent
from doceval.core.language import phrase, phrases, sentences

_SOURCES: dict[str | None, str] = {
    OUTPUT: "The outputs' confidence",
    REPEATS: "Agreement among {count} repeats",
    RUNS: "Agreement among {count} runs",
}


def confidence_lines(found: Confidence | None) -> Iterator[str]:
    if found and not found.source:
        yield sentences(
            phrase("There is no confidence to set a threshold on."),
            phrase("Give one with each value, or use agreement: run with --repeats, or compare several runs."),
        )
    elif found:
        auroc, brier, ece = _figures(found)
        yield phrase(
            "{source} has an AUROC of {auroc}, a Brier score of {brier} and a calibration error of {ece}.",
            source=phrase(_SOURCES[found.source], count=found.answers), auroc=auroc, brier=brier, ece=ece,
        )  # fmt: skip
        if found.documents:
            yield _acceptance(found, found, phrase("fields"))
            yield _acceptance(found, found.documents, phrase("whole documents"))


def calibration_table(found: Confidence) -> list[list[str]]:
    rows = [[name, f"{one.count:,}", *_figures(one)] for name, one in found.by_field.items()]
    return [phrases("Field", "Values", "AUROC", "Brier", "Calibration error"), *rows]


def _figures(one: Calibration) -> list[str]:
    return ["–" if figure is None else f"{figure:.3f}" for figure in (one.auroc, one.brier, one.ece)]


def _acceptance(found: Confidence, one: Acceptance, things: str) -> str:
    facts = {"target": f"{100 * (found.target_precision or 0):g}%", "things": things}
    if one.threshold is None:
        more = phrase("About {count} more labelled documents would prove one.", count=one.more_documents)
        unsafe = phrase("No threshold is safe for {things} at {target} precision.", **facts)
        return sentences(unsafe, more * bool(one.more_documents))
    if found.source == OUTPUT:
        # Rounded down, so that it accepts the values that are at it.
        rule = phrase("the confidence is at least {least}", least=f"{math.floor(one.threshold * 1e6 + 1e-6) / 1e6:g}")
    else:
        agreeing = round(one.threshold * found.answers)
        rule = phrase("at least {count} of the {total} agree", count=agreeing, total=found.answers)
    facts |= {"rule": rule if one is found else phrase("{rule} in every field", rule=rule)}
    facts |= {"share": percent(one.accepted_share), "bound": percent(one.error_bound, 2)}
    return sentences(
        phrase("At {target} precision, {share} of {things} can skip review: those where {rule}.", **facts),
        phrase("With 95% confidence, at most {bound} of them are wrong.", **facts),
    )
