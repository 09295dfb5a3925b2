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
from doceval.core.verdict import HALLUCINATION, Outcome
from doceval.reports.files import replacing

_UNIT = ("record_id", "prompt_id", "adapter", "model", "repeat")
UNIT_COLUMNS = (
    *_UNIT, "status", "readable", "parse_error", "structure_ok", "evidence_ok", "latency_s", "output_chars",
    "output_units", "error_type", "cost_usd", "error_message",
)  # fmt: skip
FIELD_COLUMNS = (
    *_UNIT, "field", "expected", "actual", "match", "reference_missing", "supplied_without_reference", "structure_ok",
    "evidence_supported", "issues", "quote_contains_value", "failure_mode", "cause",
)  # fmt: skip
_ISSUES = {
    "unreadable": ("the answer is unreadable", "回答不可读取"),
    "absent": ("the field is absent", "缺少该字段"),
    "not_an_envelope": ("the field is not an object", "字段不是对象"),
    "wrong_keys": ("the keys are not value, status and evidence", "键必须是 value、status 和 evidence"),
    "evidence_not_a_list": ("evidence is not a list", "evidence 不是列表"),
    "invalid_status": ("the status is invalid", "status 取值无效"),
    "stated_but_empty": ("stated, but with no value", "标为 stated 却没有值"),
    "not_stated_but_filled": ("not_stated, but with a value or a quote", "标为 not_stated 却带有值或引文"),
    "wrong_type": ("the value has the wrong type", "值的类型不符"),
    "no_quote": ("there is no quote", "缺少引文"),
    "quote_count": ("the quotes and items differ in number", "引文条数与列表项数不同"),
    "false_quote": ("a quote is not in the text", "evidence 不是原文中的连续片段"),
}
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+@＝＋－＠-]")
_NUMBER = re.compile(r"[-+]?\d[\d.,]*(?:[eE][-+]?\d+)?%?")
_LABEL_IS_EMPTY = (Outcome.RIGHT_EMPTY, Outcome.MISSED_EMPTY, Outcome.FILLED, Outcome.INVENTED)


def issue_words(issues: Sequence[str], is_chinese: bool = False) -> str:
    return ("；" if is_chinese else "; ").join(_ISSUES[issue][is_chinese] for issue in issues)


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


def _field_rows(variant: Variant, unit: DocResult, language: str) -> list[tuple[Any, ...]]:
    identity = unit.id, variant.prompt_id, variant.adapter, variant.model, unit.repeat
    is_chinese, checks = language == "zh", unit.check.fields if unit.check else {}
    unchecked = FieldCheck(() if unit.error is None else ("unreadable",), False, None)
    rows = []
    for one in unit.fields:
        check = checks.get(one.column) or checks.get(str(one.path[0]), unchecked)
        issues = check.issues and issue_words(check.issues, is_chinese)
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


def write_tables(folder: Path, results: Sequence[RunResult], language: str) -> None:
    with replacing(folder / "units.csv") as units, replacing(folder / "fields.csv") as fields:
        # Without a byte order mark, Excel reads a file in the local code page.
        units.write(BOM_UTF8 + _lines([UNIT_COLUMNS]))
        fields.write(BOM_UTF8 + _lines([FIELD_COLUMNS]))
        for result in results:
            assert result.record
            variant, documents = result.record.variant, iter(result.documents)
            while batch := list(islice(documents, 200)):
                units.write(_lines([_unit_row(variant, unit) for unit in batch]))
                rows = [row for unit in batch for row in _field_rows(variant, unit, language)]
                fields.write(_lines(rows, FIELD_COLUMNS.index("match")))
