"""What the commands print."""

import datetime as dt
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import takewhile

from doceval.core.comparison import Change, Comparison
from doceval.core.figures import dollars, percent
from doceval.core.results import Findings, PastRun, RunResult
from doceval.core.scorecard import DocResult
from doceval.core.verdict import MEANINGS
from doceval.reports import words
from doceval.reports.confidence import confidence_lines
from doceval.reports.layout import text_table, visible

_LISTED = 5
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
    outcome = f"{'done' if result.label is None else score}  {result.duration_s:.1f}s"
    if result.error is not None:
        outcome = f"ERROR: {result.error}"
    elif result.cost_usd is not None:
        outcome += f"  {dollars(result.cost_usd)}"
    return visible(f"[{position:3d}/{total}] {name} ... {outcome}")


def run_summary(results: list[RunResult], comparison: Comparison | None) -> Iterator[str]:
    yield "=" * 50
    if any(result.reply_metrics for result in results):
        yield from (*text_table(words.variant_table(results)), "")
    if comparison:
        yield from comparison_summary(comparison, with_values=False)
    else:
        yield from _one_run(results[0])
    if cautions := list(dict.fromkeys(line for result in results for line in words.cautions(result))):
        yield from (*(f"Note: {visible(line)}" for line in cautions), "")


def _one_run(result: RunResult) -> Iterator[str]:
    yield visible(f"Overall: {words.headline(result)}")
    yield from (f"Successful: {result.successful}  Failed: {result.failed}", "")
    if result.failure_modes:
        yield from ("Failure modes:", *(f"  {mode:<16}: {count}" for mode, count in result.failure_modes.items()), "")
    if result.total_cost_usd is not None:
        yield from (
            f"Cost: {dollars(result.avg_cost_per_doc_usd)}/doc avg  ({words.total_cost(result)} total)",
            "",
        )
    yield from ("In context:", *text_table(words.side_figures(result), left=2), "")
    if lists := words.lists_table(result, _LISTED):
        yield from ("Whole items:", *text_table(lists), "")
    if fixes := result.fix_first[:_LISTED]:
        rows = [[fix.field, fix.cause, f"{fix.count:,} wrong", f"{fix.points:.1f} points"] for fix in fixes]
        yield from ("Fix first:", *text_table(rows, left=2))
        for cause in dict.fromkeys(fix.cause for fix in fixes):
            yield f"  {cause}: {MEANINGS[cause]}. {words.remedy(cause)}".rstrip()
        yield ""
    if lines := list(confidence_lines(result.confidence)):
        yield from ("What can skip review:", *(f"  {line}" for line in lines), "")
    yield from _suspects(result, _LISTED)


def comparison_summary(comparison: Comparison, with_values: bool = True) -> Iterator[str]:
    opening, *steps = map(visible, words.verdicts(comparison))
    yield from (
        opening,
        "",
        *(map(visible, comparison.notes) if comparison.notes else [f"On {comparison.documents:,} documents:"]),
        *text_table(words.ranking_table(comparison)),
        "",
    )
    if steps:
        yield from (*(f"  {step}" for step in steps), "")
    for change in comparison.changes if with_values else ():
        yield from _change(change, is_alone=len(comparison.changes) == 1)
    for result in comparison.results:
        if lines := list(confidence_lines(result.confidence)):
            yield from (
                visible(f"What can skip review in {result.extractor_name}:"),
                *(f"  {one}" for one in lines),
                "",
            )
    yield from _suspects(comparison, 2 * _LISTED)


def _suspects(found: RunResult | Comparison | Findings, most: int | None) -> Iterator[str]:
    if not (suspects := words.one_of_each_pattern(found.suspect_labels)[:most]):
        return
    yield f"Suspect labels, likeliest first ({found.suspect_label_count:,}):"
    rows = [[one.doc, one.field, *_values(one.label, one.agreed_value or "?")] for one in suspects]
    heading, *lines = text_table([["Document", "Field", "Label", "Perhaps"], *rows], left=4)
    yield heading
    for line, one in zip(lines, suspects, strict=True):
        yield from (line, f"    {words.suspect_reason(one)}")
    yield from (f"  {words.SUSPECT_CAVEAT}", "")


def _change(change: Change, is_alone: bool) -> Iterator[str]:
    yield visible(words.change_sentence(change))
    yield from text_table(words.moves_table(change, is_alone, 2 * _LISTED))
    for heading, values in (("Broken", change.broken), ("Fixed", change.fixed)) if is_alone else ():
        if values:
            rows = [[one.doc, one.field, *_values(one.expected, one.before, one.after)] for one in values[:_LISTED]]
            yield from ("", *text_table([[heading, "Field", "Label", "Before", "After"], *rows], left=5))
    yield ""


def _values(*texts: str) -> list[str]:
    """Long values are cut so that the place where they differ still shows."""
    start = len(list(takewhile(lambda chars: len(set(chars)) == 1, zip(*texts, strict=False)))) - 12
    start *= max(map(len, texts)) > 36
    return [visible(f"…{text[start:]}" if start > 0 else text, 36) or "(empty)" for text in texts]


def findings_summary(checked: Findings, most: int | None) -> Iterator[str]:
    findings, documents = checked.findings, checked.documents
    counts = Counter(finding.kind for finding in findings)
    for kind, heading in _FINDINGS.items():
        if counts[kind]:
            listed = [finding for finding in findings if finding.kind == kind][:most]
            yield from (
                f"{heading}: {counts[kind]:,}",
                *(visible(f"  {one.where}: {one.message}", 300) for one in listed),
            )
            yield f"  and {counts[kind] - len(listed):,} more; --all lists them\n" if len(listed) < counts[kind] else ""
    yield from _suspects(checked, most)
    yield from map(visible, checked.notes)
    errors = sum(finding.is_error for finding in findings)
    yield f"Checked {documents:,} documents: {errors:,} to fix, {len(findings) - errors:,} to look at."


def runs_table(runs: Sequence[PastRun]) -> list[str]:
    rows = [
        [
            run.id,
            run.name,
            f"{dt.datetime.fromisoformat(run.time).astimezone():%Y-%m-%d %H:%M}",
            (run.commit or "–")[:7],
            f"{run.documents:,}",
            percent(run.accuracy),
            dollars(run.cost),
        ]
        for run in runs
    ]
    heading = ["Id", "Name", "Time", "Commit", "Documents", "Accuracy", "Cost"]
    return text_table([heading, *rows], left=4) if runs else ["No run has been made from this folder yet."]
