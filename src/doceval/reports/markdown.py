"""The Markdown reports."""

from collections.abc import Iterable, Iterator

from doceval.core.comparison import Change, Comparison, Race
from doceval.core.figures import dollars, percent, span
from doceval.core.language import phrase, phrases, sentences, speaking, translate
from doceval.core.results import Fix, RunResult
from doceval.reports import words
from doceval.reports.conclusions import change_sentence, comparison_notes, conclusions
from doceval.reports.confidence import calibration_table, confidence_lines
from doceval.reports.layout import bullets, code, markdown_table, named_table, prose, section
from doceval.reports.race import race_lines
from doceval.reports.tables import lists_table, moves_table, ranking_table, variant_table

_MOST_MISMATCHES, _MOST_ERRORS = 20, 1000
# GitHub refuses a comment of over 65,536 characters.
_LONGEST_COMMENT = 60_000


def generate_report(result: RunResult, language: str = "en") -> str:
    """One run's report, as Markdown."""
    with speaking(language):
        return runs_report([result], None)


def runs_report(results: list[RunResult], comparison: Comparison | None, race: Race | None = None) -> str:
    title = f"# {phrase('Models and Prompts')}"
    if race and (lines := bullets(race_lines(race), 1000)):
        return "\n".join([title, "", *lines, "", runs_report(results, comparison) if results else ""])
    opening = [title, "", *named_table(variant_table(results)), *_comparison(comparison)] if comparison else []
    return "\n".join([*opening, *(line for result in results for line in _run(result))])


def comparison_report(comparison: Comparison) -> str:
    """For a pull request's comment: the verdict first, the detail folded away, and within the size that one takes."""
    opening, *steps = conclusions(comparison)
    lines = [f"## {phrase('Extraction Comparison')}", "", f"**{prose(opening, 2000)}**", ""]
    lines += [f"{prose(note, 1000)}\n" for note in comparison_notes(comparison)]
    lines += named_table(ranking_table(comparison))
    lines += bullets(steps) + [""] * bool(steps)
    for result in comparison.results:
        if said := sentences(*confidence_lines(result.confidence)):
            lines += [_about(result.extractor_name, prose(said, 1000)), ""]
    for change in comparison.changes:
        part = list(_change(change, is_alone=len(comparison.changes) == 1))
        if sum(map(len, lines + part)) > _LONGEST_COMMENT:
            lines.append(phrase("The other runs' changes are in the JSON and HTML reports."))
            break
        lines += part
    suspects = _suspects(comparison, level=3)
    if sum(map(len, lines + suspects)) <= _LONGEST_COMMENT:
        lines += suspects
    return "\n".join(lines)


def _change(change: Change, is_alone: bool) -> Iterator[str]:
    yield from (prose(change_sentence(change)), "")
    if moves := moves_table(change, is_alone, _MOST_MISMATCHES):
        yield from named_table(moves)
    for heading, count, values in (
        (phrase("Broken"), change.broken_count, change.broken),
        (phrase("Fixed"), change.fixed_count, change.fixed),
    ):
        if values := values[:_MOST_MISMATCHES]:
            rows = (
                [code(text, 60) for text in (one.doc, one.field, one.expected, one.before, one.after)] for one in values
            )
            shown = phrase(" (the first {count})", count=len(values)) * (len(values) < count)
            yield from (f"<details><summary>{heading}{phrase(': ')}{count:,}{shown}</summary>", "")
            yield from _table(phrases("Document", "Field", "Label", "Before", "After"), rows, left=5)
            yield from ("</details>", "")


def _table(heading: list[str], rows: Iterable[list[str]], left: int = 1) -> list[str]:
    rows = list(rows)
    return markdown_table([heading, *rows], left) if rows else []


def _about(name: str, said: str) -> str:
    return code(name) + phrase(": ") + said


def _suspects(found: RunResult | Comparison, level: int = 2) -> list[str]:
    rows = (
        [*(code(text, 100) for text in (one.doc, one.field, one.label, one.agreed_value)), words.suspect_reason(one)]
        for one in words.one_of_each_pattern(found.suspect_labels)[:_MOST_MISMATCHES]
    )
    table = _table(phrases("Document", "Field", "Label", "Perhaps", "Why"), rows, left=5)
    return section(phrase("Suspect Labels"), table, level)


def _comparison(comparison: Comparison) -> list[str]:
    return [*bullets(conclusions(comparison)), "", *named_table(ranking_table(comparison)), *_suspects(comparison)]


