"""units.csv and fields.csv."""

import csv
import io
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from doceval.model import FieldCheck, Graded, Outcome, Variant
from doceval.report.files import replacing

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


def _is_formula(text: str) -> bool:
    """An apostrophe before such a cell makes a spreadsheet show it as text."""
    return not text[:1].isalnum() and bool(_FORMULA.match(text)) and not _NUMBER.fullmatch(text)


def unit_row(variant: Variant, unit: Graded) -> tuple[Any, ...]:
    answer, check, result = unit.answer, unit.check, unit.result
    assert check
    return (
        result.id, variant.prompt_id, variant.adapter, variant.model, answer.repeat, answer.status,
        result.error is None, check.parse_error, check.structure_ok, check.evidence_ok, answer.latency_s,
        len(answer.response), answer.output_units, answer.error_type, answer.cost_usd, answer.error,
    )  # fmt: skip


def field_rows(variant: Variant, unit: Graded, language: str) -> list[tuple[Any, ...]]:
    assert unit.check
    identity = unit.result.id, variant.prompt_id, variant.adapter, variant.model, unit.answer.repeat
    is_chinese, checks = language == "zh", unit.check.fields
    unchecked = FieldCheck(() if unit.result.error is None else ("unreadable",), False, None)
    rows = []
    for field, given, (_, outcome) in zip(unit.result.fields, unit.given_values(), unit.outcomes, strict=True):
        check = checks.get(field.field) or checks.get(field.field.partition("[")[0], unchecked)
        issues = check.issues and ("；" if is_chinese else "; ").join(
            _ISSUES[issue][is_chinese] for issue in check.issues
        )
        rows.append((
            *identity, field.field, *given, field.match, outcome in _LABEL_IS_EMPTY,
            field.failure_mode == "hallucination", False if issues else None if check is unchecked else True,
            check.evidence_supported, issues or "", check.quote_has_value, field.failure_mode, field.cause,
        ))  # fmt: skip
    return rows


def csv_rows(language: str, variant: Variant, units: list[Graded]) -> tuple[bytes, bytes]:
    """The lines that these units add to units.csv and fields.csv."""
    fields = [row for unit in units for row in field_rows(variant, unit, language)]
    return _lines([unit_row(variant, unit) for unit in units]), _lines(fields, FIELD_COLUMNS.index("match"))


def _lines(rows: list[tuple[Any, ...]], width: int | None = None) -> bytes:
    """Only the first `width` columns hold users' text."""
    texts = {cell for row in rows for cell in row[:width] if type(cell) is str}
    if changed := {text: f"'{text}" for text in texts if _is_formula(text)}:
        rows = [tuple(changed.get(cell, cell) if type(cell) is str else cell for cell in row) for row in rows]
    lines = io.StringIO()
    csv.writer(lines).writerows(rows)
    return lines.getvalue().encode("utf-8", "backslashreplace")


@contextmanager
def csv_files(folder: Path) -> Iterator[Callable[[tuple[bytes, bytes]], None]]:
    """Yields the function that adds lines to both files."""
    with replacing(folder / "units.csv") as units, replacing(folder / "fields.csv") as fields:

        def write(lines: tuple[bytes, bytes]) -> None:
            units.write(lines[0])
            fields.write(lines[1])

        # Without a byte order mark, Excel reads a file in the local code page.
        write((BOM_UTF8 + _lines([UNIT_COLUMNS]), BOM_UTF8 + _lines([FIELD_COLUMNS])))
        yield write
