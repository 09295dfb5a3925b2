"""Read rules from fields.json, JSON Schema or a Pydantic model."""

import difflib
import os
from collections.abc import Callable
from decimal import Decimal
from typing import Any
from urllib.parse import unquote

from doceval.errors import MAX_DEPTH, InputError
from doceval.load.text import read_json
from doceval.model import Record
from doceval.rules import DATE_ORDERS, DECIMAL_MARKS, KEYWORD, LIST_ORDERS, TYPES, Rule, Schema, fold_name
from doceval.usercode import import_named

_FORMATS = {"date": "date", "date-time": "datetime", "time": "time", "email": "email", "uri": "url", "url": "url"}
_JSON_TYPES = {"number": "number", "integer": "number", "boolean": "boolean"}
_LEAF_ONLY = ("tolerance", "relative_tolerance", "similarity", "equivalents", "any_of", "currency", "fraction")


def load_schema(source: Any) -> Schema:
    """Read a path, a dict in either format, a Pydantic model, or the model's `module:Class` name."""
    if source is None or isinstance(source, Schema):
        return source or Schema()
    where = "the schema"
    if isinstance(source, str | os.PathLike):
        where = os.fspath(source)
        is_model = not os.path.exists(where) and ":" in where and where.rpartition(":")[2].isidentifier()
        source = import_named(where, "model") if is_model else read_json(where)
    if hasattr(source, "model_json_schema"):
        source = _model_schema(source)
    try:
        if not isinstance(source, dict):
            raise ValueError("expected a JSON object")
        return _read_fields(source) if "fields" in source and "properties" not in source else _read_json_schema(source)
    except ValueError as error:
        raise InputError(f"{where}: {error}") from None


def _model_schema(model: Any) -> Record:
    """A model's values come by attribute name, while labels often use its aliases, so each field gets both."""
    schema: Record = model.model_json_schema(by_alias=False)
    aliased = model.model_json_schema()
    for node, twin in zip(*([one, *one.get("$defs", {}).values()] for one in (schema, aliased)), strict=False):
        for (name, field), alias in zip(node.get("properties", {}).items(), twin.get("properties", ()), strict=False):
            if alias != name:
                field[KEYWORD] = {"aliases": [alias]} | field.get(KEYWORD, {})
    return schema


def _one_of(choices: tuple[str, ...]) -> Callable[[Any], Any]:
    return lambda value: _require(value in choices, f"one of {', '.join(map(repr, choices))}", value)


def _require(holds: bool, expected: str, value: Any) -> Any:
    if not holds:
        raise ValueError(f"must be {expected}, not {value!r}")
    return value


def _flag(value: Any) -> Any:
    return _require(type(value) is bool, "true or false", value)


def _text(value: Any) -> Any:
    return _require(isinstance(value, str), "text", value)


def _texts(value: Any) -> tuple[str, ...]:
    return tuple(_require(type(value) is list and all(type(item) is str for item in value), "a list of texts", value))


def _amount(value: Any) -> Decimal:
    return Decimal(str(_require(type(value) in (int, float, Decimal) and 0 <= value < 1e100, "a number from 0", value)))


def _groups(value: Any) -> tuple[tuple[Any, ...], ...]:
    is_valid = type(value) is list and all(type(group) is list and len(group) > 1 for group in value)
    return tuple(map(tuple, _require(is_valid, 'lists of equal spellings, as in [["UK", "Britain"]]', value)))


_OPTIONS: dict[str, Callable[[Any], Any]] = {
    "type": _one_of(TYPES),
    "evidence": _flag,
    "description": _text,
    "aliases": _texts,
    "ignore": _flag,
    "tolerance": _amount,
    "relative_tolerance": _amount,
    "similarity": lambda value: float(_require(0 < _amount(value) <= 1, "above 0 and at most 1", value)),
    "equivalents": _groups,
    "any_of": _flag,
    "function": lambda value: value if callable(value) else import_named(_text(value), "function"),
    "key": _text,
    "order": _one_of(LIST_ORDERS),
    "currency": lambda value: _require(len(_text(value)) == 3, "a code such as USD", value).upper(),
    "fraction": _flag,
    "date_order": lambda value: _one_of(DATE_ORDERS)(_text(value).upper()),
    "decimal": _one_of(DECIMAL_MARKS),
}
_SCHEMA_OPTIONS = {"missing_values": _texts, "date_order": _OPTIONS["date_order"], "decimal": _OPTIONS["decimal"]}


def _apply(target: Rule | Schema, options: Record, name: str) -> None:
    known = _OPTIONS if isinstance(target, Rule) else _SCHEMA_OPTIONS
    for option, value in options.items():
        if option not in known:
            # Other keys are the user's own notes, but a misspelt rule must not pass in silence.
            if close := difflib.get_close_matches(option, known, 1, 0.8):
                raise ValueError(f"{name}: unknown option {option!r}; did you mean {close[0]!r}?")
            continue
        try:
            setattr(target, option, known[option](value))
        except ValueError as error:
            raise ValueError(f"{name}: {option} {error}") from None
        if isinstance(target, Rule) and option not in ("type", "evidence", "description"):
            target.options[option] = getattr(value, "__qualname__", value)
    if isinstance(target, Rule):
        target.is_list = (target.is_list or target.type == "string_list") and not target.any_of


