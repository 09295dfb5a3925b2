"""Migrate a JSON report of format 1, which has only its verdicts and rules as text, to labels, outputs and a schema."""

import ast
import datetime as dt
import re
from contextlib import suppress
from typing import Any

from doceval.core.jsontext import decode
from doceval.core.rules import TYPES
from doceval.core.units import ANSWERED, FUNCTION_ADAPTER, NETWORK_ERROR, Object, RunInfo, Variant
from doceval.core.verdict import INVENTED_ROW, MISSING_ROW

_ROW = re.compile(r"\[(\d+)\]\.")
_OPTION = re.compile(
    r"(?:^|, )(aliases|ignore|tolerance|relative_tolerance|similarity|equivalents|any_of|function|key|order|currency"
    rf"|fraction|date_order|decimal|{'|'.join(TYPES)})(?:$| |(?=, ))"
)


def upgrade_info(report: Object) -> RunInfo:
    started = dt.datetime.strptime(report["run_id"], "%Y-%m-%dT%H-%M-%S").astimezone(dt.UTC)
    return RunInfo(
        id=report["run_id"],
        name=report["extractor_name"],
        time=started.isoformat(),
        variant=Variant(FUNCTION_ADAPTER, report["extractor_name"]),
        repeats=tuple(range(1, report["repeats"] + 1)),
        schema=_schema(report["rules"]),
    )


def _schema(statements: list[str]) -> Object:
    top: Object = {}
    root: Object = {"type": "object", "x-doceval": top}
    for statement in statements:
        subject, _, said = statement.partition(": ")
        if subject == "empty words":
            top["missing_values"] = [] if said == "none" else list(ast.literal_eval(f"({said},)"))
        elif subject in ("date order", "decimal mark"):
            top["date_order" if subject == "date order" else "decimal"] = said.strip("'")
        elif said:
            options = root.setdefault("properties", {}).setdefault(subject, {"x-doceval": {}})["x-doceval"]
            _, *parts = _OPTION.split(said)
            for name, value in zip(parts[::2], parts[1::2], strict=True):
                options |= {"type": name} if name in TYPES else {name: _option_value(name, value)}
    return root


def _option_value(name: str, text: str) -> Any:
    is_text = name in ("function", "key", "order", "currency", "date_order", "decimal")
    return text if is_text else ast.literal_eval(text or "True")


def upgrade_document(document: Object) -> tuple[str, str, Object, Object, Object]:
    label: Object = {}
    output: Object = {}
    for field in document["fields"]:
        _put(label, field["field"], None if field["cause"] == INVENTED_ROW else (field["expected"],))
        _put(output, field["field"], None if field["cause"] == MISSING_ROW else (field["actual"],))
    output = _closed(output)
    quoted: dict[str, list[str]] = {}
    for quote in document["quotes"]:
        quoted.setdefault(quote["field"], []).append(quote["text"])
    output |= {key: {"value": output.get(key), "status": "stated", "evidence": quoted[key]} for key in quoted}
    answer = {
        "case_id": document["id"], "repeat": document["repeat"], "source_hash": "", "response": output,
        "status": ANSWERED if document["error"] is None else NETWORK_ERROR, "error": document["error"] or "",
        "latency_s": document["duration_s"], "cost_usd": document["cost_usd"],
    }  # fmt: skip
    return document["id"], document["filename"], document["metadata"], _closed(label), answer


class _Rows(dict[int, Object]):
    """A table that is being rebuilt. A number is skipped where only the other side has the row."""


def _put(record: Object, field: str, text: tuple[str] | None) -> None:
    """With no `text`, the field's row is not on this side, though the outermost table is."""
    *steps, key = _ROW.split(field)
    for name, row in zip(steps[::2], steps[1::2], strict=True):
        rows = record.setdefault(name, _Rows())
        if text is None and int(row) not in rows:
            return
        record = rows.setdefault(int(row), {})
    if text:
        record[key] = _value(text[0])


def _value(text: str) -> Any:
    with suppress(ValueError):
        if text[:1] in ("[", "{"):
            return decode(text)
    return {"": None, "True": True, "False": False}.get(text, text)


def _closed(record: Object) -> Any:
    if record.keys() == {"*"}:
        return record["*"]
    return {
        key: [_closed(value[row]) for row in sorted(value)] if isinstance(value, _Rows) else value
        for key, value in record.items()
    }