def _run(result: RunResult) -> Iterator[str]:
    counts = {"total": str(result.total_documents), "successful": str(result.successful), "failed": str(result.failed)}
    yield from (f"# {phrase('Extraction Eval Report')}", "")
    yield phrase("**Run ID:** {id}", id=code(result.run_id)) + "  "
    yield phrase("**Extractor:** {name}", name=code(result.extractor_name)) + "  "
    yield phrase("**Documents:** {total} total, {successful} successful, {failed} failed", **counts) + "\n"
    if result.reply_metrics:
        yield from named_table(variant_table([result]))
    yield from section(phrase("Summary"), _summary(result))
    yield from section(phrase("Fix First"), _fixes(result))
    if found := result.confidence:
        lines = [f"{prose(line, 500)}\n" for line in confidence_lines(found)]
        lines += named_table(calibration_table(found)) if found.source else []
        yield from section(phrase("What Can Skip Review"), lines)
    yield from section(phrase("Failure Modes"), _modes(result))
    yield from section(phrase("Field-Level Accuracy"), _fields(result))
    yield from section(phrase("Mismatch Examples"), _examples(result), level=3)
    if lists := lists_table(result):
        yield from section(phrase("Whole Items"), named_table(lists))
    yield from section(phrase("Accuracy by Metadata"), _slices(result))
    yield from _suspects(result)
    yield from section(phrase("Hardest Documents"), _hardest(result))
    errors = [
        f"- {_about(one['filename'], prose(translate(one['error']), 600))}" for one in result.errors[:_MOST_ERRORS]
    ]
    yield from section(phrase("Extraction Errors"), errors + _more(len(result.errors) - len(errors)))
    yield from section(phrase("Rules"), bullets(map(translate, result.rules)) or [phrase("The defaults.")])


def _summary(result: RunResult) -> Iterator[str]:
    figures = words.side_figures(result)
    figures.append((phrase("Perfect documents"), f"{result.perfect_documents}/{result.successful + result.failed}"))
    if result.failed:
        figures.append((phrase("Failed extractions, with all their fields wrong"), str(result.failed)))
    if result.total_cost_usd is not None:
        costs = {"each": dollars(result.avg_cost_per_doc_usd), "total": words.total_cost(result)}
        figures.append((phrase("Cost"), phrase("{each} a document, {total} in all", **costs)))
    yield f"- **{phrase('Overall accuracy: {share}', share=percent(result.overall_accuracy))}**"
    yield from bullets([words.headline(result)])
    yield from (f"- {name}{phrase(': ')}{figure}" for name, figure in figures)
    yield from bullets(words.cautions(result))


def _fixes(result: RunResult) -> list[str]:
    def why(fix: Fix) -> str:
        said = phrase("{cause}: {meaning}.", cause=phrase(fix.cause), meaning=words.meaning(fix.cause))
        return sentences(said, prose(words.remedy(result, fix)))

    rows = ([code(fix.field), why(fix), str(fix.count), f"{fix.points:.1f}"] for fix in result.fix_first[:10])
    return _table(phrases("Field", "Cause", "Wrong", "Points lost"), rows, left=2)


def _modes(result: RunResult) -> list[str]:
    wrong = result.fields_total - result.fields_correct
    rows = (
        [phrase(mode), str(count), percent(count / wrong, 0), words.meaning(mode)]
        for mode, count in result.failure_modes.items()
    )
    return _table(phrases("Mode", "Count", "Share", "Meaning"), rows, left=4)


def _fields(result: RunResult) -> list[str]:
    rows = (
        [
            code(name),
            ("█" * int(stats.accuracy * 10)).ljust(10, "░"),
            percent(stats.accuracy),
            span(stats.accuracy_interval),
            f"{stats.correct}/{stats.total}",
            percent(stats.f1),
        ]
        for name, stats in sorted(result.by_field.items(), key=lambda item: -item[1].accuracy)
    )
    return _table([phrase("Field"), "", *phrases("Accuracy", "95% interval", "Correct", "F1")], rows, left=2)


def _slices(result: RunResult) -> list[str]:
    rows = (
        [code(key), code(group.value), str(group.documents), percent(group.accuracy), span(group.accuracy_interval)]
        for key, groups in result.slices.items()
        for group in groups
    )
    return _table(phrases("Key", "Value", "Documents", "Accuracy", "95% interval"), rows, left=2)


def _more(count: int) -> list[str]:
    return [f"- {phrase('and {count} more, in the JSON report', count=count)}"] if count > 0 else []


def _mismatch(subject: str, expected: str, actual: str, mode: str | None, cause: str | None) -> str:
    said = phrase("expected {expected}, got {actual}", expected=code(expected), actual=code(actual))
    return f"- {_about(subject, said)} [{', '.join(phrases(*filter(None, (mode, cause))))}]"


def _examples(result: RunResult) -> Iterator[str]:
    for name, stats in result.by_field.items():
        if stats.examples:
            lines = [
                _mismatch(one["doc"], one["expected"], one["actual"], one["failure_mode"], one["cause"])
                for one in stats.examples
            ]
            yield from (phrase("Field {name}:", name=code(name)), "", *lines, "")


def _hardest(result: RunResult) -> Iterator[str]:
    for document in map(result.documents.__getitem__, result.hardest):
        share = f"{document.fields_correct}/{document.fields_total} ({percent(document.accuracy, 0)})"
        yield f"### {_about(document.filename, share)}\n"
        if document.metadata:
            yield ", ".join(_about(key, code(str(value))) for key, value in document.metadata.items()) + "\n"
        wrong = [field for field in document.fields if not field.match]
        if document.error is not None:
            yield phrase("Failed: {why}", why=prose(translate(document.error)))
        else:
            yield from (
                _mismatch(one.field, one.expected, one.actual, one.failure_mode, one.cause)
                for one in wrong[:_MOST_MISMATCHES]
            )
            yield from _more(len(wrong) - _MOST_MISMATCHES)
        yield ""
