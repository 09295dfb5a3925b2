"""What the commands print."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import takewhile

from doceval.core.comparison import Change, Comparison
from doceval.core.figures import dollars, percent, span
from doceval.core.language import phrase, phrases, translate
from doceval.core.results import Findings, PastRun, RunResult
from doceval.core.scorecard import DocResult
from doceval.reports import words
from doceval.reports.conclusions import change_sentence, comparison_notes, conclusions
from doceval.reports.confidence import confidence_lines
from doceval.reports.layout import padded, text_table, visible
from doceval.reports.tables import Table, lists_table, moves_table, ranking_table, run_cells, variant_table

_LISTED, _SUSPECTS_OF_A_RUN = 5, 3
_FINDINGS = {
    "unpaired": "Unpaired files",
    "duplicate": "Duplicate documents",
    "schema": "Labels that break the schema",
    "field_name": "Field names to check",
    "ambiguous": "Ambiguous dates and numbers",
    "lapsed": "Corrections that have lapsed",
    "encoding": "Encodings to check",
    "unreadable": "Documents that could not be read whole",
    "not_in_text": "Label values that are not in their text (fine if you reworded them)",
}


def document_line(position: int, total: int, name: str, result: DocResult) -> str:
    score = f"{result.fields_correct}/{result.fields_total} ({percent(result.accuracy, 0)})"
    outcome = f"{phrase('done') if result.label is None else score}  {result.duration_s:.1f}s"
    if result.error is not None:
        outcome = phrase("ERROR: {why}", why=translate(result.error))
    elif result.cost_usd is not None:
        outcome += f"  {dollars(result.cost_usd)}"
    return visible(f"[{position:3d}/{total}] {name} ... {outcome}")


def run_summary(results: list[RunResult], comparison: Comparison | None) -> Iterator[str]:
    """Only what most people need. The reports and the page have the rest."""
    yield "=" * 50
    if any(result.reply_metrics for result in results):
        yield from (*text_table(_without_blank_columns(variant_table(results))), "")
    if comparison:
        yield from comparison_summary(comparison, with_values=False)
    else:
        yield from _one_run(results[0])
    if cautions := list(dict.fromkeys(line for result in results for line in words.cautions(result))):
        yield from (*map(note_line, cautions), "")


def note_line(note: str) -> str:
    return phrase("Note: {note}", note=visible(note))


def _without_blank_columns(table: Table) -> Table:
    columns = [column for column in zip(*table, strict=True) if set(column[1:]) != {"–"}]
    return list(map(list, zip(*columns, strict=True)))


def _one_run(result: RunResult) -> Iterator[str]:
    yield visible(phrase("Overall: {headline}", headline=words.headline(result)))
    yield phrase(
        "Successful: {successful}  Failed: {failed}", successful=str(result.successful), failed=str(result.failed)
    )
    yield ""
    if modes := [f"  {padded(phrase(mode), 16)}: {count}" for mode, count in result.failure_modes.items()]:
        yield from (phrase("Failure modes:"), *modes, "")
    if result.total_cost_usd is not None:
        costs = {"each": dollars(result.avg_cost_per_doc_usd), "total": words.total_cost(result)}
        yield from (phrase("Cost: {each}/doc avg  ({total} total)", **costs), "")
    yield from (*_context(result), "")
    # Where a label is only lists, the share of whole items says more than that of fields.
    if result.by_list and all(name.partition("[]")[0] in result.by_list for name in result.by_field):
        yield from (phrase("Whole items:"), *text_table(lists_table(result, _LISTED)), "")
    if fixes := result.fix_first[:_LISTED]:
        rows = [
            [one.field, words.meaning(one.cause), phrase("{count} wrong", count=one.count), words.points_lost(one)]
            for one in fixes
        ]
        yield from (phrase("Fix first:"), *text_table(rows, left=2))
        remedies = {fix.cause: remedy for fix in fixes if (remedy := words.remedy(result, fix))}
        yield from (f"  {words.sentence(words.meaning(cause), remedy)}" for cause, remedy in remedies.items())
        yield ""
    if lines := list(confidence_lines(result.confidence)):
        yield from (phrase("What can skip review:"), *(f"  {line}" for line in lines), "")
    yield from _suspects(result, _SUSPECTS_OF_A_RUN)


def _context(result: RunResult) -> Iterator[str]:
    shares = {name: percent(getattr(result, name)) for name in ("precision", "recall", "f1")}
    yield phrase("95% interval: {span}", span=span(result.accuracy_interval))
    yield phrase("Precision: {precision}  Recall: {recall}  F1: {f1}", **shares)
    if result.failed and result.successful:
        yield phrase("Answered documents only") + phrase(": ") + percent(result.answered_accuracy)
    if 2 * result.empty_baseline > result.overall_accuracy:
        yield phrase("An empty output would score") + phrase(": ") + percent(result.empty_baseline)


def comparison_summary(comparison: Comparison, with_values: bool = True) -> Iterator[str]:
    opening, *steps = map(visible, conclusions(comparison))
    yield from (opening, "", *map(visible, comparison_notes(comparison)))
    yield from (*text_table(_without_blank_columns(ranking_table(comparison))), "")
    if steps:
        yield from (*(f"  {step}" for step in steps), "")
    for change in comparison.changes if with_values else ():
        yield from _change(change, is_alone=len(comparison.changes) == 1)
    for result in comparison.results:
        if lines := list(confidence_lines(result.confidence)):
            yield visible(phrase("What can skip review in {name}:", name=result.extractor_name))
            yield from (*(f"  {line}" for line in lines), "")
    yield from _suspects(comparison, 2 * _LISTED)


def _suspects(found: RunResult | Comparison | Findings, most: int | None) -> Iterator[str]:
    if not (suspects := words.one_of_each_pattern(found.suspect_labels)[:most]):
        return
    yield phrase("Suspect labels, likeliest first ({count}):", count=found.suspect_label_count)
    rows = [[one.doc, one.field, *_values(one.label, one.agreed_value or "?")] for one in suspects]
    heading, *lines = text_table([phrases("Document", "Field", "Label", "Perhaps"), *rows], left=4)
    yield heading
    for line, one in zip(lines, suspects, strict=True):
        yield from (line, f"    {words.suspect_reason(one)}")
    yield from (f"  {phrase('A suspect may be right, so read the document before changing a label.')}", "")


def _change(change: Change, is_alone: bool) -> Iterator[str]:
    yield visible(change_sentence(change))
    yield from text_table(moves_table(change, is_alone, 2 * _LISTED))
    for heading, values in ((phrase("Broken"), change.broken), (phrase("Fixed"), change.fixed)) if is_alone else ():
        if values:
            rows = [[one.doc, one.field, *_values(one.expected, one.before, one.after)] for one in values[:_LISTED]]
            yield from ("", *text_table([[heading, *phrases("Field", "Label", "Before", "After")], *rows], left=5))
    yield ""


def _values(*texts: str) -> list[str]:
    """Long values are cut so that the place where they differ still shows."""
    start = len(list(takewhile(lambda chars: len(set(chars)) == 1, zip(*texts, strict=False)))) - 12
    start *= max(map(len, texts)) > 36
    return [visible(f"…{text[start:]}" if start > 0 else text, 36) or phrase("(empty)") for text in texts]


def findings_summary(checked: Findings, most: int | None) -> Iterator[str]:
    findings, colon = checked.findings, phrase(": ")
    counts = Counter(finding.kind for finding in findings)
    for kind, heading in _FINDINGS.items():
        if counts[kind]:
            listed = [finding for finding in findings if finding.kind == kind][:most]
            yield f"{phrase(heading)}{colon}{counts[kind]:,}"
            yield from (visible(f"  {translate(one.where)}{colon}{translate(one.message)}", 300) for one in listed)
            if more := counts[kind] - len(listed):
                yield f"  {phrase('and {count} more; --all lists them', count=more)}"
            yield ""
    yield from _suspects(checked, most)
    yield from (visible(translate(note)) for note in checked.notes)
    errors = sum(finding.is_error for finding in findings)
    totals = {"count": checked.documents, "errors": errors, "others": len(findings) - errors}
    yield phrase("Checked {count} documents: {errors} to fix, {others} to look at.", **totals)


def runs_table(runs: Sequence[PastRun]) -> list[str]:
    if not runs:
        return [phrase("No run has been made from this folder yet.")]
    heading = phrases("Id", "Name", "Time", "Commit", "Documents", "Accuracy", "Cost")
    return text_table([heading, *([run.id, run.name, *run_cells(run)] for run in runs)], left=4)