def _child(parent: Rule, path: str) -> Rule:
    for part in path.split("."):
        name = part.strip().removesuffix("[]")
        parent = parent.children.setdefault(fold_name(name), Rule(name))
        parent.is_list |= name != part.strip()
    return parent


def _checked(schema: Schema) -> Schema:
    for column, rule in schema.root.walk():
        misplaced = [name for name in (*_LEAF_ONLY, *(() if rule.is_list else ("function",))) if getattr(rule, name)]
        if rule.children and misplaced:
            raise ValueError(f"{column}: {misplaced[0]} belongs on the fields inside it")
    return schema


def _read_fields(source: Record) -> Schema:
    schema, seen = Schema(), set()
    if type(source["fields"]) is not list or not source["fields"]:
        raise ValueError("'fields' must be a list with at least one field")
    _apply(schema, {key: value for key, value in source.items() if key != "fields"}, "the top level")
    for number, options in enumerate(source["fields"], 1):
        name = options.get("name") if isinstance(options, dict) else None
        if not isinstance(name, str) or not name.strip():
            raise ValueError(f"field {number} has no name")
        if (path := fold_name(name).removesuffix("[]")) in seen:
            raise ValueError(f"the field {name!r} is repeated")
        seen.add(path)
        _apply(_child(schema.root, name), options, name)
        head = name.partition("[]")[0].strip()
        schema.fields[head] = _child(schema.root, head)
    return _checked(schema)


def _read_json_schema(source: Record) -> Schema:
    schema = Schema(json_schema=source)
    _JsonSchemaReader(source).merge(schema.root, source, "the top level", 0)
    if not schema.root.children and source.get("type") != "object" and KEYWORD not in source:
        raise ValueError("expected a list of 'fields', or a JSON Schema of an object")
    _apply(schema, source.get(KEYWORD, {}), "the top level")
    return _checked(schema)


class _JsonSchemaReader:
    def __init__(self, root: Record) -> None:
        self._root = root
        self._referred: dict[str, Rule] = {}

    def merge(self, rule: Rule, node: Any, name: str, depth: int) -> set[str]:
        """Add a node to a rule, and return the scoring types that the node allows."""
        if not isinstance(node, dict):
            return set()
        if depth > 2 * MAX_DEPTH:
            raise ValueError(f"{name}: nested more than {MAX_DEPTH} levels deep")
        declared = node.get("type", [])
        kinds = set(map(str, declared if isinstance(declared, list) else [declared])) - {"null"}
        types = {_JSON_TYPES.get(kind) or _FORMATS.get(str(node.get("format")), "string") for kind in kinds - {"array"}}
        rule.is_list |= "array" in kinds
        if "$ref" in node:
            types |= self._follow(rule, str(node["$ref"]), name, depth)
        for keyword in ("allOf", "anyOf", "oneOf", "prefixItems", "items"):
            branches = node.get(keyword, [])
            for branch in branches if isinstance(branches, list) else [branches]:
                types |= self.merge(rule, branch, name, depth + 1)
        properties = node.get("properties", {})
        if not isinstance(properties, dict) or not isinstance(node.get(KEYWORD, {}), dict):
            raise ValueError(f"{name}: 'properties' and {KEYWORD!r} must be objects")
        if isinstance(rest := node.get("additionalProperties"), dict) and rest:
            properties = {**properties, "*": rest}
        for key, child in properties.items():
            self.merge(_child(rule, key), child, key, depth + 1)
        stated = node.get(KEYWORD, {})
        if unknown := sorted(
            stated.keys() - _OPTIONS.keys() - (_SCHEMA_OPTIONS.keys() if node is self._root else set())
        ):
            raise ValueError(f"{name}: unknown option {unknown[0]!r}; the options are {', '.join(_OPTIONS)}")
        if types:
            rule.type = min(types) if len(types) == 1 else "string"
        _apply(rule, stated, name)
        return {rule.type} if "type" in stated else types

    def _follow(self, rule: Rule, reference: str, name: str, depth: int) -> set[str]:
        """Each definition is read once and its fields are shared, which also ends recursion."""
        if reference not in self._referred:
            self._referred[reference] = target = Rule()
            if not self.merge(target, self._resolve(reference, name), name, depth + 1):
                target.type = ""
        target = self._referred[reference]
        rule.children = rule.children | target.children if rule.children else target.children
        rule.is_list |= target.is_list
        for option in target.options:
            setattr(rule, option, getattr(target, option))
        rule.options |= target.options
        return {target.type} - {""}

    def _resolve(self, reference: str, name: str) -> Any:
        node: Any = self._root
        try:
            if reference.partition("/")[0] != "#":
                raise LookupError
            for part in reference.split("/")[1:]:
                key = unquote(part).replace("~1", "/").replace("~0", "~")
                node = node[int(key)] if isinstance(node, list) else node[key]
        except (LookupError, TypeError, ValueError):
            raise ValueError(f"{name}: $ref {reference!r} points to nothing in this file") from None
        return node
