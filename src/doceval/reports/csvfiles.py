"""units.csv and fields.csv."""

import csv
import io
import re
from codecs import BOM_UTF8
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from doceval.core.results import RunResult
from doceval.core.scorecard import DocResult
from doceval.core.units import FieldCheck, ReplyCheck, Variant
from doceval.core.verdict import EMPTY_LABEL, HALLUCINATION, Outcome
from doceval.reports.files import replacing
from doceval.reports.words import issue_words

_UNIT = ("record_id", "prompt_id", "adapter", "model", "repeat")
UNIT_COLUMNS = (
    *_UNIT, "status", "readable", "parse_error", "structure_ok", "evidence_ok", "latency_s", "output_chars",
    "output_units", "error_type", "cost_usd", "error_message",
)  # fmt: skip
FIELD_COLUMNS = (
    *_UNIT, "field", "expected", "actual", "match", "reference_missing", "supplied_without_reference", "structure_ok",
    "evidence_supported", "issues", "quote_contains_value", "failure_mode", "cause",
)  # fmt: skip
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+@＝＋－＠-]")
_NUMBER = re.compile(r"[-+]?\d[\d.,]*(?:[eE][-+]?\d+)?%?")
_LABEL_IS_EMPTY = (*EMPTY_LABEL, Outcome.INVENTED)


def _is_formula(text: str) -> bool:
    """An apostrophe before such a cell makes a spreadsheet show it as text."""
    return not text[:1].isalnum() and bool(_FORMULA.match(text)) and not _NUMBER.fullmatch(text)


def _unit_row(variant: Variant, unit: DocResult) -> tuple[Any, ...]:
    answer, check = unit.answer, unit.check or ReplyCheck()
    return (
        unit.id, variant.prompt_id, variant.adapter, variant.model, answer.repeat, answer.status,
        unit.error is None, check.parse_error, check.structure_ok, check.evidence_ok, answer.latency_s,
        len(answer.response), answer.output_units, answer.error_type, answer.cost_usd, answer.error,
    )  # fmt: skip


def _field_rows(variant: Variant, unit: DocResult) -> list[tuple[Any, ...]]:
    identity = unit.id, variant.prompt_id, variant.adapter, variant.model, unit.repeat
    checks = unit.check.fields if unit.check else {}
    unchecked = FieldCheck(() if unit.error is None else ("unreadable",), False, None)
    rows = []
    for one in unit.fields:
        check = checks.get(one.column) or checks.get(str(one.path[0]), unchecked)
        issues = check.issues and issue_words(check.issues)
        rows.append((
            *identity, one.field, one.label, one.output, one.match, one.outcome in _LABEL_IS_EMPTY,
            one.failure_mode == HALLUCINATION, False if issues else None if check is unchecked else True,
            check.evidence_supported, issues or "", check.quote_has_value, one.failure_mode, one.cause,
        ))  # fmt: skip
    return rows


def _lines(rows: list[tuple[Any, ...]], width: int | None = None) -> bytes:
    """Only the first `width` columns hold users' text."""
    texts = {cell for row in rows for cell in row[:width] if type(cell) is str}
    if changed := {text: f"'{text}" for text in texts if _is_formula(text)}:
        rows = [tuple(changed.get(cell, cell) if type(cell) is str else cell for cell in row) for row in rows]
    lines = io.StringIO()
    csv.writer(lines).writerows(rows)
    return lines.getvalue().encode("utf-8", "backslashreplace")


def write_tables(folder: Path, results: Sequence[RunResult]) -> None:
    with replacing(folder / "units.csv") as units, replacing(folder / "fields.csv") as fields:
        # Without a byte order mark, Excel reads a file in the local code page.
        units.write(BOM_UTF8 + _lines([UNIT_COLUMNS]))
        fields.write(BOM_UTF8 + _lines([FIELD_COLUMNS]))
        for result in results:
            assert result.record
            variant, documents = result.record.variant, iter(result.documents)
            while batch := list(islice(documents, 200)):
                units.write(_lines([_unit_row(variant, unit) for unit in batch]))
                rows = [row for unit in batch for row in _field_rows(variant, unit)]
                fields.write(_lines(rows, FIELD_COLUMNS.index("match")))
