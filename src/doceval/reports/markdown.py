"""The Markdown reports."""

from collections.abc import Iterable, Iterator

from doceval.core.comparison import Change, Comparison, Race
from doceval.core.figures import dollars, percent, span
from doceval.core.results import RunResult
from doceval.core.verdict import MEANINGS
from doceval.reports import words
from doceval.reports.confidence import calibration_table, confidence_lines
from doceval.reports.layout import code, markdown_table, named_table, prose, section
from doceval.reports.race import race_lines

_MOST_MISMATCHES, _MOST_ERRORS = 20, 1000
# GitHub refuses a comment of over 65,536 characters.
_LONGEST_COMMENT = 60_000


def generate_report(result: RunResult) -> str:
    """One run's report, as Markdown."""
    return "\n".join(_run(result))


def runs_report(results: list[RunResult], comparison: Comparison | None, race: Race | None = None) -> str:
    if race and (lines := [f"- {prose(line, 1000)}" for line in race_lines(race)]):
        return "\n".join(["# Models and Prompts", "", *lines, "", runs_report(results, comparison) if results else ""])
    if not comparison:
        return generate_report(results[0])
    opening = ["# Models and Prompts", "", *named_table(words.variant_table(results)), *_comparison(comparison)]
    return "\n".join([*opening, *map(generate_report, results)])


def comparison_report(comparison: Comparison) -> str:
    """For a pull request's comment: the verdict first, the detail folded away, and within the size that one takes."""
    opening, *steps = words.verdicts(comparison)
    lines = ["## Extraction Comparison", "", f"**{prose(opening, 2000)}**", ""]
    lines += [f"{prose(note, 1000)}\n" for note in comparison.notes]
    lines += named_table(words.ranking_table(comparison))
    lines += [f"- {prose(step)}" for step in steps] + [""] * bool(steps)
    for result in comparison.results:
        if said := " ".join(confidence_lines(result.confidence)):
            lines += [f"{code(result.extractor_name)}: {prose(said, 1000)}", ""]
    for change in comparison.changes:
        part = list(_change(change, is_alone=len(comparison.changes) == 1))
        if sum(map(len, lines + part)) > _LONGEST_COMMENT:
            lines.append("The other runs' changes are in the JSON and HTML reports.")
            break
        lines += part
    suspects = list(section("### Suspect Labels", _suspects(comparison)))
    if sum(map(len, lines + suspects)) <= _LONGEST_COMMENT:
        lines += suspects
    return "\n".join(lines)


def _change(change: Change, is_alone: bool) -> Iterator[str]:
    yield from (prose(words.change_sentence(change)), "")
    if moves := words.moves_table(change, is_alone, _MOST_MISMATCHES):
        yield from named_table(moves)
    for heading, count, values in (
        ("Broken", change.broken_count, change.broken),
        ("Fixed", change.fixed_count, change.fixed),
    ):
        if values := values[:_MOST_MISMATCHES]:
            rows = (
                [code(text, 60) for text in (one.doc, one.field, one.expected, one.before, one.after)] for one in values
            )
            shown = f" (the first {len(values)})" * (len(values) < count)
            yield from (f"<details><summary>{heading}: {count:,}{shown}</summary>", "")
            yield from (*_table(["Document", "Field", "Label", "Before", "After"], rows, left=5), "</details>", "")


def _table(heading: list[str], rows: Iterable[list[str]], left: int = 1) -> list[str]:
    rows = list(rows)
    return markdown_table([heading, *rows], left) if rows else []


def _suspects(found: RunResult | Comparison) -> list[str]:
    rows = (
        [*(code(text, 100) for text in (one.doc, one.field, one.label, one.agreed_value)), words.suspect_reason(one)]
        for one in words.one_of_each_pattern(found.suspect_labels)[:_MOST_MISMATCHES]
    )
    return _table(["Document", "Field", "Label", "Perhaps", "Why"], rows, left=5)


def _comparison(comparison: Comparison) -> list[str]:
    return [
        *(f"- {prose(line)}" for line in words.verdicts(comparison)),
        "",
        *named_table(words.ranking_table(comparison)),
        *section("## Suspect Labels", _suspects(comparison)),
    ]


