"""units.csv and fields.csv."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from doceval.model import ANSWERED, Graded, Outcome, Variant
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
_FORMULA_STARTS = frozenset("=+-@\t\r\n ＝＋－＠")
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+@＝＋－＠-]")
_NUMBER = re.compile(r"[-+]?\d[\d.,]*(?:[eE][-+]?\d+)?%?")
_LABEL_IS_EMPTY = (Outcome.RIGHT_EMPTY, Outcome.MISSED_EMPTY, Outcome.FILLED, Outcome.INVENTED)


def _inert(value: Any) -> Any:
    """A spreadsheet shows a cell that starts with an apostrophe as text."""
    if type(value) is str and value[:1] in _FORMULA_STARTS and _FORMULA.match(value) and not _NUMBER.fullmatch(value):
        return f"'{value}"
    return value


def unit_row(variant: Variant, unit: Graded) -> tuple[Any, ...]:
    answer, check, result = unit.answer, unit.check, unit.result
    assert check
    return (
        result.id, variant.prompt_id, variant.adapter, variant.model, answer.repeat, answer.status,
        result.error is None, check.parse_error, check.structure_ok, check.evidence_ok, answer.latency_s,
        len(answer.response), answer.output_units, answer.error_type, answer.cost_usd, answer.error,
    )  # fmt: skip


def field_rows(
    variant: Variant, unit: Graded, language: str, protect: Callable[[Any], Any] = lambda value: value
) -> list[tuple[Any, ...]]:
    assert unit.check
    identity = *map(protect, (unit.result.id, variant.prompt_id, variant.adapter, variant.model)), unit.answer.repeat
    is_readable = unit.result.error is None and unit.answer.status == ANSWERED
    is_chinese, checks = language == "zh", unit.check.fields
    rows = []
    for field, (expected, actual), (_, outcome) in zip(
        unit.result.fields, unit.given_values(), unit.outcomes, strict=True
    ):
        check = checks.get(field.field) or checks.get(field.field.partition("[")[0])
        issues = check.issues if check else () if is_readable else ("unreadable",)
        is_unlabelled = outcome in _LABEL_IS_EMPTY
        rows.append((
            *identity, protect(field.field), protect(expected), protect(actual), field.match, is_unlabelled,
            is_unlabelled and field.failure_mode == "hallucination", not issues if check or issues else None,
            bool(check and check.evidence_supported),
            ("；" if is_chinese else "; ").join(_ISSUES[issue][is_chinese] for issue in issues) if issues else "",
            check and check.quote_has_value, field.failure_mode, field.cause,
        ))  # fmt: skip
    return rows


@contextmanager
def _table(path: Path, columns: tuple[str, ...]) -> Iterator[Any]:
    # Without a byte order mark, Excel reads the file in the local code page.
    with replacing(path) as file, io.TextIOWrapper(file, "utf-8", "backslashreplace", newline="") as text:
        text.write("\ufeff")
        writer = csv.writer(text)
        writer.writerow(columns)
        yield writer


@contextmanager
def csv_writer(folder: Path, language: str) -> Iterator[Callable[[Variant, Graded], None]]:
    """Yields the function that adds a unit to both files."""
    with _table(folder / "units.csv", UNIT_COLUMNS) as units, _table(folder / "fields.csv", FIELD_COLUMNS) as fields:

        def write(variant: Variant, unit: Graded) -> None:
            units.writerow(map(_inert, unit_row(variant, unit)))
            fields.writerows(field_rows(variant, unit, language, _inert))

        yield write
