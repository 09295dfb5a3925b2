"""Check a reply's structure and quotes."""

from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any

from doceval.core.results import Quote
from doceval.core.rules import Rule
from doceval.core.units import FieldCheck, Object, ReplyCheck
from doceval.outputs.envelope import ENVELOPE_KEYS
from doceval.scoring.columns import Column
from doceval.scoring.matching import Matcher
from doceval.scoring.search import occurs
from doceval.scoring.validation import validator
from doceval.values.text import fold

_NUMBERS = (int, float, Decimal)
_JSON_TYPES: dict[str, tuple[type, ...]] = {
    "number": _NUMBERS,
    "boolean": (bool,),
    "money": (str, *_NUMBERS),
    "percent": (str, *_NUMBERS),
}


def check_reply(matcher: Matcher, cells: Object, values: Object, text: str | None) -> tuple[ReplyCheck, list[Quote]]:
    """Quotes are looked for only where the source is text."""
    schema = matcher.columns.schema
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
        field = check.fields[name] = _check_field(matcher, matcher.columns[name], rule, cell, text, quotes)
        if rule.evidence and text is not None and cell.get("status") == "stated":
            check.evidence_ok = field.evidence_supported and check.evidence_ok is not False
    if schema.fields:
        check.structure_ok = known == len(cells) and not any(field.issues for field in check.fields.values())
    elif schema.json_schema is not None:
        check.structure_ok = _fits(validator(schema, with_formats=True), values)
    return check, quotes


def _fits(checker: Any, values: Any) -> bool:
    """Strict output must give every key, so a null stands for an optional key that is left out."""
    if checker.is_valid(values):
        return True
    refused = set(_refused_nulls(checker.iter_errors(values)))
    return bool(refused) and bool(checker.is_valid(_without(values, refused, ())))


def _refused_nulls(errors: Iterable[Any]) -> Iterator[tuple[str, ...]]:
    for error in errors:
        if error.instance is None:
            yield tuple(map(str, error.instance_path))
        else:
            for branch in getattr(error.kind, "context", ()):
                yield from _refused_nulls(branch)


def _without(value: Any, paths: set[tuple[str, ...]], at: tuple[str, ...]) -> Any:
    if isinstance(value, dict):
        return {key: _without(item, paths, (*at, key)) for key, item in value.items() if (*at, key) not in paths}
    if isinstance(value, list):
        return [_without(item, paths, (*at, str(index))) for index, item in enumerate(value)]
    return value


def _check_field(
    matcher: Matcher, column: Column, rule: Rule, cell: Object, text: str | None, quotes: list[Quote]
) -> FieldCheck:
    value, status, evidence = cell.get("value"), cell.get("status"), cell.get("evidence")
    issues = [] if cell.keys() == ENVELOPE_KEYS else ["wrong_keys"]
    if type(evidence) is not list:
        issues.append("evidence_not_a_list")
        evidence = []
    is_empty = matcher.is_empty(column, value)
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
        has_value = evidence[0] == value or occurs(matcher, column, value, fold(" | ".join(map(str, evidence))))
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
