"""Take values out of the value/status/evidence envelope, and check a reply's structure and quotes."""

from decimal import Decimal
from functools import lru_cache
from typing import Any

from doceval.errors import InputError
from doceval.model import FieldCheck, Record, ReplyCheck
from doceval.rules import Rule, Schema, fold_name
from doceval.scoring.columns import Column
from doceval.scoring.equality import Judge
from doceval.scoring.sources import occurs
from doceval.scoring.text import fold
from doceval.types import Quote

_KEYS = {"value", "status", "evidence"}
_NUMBERS = (int, float, Decimal)
_JSON_TYPES: dict[str, tuple[type, ...]] = {
    "number": _NUMBERS,
    "boolean": (bool,),
    "money": (str, *_NUMBERS),
    "percent": (str, *_NUMBERS),
}


def open_envelope(answer: Record, label: Record, schema: Schema) -> tuple[Record, Record]:
    """Return an answer's fields as given, and their bare values."""
    if dict not in map(type, answer.values()):
        return answer, answer
    if type(answer.get("fields")) is dict and "fields" not in label and "\0fields." not in "\0".join(["", *label]):
        answer = answer["fields"]
    values = answer.copy()
    for key, cell in answer.items():
        if (
            type(cell) is dict
            and (cell.keys() == _KEYS or _is_loose_envelope(cell, schema))
            and not _owns_value(label, key)
        ):
            values[key] = cell.get("value")
    return answer, values


def _is_loose_envelope(cell: Record, schema: Schema) -> bool:
    has_status = cell.get("status") in ("stated", "not_stated")
    return ("value" in cell or has_status) if schema.fields else "value" in cell and (has_status or "evidence" in cell)


def _owns_value(label: Record, key: str) -> bool:
    """Whether the label itself has such an object there, so that the answer's is data and not wrapping."""
    return (type(own := label.get(key)) is dict and "value" in own) or (own is None and f"{key}.value" in label)


def check_reply(judge: Judge, cells: Record, values: Record, text: str | None) -> tuple[ReplyCheck, list[Quote]]:
    """Quotes are looked for only where the source is text."""
    schema = judge.columns.schema
    rules = schema.fields or {key: Rule() for key, cell in cells.items() if cell is not values[key]}
    check, quotes = ReplyCheck(), list[Quote]()
    known = 0
    for name, rule in rules.items():
        key = name if name in cells else next((alias for alias in rule.aliases if alias in cells), None)
        cell = cells.get(key) if key else None
        known += (name in cells) + sum(alias in cells for alias in rule.aliases) if rule.aliases else key is not None
        if type(cell) is not dict:
            check.fields[name] = FieldCheck(("not_an_envelope" if key else "absent",), False, None)
            continue
        field = check.fields[name] = _check_field(judge, judge.columns[name], rule, cell, text, quotes)
        if rule.evidence and text is not None and cell.get("status") == "stated":
            check.evidence_ok = field.evidence_supported and check.evidence_ok is not False
    if schema.fields:
        check.structure_ok = known == len(cells) and not any(field.issues for field in check.fields.values())
    elif schema.json_schema is not None:
        check.structure_ok = validator(schema).is_valid(values)
    return check, quotes


def _check_field(
    judge: Judge, column: Column, rule: Rule, cell: Record, text: str | None, quotes: list[Quote]
) -> FieldCheck:
    value, status, evidence = cell.get("value"), cell.get("status"), cell.get("evidence")
    issues = [] if cell.keys() == _KEYS else ["wrong_keys"]
    if type(evidence) is not list:
        issues.append("evidence_not_a_list")
        evidence = []
    is_empty = judge.is_empty(column, value)
    if status == "stated":
        if is_empty:
            issues.append("stated_but_empty")
        elif not _has_type(value, rule):
            issues.append("wrong_type")
        if rule.evidence and not evidence:
            issues.append("no_quote")
    elif status != "not_stated":
        issues.append("invalid_status")
    elif evidence or not is_empty:
        issues.append("not_stated_but_filled")
    if not evidence:
        return FieldCheck(tuple(issues), False, None)
    if rule.type == "string_list" and type(value) is list and len(value) != len(evidence):
        issues.append("quote_count")
    has_value = None
    if not is_empty:
        has_value = evidence[0] == value or occurs(judge, column, value, fold(" | ".join(map(str, evidence))))
    supported = text is not None
    for quote in evidence:
        # Blank text is in every source, and shows nothing.
        found = None if text is None else type(quote) is str and quote in text and bool(quote.strip())
        supported = supported and bool(found)
        quotes.append(Quote(column.name, str(quote), found, has_value))
    if text is not None and not supported:
        issues.append("false_quote")
    return FieldCheck(tuple(issues), supported, has_value)


def _has_type(value: Any, rule: Rule) -> bool:
    if rule.children or not rule.name:
        return True
    kinds = _JSON_TYPES.get(rule.type, (str,))
    return type(value) is list and all(type(item) in kinds for item in value) if rule.is_list else type(value) in kinds


@lru_cache(maxsize=256)
def validator(schema: Schema) -> Any:
    import jsonschema_rs

    try:
        return jsonschema_rs.validator_for(schema.json_schema or {}, offline=True)
    except ValueError as error:
        raise InputError(f"the JSON Schema is not valid: {str(error).splitlines()[0]}") from None


def keep_declared(label: Record, schema: Schema) -> Record:
    """The label of a text dataset under fields.json: exactly its fields, empty where the label has none."""
    by_name = {fold_name(key): value for key, value in label.items()}
    kept = {}
    for name in schema.fields:
        value: Any = by_name.get(fold_name(name))
        if value is None and "." in name:
            value = by_name
            for part in fold_name(name).split("."):
                value = {fold_name(key): item for key, item in value.items()}.get(part) if type(value) is dict else None
        kept[name] = value
    return kept
