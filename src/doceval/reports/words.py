"""What all reports say of one run."""

from collections.abc import Iterable

from doceval.core.figures import dollars, percent, span
from doceval.core.language import counted, phrase, sentences, translate
from doceval.core.results import Fix, RunResult, SuspectLabel
from doceval.core.verdict import MEANINGS, REMEDIES, WRONG_VALUE

_ISSUES = {
    "unreadable": "the answer is unreadable",
    "absent": "the field is absent",
    "not_an_envelope": "the field is not an object",
    "wrong_keys": "the keys are not value, status and evidence",
    "evidence_not_a_list": "evidence is not a list",
    "invalid_status": "the status is invalid",
    "stated_but_empty": "stated, but with no value",
    "not_stated_but_filled": "not_stated, but with a value or a quote",
    "wrong_type": "the value has the wrong type",
    "no_quote": "there is no quote",
    "quote_count": "the quotes and items differ in number",
    "false_quote": "a quote is not in the text",
}


def some(names: list[str]) -> str:
    return ", ".join(names[:6]) + ", …" * (len(names) > 6)


def meaning(cause: str) -> str:
    return phrase(MEANINGS[cause])


def remedy(result: RunResult, fix: Fix) -> str:
    """The rule that would make these values right, if one would."""
    is_for_text = fix.cause == "near_miss"
    if fix.cause not in REMEDIES or (is_for_text and WRONG_VALUE not in result.by_field[fix.field].failure_modes):
        return ""
    return phrase("If these are right, use {rule}", rule=phrase(REMEDIES[fix.cause]))


def capitalised(clause: str) -> str:
    return clause[:1].upper() + clause[1:]


def sentence(clause: str, following: str = "") -> str:
    return sentences(capitalised(clause) + phrase(". ").rstrip(), following)


def points_lost(fix: Fix) -> str:
    return phrase("{size} points", size=f"{fix.points:.1f}")


def issue_words(issues: Iterable[str]) -> str:
    return phrase("; ").join(phrase(_ISSUES[issue]) for issue in issues)


def headline(result: RunResult, with_share: bool = True) -> str:
    """The credit earned out of the labelled fields, which is the count of right ones unless some were invented."""
    labelled = result.fields_total - result.fields_invented
    earned = f"{result.overall_accuracy * labelled:.2f}".rstrip("0").rstrip(".")
    line = phrase("{fraction} fields correct", fraction=f"{earned}/{labelled}")
    line += f" ({percent(result.overall_accuracy)})" * with_share
    if invented := result.fields_invented:
        line += counted(
            invented,
            ", after a deduction for {count} invented value",
            ", after a deduction for {count} invented values",
        )
    return line + (phrase("; ") + translate(left_out_words(result.left_out)) if result.left_out else "")


def side_figures(result: RunResult) -> list[tuple[str, str]]:
    figures = [
        (phrase("95% interval"), span(result.accuracy_interval)),
        (phrase("Answered documents only"), percent(result.answered_accuracy)),
        (phrase("Mean over documents"), percent(result.mean_document_accuracy)),
        (phrase("Precision / recall / F1"), " / ".join(map(percent, (result.precision, result.recall, result.f1)))),
        (phrase("An empty output would score"), percent(result.empty_baseline)),
    ]
    if checked := result.wrong_values_in_source + result.wrong_values_not_in_source:
        figures.append((phrase("Wrong values not in the source"), part_of(result.wrong_values_not_in_source, checked)))
    return figures


def part_of(count: int, total: int) -> str:
    return phrase("{count} of {total}", count=count, total=total)


def total_cost(result: RunResult) -> str:
    """A plus marks a total that lacks some calls."""
    is_short = result.calls_of_unknown_cost or (
        result.total_cost_usd and (result.reply_metrics or {}).get("answers_without_cost")
    )
    if result.total_cost_usd is None:
        return phrase("unknown") if is_short else dollars(None)
    return dollars(result.total_cost_usd) + "+" * bool(is_short)


def unpaired(result: RunResult) -> list[dict[str, str]]:
    """A run's errors start with what was not paired, and end with its failed units."""
    return result.errors[: len(result.errors) - result.failed]


def cautions(result: RunResult) -> list[str]:
    """What a reader must know before trusting the headline."""
    notes = [f"{result.extractor_name}: {left_out_words(result.left_out)}."] if result.left_out else []
    said = list(map(translate, [*notes, *result.notes, *losses(result), *unread([result])]))
    if names := [error["filename"] for error in unpaired(result)]:
        said.append(phrase("{count} unpaired, so not scored: {names}", count=len(names), names=some(names)))
    if count := result.errors_by_cause.get("ambiguous"):
        found = phrase("{count} ambiguous, and counted as wrong: another reading would match.", count=count)
        said.append(sentences(found, phrase("Settle them with --date-order, --decimal or a schema rule.")))
    if names := [key for key in result.unscored_keys if key not in result.by_field]:
        said.append(phrase("Output keys with no label, so not scored: {names}", names=some(names)))
    total = result.successful + result.failed
    if names := [
        phrase("{key} has no label in {count} of {total} documents", key=key, count=count, total=total)
        for key, count in result.unscored_keys.items()
        if key in result.by_field
    ]:
        said.append(phrase("Not scored where the label lacks them: {names}", names=some(names)))
    names = [name for name, stats in result.by_field.items() if stats.precision is None and stats.recall == 0]
    if names and result.successful:
        said.append(phrase("Labelled, but never in any output: {names}", names=some(names)))
    return said


# These three are notes: comparisons and gates keep them, so they are in English.


def left_out_words(left_out: dict[str, int]) -> str:
    total, reasons = sum(left_out.values()), "; ".join(f"{count:,} {reason}" for reason, count in left_out.items())
    if total == 1:
        return f"1 labelled document was left out ({reasons})"
    return f"{total:,} labelled documents were left out ({reasons})"


def losses(result: RunResult) -> list[str]:
    """The replies that could not be read, and the calls whose cost is not known."""
    name, notes = result.extractor_name, []
    if count := sum(result.unreadable_reasons.values()):
        reasons = "; ".join(f"{times:,} × {reason}" for reason, times in result.unreadable_reasons.items())
        notes.append(f"{name}: {count:,} unreadable, and counted as wrong: {reasons}.")
    if count := result.calls_of_unknown_cost:
        notes.append(f"{name}: {count:,} timed out at an unknown cost, so the bill may be higher than shown.")
    return notes


def unread(results: Iterable[RunResult]) -> list[str]:
    """Of several runs, for the one that needed the most such documents."""
    count, scans = max((result.unread_documents, result.documents_needing_ocr) for result in results)
    note = f"{count:,} of the documents could not be read whole, so some values and quotes could not be checked."
    return [note + f" --ocr would read {scans:,} of them." * bool(scans)] if count else []


def one_of_each_pattern(suspects: Iterable[SuspectLabel]) -> list[SuspectLabel]:
    first: dict[str, SuspectLabel] = {}
    for one in suspects:
        first.setdefault(one.pattern, one)
    return list(first.values())


def suspect_reason(suspect: SuspectLabel) -> str:
    others = suspect.pattern_count - 1
    return sentences(translate(suspect.reason), phrase("{count} more like it.", count=others) * bool(others))
