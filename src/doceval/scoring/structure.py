"""Check a reply's structure and quotes."""

from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from typing import Any

from doceval.core.rules import Rule
from doceval.core.scorecard import Quote
from doceval.core.units import FieldCheck, Object, ReplyCheck
from doceval.core.verdict import show
from doceval.outputs.envelope import ENVELOPE_KEYS
from doceval.scoring.columns import Column
from doceval.scoring.matching import Matcher
from doceval.scoring.search import occurs
from doceval.scoring.validation import validator
from doceval.values.text import fold

# Whether the document has a quote, or None if that can't be told. Any document that can be read has the empty one.
HasQuote = Callable[[str], bool | None]

_NUMBERS = (int, float, Decimal)
_JSON_TYPES: dict[str, tuple[type, ...]] = {
    "number": _NUMBERS,
    "boolean": (bool,),
    "money": (str, *_NUMBERS),
    "percent": (str, *_NUMBERS),
}


def check_reply(matcher: Matcher, cells: Object, values: Object, has_quote: HasQuote) -> tuple[ReplyCheck, list[Quote]]:
    """A field whose quotes can't be looked for neither passes nor fails evidence."""
    schema = matcher.columns.schema
    rules = schema.fields or {key: Rule() for key, cell in cells.items() if _has_evidence(cell, values.get(key))}
    check, quotes = ReplyCheck(), list[Quote]()
    known = 0
    for name, rule in rules.items():
        key = name if name in cells else next((alias for alias in rule.aliases if alias in cells), None)
        cell = cells.get(key) if key else None
        known += (name in cells) + sum(alias in cells for alias in rule.aliases) if rule.aliases else key is not None
        if type(cell) is not dict:
            check.fields[name] = FieldCheck(("not_an_envelope" if key else "absent",), False, None)
            continue
        start = len(quotes)
        field = check.fields[name] = _check_field(matcher, matcher.columns[name], rule, cell, has_quote, quotes)
        if not rule.evidence or cell.get("status") != "stated":
            continue
        if field.evidence_supported or None not in ([quote.in_source for quote in quotes[start:]] or [has_quote("")]):
            check.evidence_ok = field.evidence_supported and check.evidence_ok is not False
    if schema.fields:
        check.structure_ok = known == len(cells) and not any(field.issues for field in check.fields.values())
    elif schema.json_schema is not None:
        check.structure_ok = _fits(validator(schema, with_formats=True), values)
    return check, quotes


def _has_evidence(cell: Any, value: Any) -> bool:
    """Whether this is the envelope that a fields.json asks for. One with only a confidence has no form to keep to."""
    if type(cell) is not dict or "value" not in cell or (type(value) is dict and value.keys() == cell.keys()):
        return False
    return "evidence" in cell or cell.get("status") in ("stated", "not_stated")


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
    matcher: Matcher, column: Column, rule: Rule, cell: Object, has_quote: HasQuote, quotes: list[Quote]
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
        is_verbatim = evidence[0] == value or (type(value) in _NUMBERS and evidence[0] == show(value))
        has_value = is_verbatim or occurs(matcher, column, value, fold(" | ".join(map(str, evidence))))
    found_each = []
    for quote in evidence:
        # Blank text is in every source, and shows nothing.
        found = has_quote(quote) if type(quote) is str and quote.strip() else False
        found_each.append(found)
        quotes.append(Quote(column.name, str(quote), found, has_value))
    if False in found_each:
        issues.append("false_quote")
    return FieldCheck(tuple(issues), all(found_each), has_value)


def _has_type(value: Any, rule: Rule) -> bool:
    if rule.children or not rule.name:
        return True
    kinds = _JSON_TYPES.get(rule.type, (str,))
    return type(value) is list and all(type(item) in kinds for item in value) if rule.is_list else type(value) in kinds