def _run(result: RunResult) -> Iterator[str]:
    yield from ("# Extraction Eval Report", "")
    yield f"**Run ID:** {code(result.run_id)}  "
    yield f"**Extractor:** {code(result.extractor_name)}  "
    yield f"**Documents:** {result.total_documents} total, {result.successful} successful, {result.failed} failed\n"
    if result.reply_metrics:
        yield from named_table(words.variant_table([result]))
    yield from section("## Summary", _summary(result))
    fixes = (
        [
            code(fix.field),
            f"{fix.cause}: {MEANINGS[fix.cause]}. {prose(words.remedy(fix.cause))}".rstrip(),
            str(fix.count),
            f"{fix.points:.1f}",
        ]
        for fix in result.fix_first[:10]
    )
    yield from section("## Fix First", _table(["Field", "Cause", "Wrong", "Points lost"], fixes, left=2))
    if found := result.confidence:
        lines = [f"{prose(line, 500)}\n" for line in confidence_lines(found)]
        yield from section(
            "## What Can Skip Review", lines + (named_table(calibration_table(found)) if found.source else [])
        )
    wrong = result.fields_total - result.fields_correct
    modes = (
        [mode, str(count), percent(count / wrong, 0), MEANINGS[mode]] for mode, count in result.failure_modes.items()
    )
    yield from section("## Failure Modes", _table(["Mode", "Count", "Share", "Meaning"], modes, left=4))
    fields = (
        [
            code(name),
            _bar(stats.accuracy),
            percent(stats.accuracy),
            span(stats.accuracy_interval),
            f"{stats.correct}/{stats.total}",
            percent(stats.f1),
        ]
        for name, stats in sorted(result.by_field.items(), key=lambda item: -item[1].accuracy)
    )
    yield from section(
        "## Field-Level Accuracy", _table(["Field", "", "Accuracy", "95% interval", "Correct", "F1"], fields, left=2)
    )
    yield from section("### Mismatch Examples", _examples(result))
    if lists := words.lists_table(result):
        yield from section("## Whole Items", named_table(lists))
    slices = (
        [code(key), code(group.value), str(group.documents), percent(group.accuracy), span(group.accuracy_interval)]
        for key, groups in result.slices.items()
        for group in groups
    )
    yield from section(
        "## Accuracy by Metadata", _table(["Key", "Value", "Documents", "Accuracy", "95% interval"], slices, left=2)
    )
    yield from section("## Suspect Labels", _suspects(result))
    yield from section("## Hardest Documents", _hardest(result))
    errors = [f"- {code(error['filename'])}: {prose(error['error'], 600)}" for error in result.errors[:_MOST_ERRORS]]
    yield from section("## Extraction Errors", errors + _more(len(result.errors) - len(errors)))
    yield from section("## Rules", [f"- {prose(rule)}" for rule in result.rules] or ["The defaults."])


def _summary(result: RunResult) -> Iterator[str]:
    accuracy = percent(result.overall_accuracy)
    yield f"- **Overall accuracy: {accuracy}**"
    yield f"- {prose(words.headline(result))}"
    yield from (f"- {name}: {figure}" for name, figure in words.side_figures(result))
    yield f"- Perfect documents: {result.perfect_documents}/{result.successful + result.failed}"
    if result.failed:
        yield f"- Failed extractions, with all their fields wrong: {result.failed}"
    if result.total_cost_usd is not None:
        yield f"- Cost: {dollars(result.avg_cost_per_doc_usd)} a document, {words.total_cost(result)} in all"
    yield from (f"- {prose(line)}" for line in words.cautions(result))


def _bar(accuracy: float) -> str:
    return ("█" * int(accuracy * 10)).ljust(10, "░")


def _more(count: int) -> list[str]:
    return [f"- and {count:,} more, in the JSON report"] if count > 0 else []


def _mismatch(subject: str, expected: str, actual: str, mode: str | None, cause: str | None) -> str:
    return f"- {code(subject)}: expected {code(expected)}, got {code(actual)} [{mode}{f', {cause}' if cause else ''}]"


def _examples(result: RunResult) -> Iterator[str]:
    for name, stats in result.by_field.items():
        if stats.examples:
            lines = [
                _mismatch(one["doc"], one["expected"], one["actual"], one["failure_mode"], one["cause"])
                for one in stats.examples
            ]
            yield from (f"Field {code(name)}:", "", *lines, "")


def _hardest(result: RunResult) -> Iterator[str]:
    for document in map(result.documents.__getitem__, result.hardest):
        share = f"{document.fields_correct}/{document.fields_total} ({percent(document.accuracy, 0)})"
        yield f"### {code(document.filename)}: {share}\n"
        if document.metadata:
            yield ", ".join(f"{code(key)}: {code(str(value))}" for key, value in document.metadata.items()) + "\n"
        wrong = [field for field in document.fields if not field.match]
        if document.error is not None:
            yield f"Failed: {prose(document.error)}"
        else:
            yield from (
                _mismatch(one.field, one.expected, one.actual, one.failure_mode, one.cause)
                for one in wrong[:_MOST_MISMATCHES]
            )
            yield from _more(len(wrong) - _MOST_MISMATCHES)
        yield ""
