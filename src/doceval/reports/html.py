"""The HTML report: one file with the figures as JSON, and the script that draws them."""

import html
import os
import re
from collections import Counter
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import quote

from doceval.core.figures import percent, span
from doceval.core.jsontext import encode
from doceval.core.results import Comparison, DocResult, RunResult
from doceval.core.units import slice_names
from doceval.core.verdict import MEANINGS, FieldPath, Verdict, path_text
from doceval.reports import words
from doceval.reports.files import write_text

# The page must open quickly however large the run. The figures always cover everything.
_MOST_DOCUMENTS, _MOST_CELLS, _MOST_CELLS_IN_ONE, _LONGEST_VALUE, _MOST_CHARACTERS = (
    1000,
    120_000,
    3000,
    2000,
    12_000_000,
)
# Past half the room, a document is taken only if it shows something that has fewer examples than this.
_EXAMPLES_OF_EACH = 10


def write_html(path: Path, results: list[RunResult], comparison: Comparison | None) -> None:
    verdicts = words.verdicts(comparison) if comparison else [_headline(results[0])]
    data = {
        "verdicts": verdicts,
        "runs": [_run(result, len(results), path.resolve().parent) for result in results],
        "comparison": comparison and replace(comparison, results=[], left_out={}),
        "changeVerdicts": [words.verdict(change.gap) for change in comparison.changes] if comparison else [],
        "variants": words.variant_table(results) if any(result.reply_metrics for result in results) else None,
        "meanings": MEANINGS,
        "suspectCaveat": words.SUSPECT_CAVEAT,
    }
    page = files(__package__) / "page"
    parts = {
        "verdict": html.escape(verdicts[0]),
        "style": (page / "style.css").read_text("utf-8"),
        "script": "\n".join(
            (page / f"{name}.js").read_text("utf-8") for name in ("parts", "documents", "comparison", "run")
        ),
        # With no "<" in it, no value can end the script element.
        "data": encode(data).decode().replace("<", "\\u003c"),
    }
    write_text(path, re.sub(r"\{\{(\w+)\}\}", lambda mark: parts[mark[1]], (page / "page.html").read_text("utf-8")))


def _headline(result: RunResult) -> str:
    accuracy = percent(result.overall_accuracy)
    left_out = f"; {words.left_out_words(result.left_out)}" if result.left_out else ""
    interval = span(result.accuracy_interval)
    return f"{result.extractor_name} gets {accuracy} of fields right (95% interval {interval}){left_out}."


def _run(result: RunResult, share: int, folder: Path) -> dict[str, Any]:
    by_field = {name: replace(stats, examples=[]) for name, stats in result.by_field.items()}
    return {
        "result": replace(result, documents=[], errors=words.unpaired(result)[:200], by_field=by_field, record=None),
        "figures": words.side_figures(result)[1:],
        "headline": words.headline(result),
        "lists": words.lists_table(result),
        "cautions": words.cautions(result),
        "units": len(result.documents),
        "documents": _choose_documents(result, share, folder),
    }


def _choose_documents(result: RunResult, share: int, folder: Path) -> list[dict[str, Any]]:
    chosen: list[dict[str, Any]] = []
    shown = Counter[tuple[str, str | None]]()
    lacking: dict[tuple[str, str | None], int] = {
        (fix.field, fix.cause): min(fix.count, _EXAMPLES_OF_EACH) for fix in result.fix_first
    }
    lacking |= {(name, None): 1 for name, stats in result.by_field.items() if stats.correct < stats.total}
    lacking |= {
        (key, one.value): 1 for key, groups in result.slices.items() for one in groups if one.correct < one.total
    }
    cells = characters = 0
    is_small = len(result.documents) <= _MOST_DOCUMENTS // 2 and result.fields_total <= _MOST_CELLS // share // 2
    for index in (*result.hardest, *(at for at in range(len(result.documents)) if at not in result.hardest)):
        fullness = max(
            len(chosen) / _MOST_DOCUMENTS, cells * share / _MOST_CELLS, characters * share / _MOST_CHARACTERS
        )
        if fullness >= 1 or (fullness >= 0.5 and not is_small and not lacking):
            break
        document = result.documents[index]
        if document.fields_correct == document.fields_total and not is_small:
            continue
        topics: set[tuple[str, str | None]] = {
            (field.column, field.cause or field.failure_mode) for field in document.fields if not field.match
        }
        topics |= {(column, None) for column, _ in topics}
        topics |= {
            (key, value) for key, values in _metadata(document).items() if key in result.slices for value in values
        }
        if is_small or fullness < 0.5 or any(shown[topic] < _EXAMPLES_OF_EACH for topic in topics):
            shown.update(topics)
            lacking = {topic: wanted for topic, wanted in lacking.items() if shown[topic] < wanted}
            chosen.append(_document(document, folder))
            cells += len(chosen[-1]["fields"])
            characters += len(encode(chosen[-1]))
    return chosen


def _document(document: DocResult, folder: Path) -> dict[str, Any]:
    fields = document.fields
    if len(fields) > _MOST_CELLS_IN_ONE:
        wrong_rows = {_row(field) for field in fields if not field.match} | {None}
        fields = [field for field in fields if _row(field) in wrong_rows][:_MOST_CELLS_IN_ONE]
    return {
        "name": document.filename,
        "repeat": document.repeat,
        "correct": document.fields_correct,
        "total": document.fields_total,
        "error": document.error,
        "meta": _metadata(document),
        "link": _link(document.path, folder) if document.path else None,
        "fields": [_field(one) for one in fields],
        "quotes": [[one.field, _clip(one.text), one.in_source, one.has_value] for one in document.quotes[:200]],
    }


def _field(verdict: Verdict) -> dict[str, Any]:
    shown = {"field": verdict.field, "column": verdict.column, "mode": verdict.failure_mode, "cause": verdict.cause}
    shown |= {"expected": _clip(verdict.expected), "actual": _clip(verdict.actual)}
    row = _row(verdict)
    cell = row and {"table": path_text(row[:-1]), "row": row[-1], "heading": path_text(verdict.path[len(row) :])}
    return shown | {"inSource": verdict.in_source} | (cell or {})


def _row(verdict: Verdict) -> FieldPath | None:
    """The path of the innermost row that holds the field."""
    ends = [at + 1 for at, part in enumerate(verdict.path) if type(part) is int]
    return verdict.path[: ends[-1]] if ends else None


def _metadata(document: DocResult) -> dict[str, list[str]]:
    return {key: [_clip(name) for name in slice_names(value)] for key, value in document.metadata.items()}


def _clip(text: str) -> str:
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}…"


def _link(path: str, folder: Path) -> str:
    try:
        return "./" + quote(Path(os.path.relpath(os.path.realpath(path), folder)).as_posix())
    except ValueError:  # On Windows, the two may be on different drives.
        return Path(path).resolve().as_uri()
