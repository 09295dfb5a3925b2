"""Read rules from fields.json, JSON Schema or a Pydantic model."""

import copy
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any

from doceval.core.errors import MAX_DEPTH, InputError
from doceval.core.files import read_json
from doceval.core.options import FIELD_OPTIONS, SCHEMA_OPTIONS, check_effect, read_options, stray_keys
from doceval.core.pointers import resolve
from doceval.core.rules import KEYWORD, Rule, Schema, fold_name
from doceval.core.units import LIST_KEY, Object
from doceval.core.usercode import import_named

_FORMATS = {"date": "date", "date-time": "datetime", "time": "time", "email": "email", "uri": "url", "url": "url"}
_JSON_TYPES = {"number": "number", "integer": "number", "boolean": "boolean"}


def load_schema(source: Any, import_function: Callable[[str, str], Any] = import_named) -> Schema:
    """Read a path, a dict in either format, a Pydantic model, or the model's `module:Class` name."""
    if source is None or isinstance(source, Schema):
        return source or Schema()
    where = "the schema"
    if isinstance(source, str | os.PathLike):
        where = os.fspath(source)
        is_model = not os.path.exists(where) and ":" in where and where.rpartition(":")[2].isidentifier()
        source = import_function(where, "model") if is_model else read_json(where)
    source = _model_schema(source) if hasattr(source, "model_json_schema") else copy.deepcopy(source)
    try:
        if not isinstance(source, dict):
            raise ValueError("expected a JSON object")
        source = _holding_list(source) if source.get("type") == "array" else source
        is_fields = "fields" in source and "properties" not in source
        draft, options, heads = _read_fields(source) if is_fields else _read_json_schema(source)
        frozen: dict[int, Any] = {}
        root = _freeze(draft, import_function, frozen)
        fields = MappingProxyType({name: frozen[id(head)] for name, head in heads.items()})
        for column, rule in root.walk():
            check_effect(column, rule)
        return Schema(root, fields=fields, source=source, **options)
    except ValueError as error:
        raise InputError(f"{where}: {error}") from None


def _holding_list(source: Object) -> Object:
    """The schema of a list becomes that of an object, as a label that is a list does."""
    outer = {key: source.pop(key) for key in ("$schema", "$id", "$defs", "definitions", KEYWORD) if key in source}
    if own := {
        key: outer[KEYWORD].pop(key)
        for key in FIELD_OPTIONS.keys() - SCHEMA_OPTIONS.keys()
        if key in outer.get(KEYWORD, ())
    }:
        source[KEYWORD] = own
    return outer | {"type": "object", "properties": {LIST_KEY: source}, "required": [LIST_KEY]}


@dataclass
class _Draft:
    """A rule that is still being read."""

    name: str = ""
    type: str = "string"
    is_list: bool = False
    # The options as they were read, and as their author wrote them.
    settings: Object = field(default_factory=dict)
    options: Object = field(default_factory=dict)
    children: dict[str, "_Draft"] = field(default_factory=dict)


def _freeze(draft: _Draft, import_function: Callable[[str, str], Any], frozen: dict[int, Any]) -> Rule:
    """`frozen` holds what is done already, which ends the cycles of a recursive schema."""
    if id(draft) not in frozen:
        settings: Object = draft.settings | {"type": draft.type}
        if isinstance(name := settings.get("function"), str):
            settings["function"] = import_function(name, "function")
        children: dict[str, Rule] = {}
        frozen[id(draft)] = Rule(
            draft.name,
            is_list=(draft.is_list or draft.type == "string_list") and not settings.get("any_of"),
            options=MappingProxyType(draft.options),
            children=MappingProxyType(children),
            **settings,
        )
        children.update({key: _freeze(child, import_function, frozen) for key, child in draft.children.items()})
    rule: Rule = frozen[id(draft)]
    return rule


def _model_schema(model: Any) -> Object:
    """A model's values come by attribute name, while labels often use its aliases, so each field gets both."""
    schema: Object = model.model_json_schema(by_alias=False)
    aliased = model.model_json_schema()
    for node, twin in zip(*([one, *one.get("$defs", {}).values()] for one in (schema, aliased)), strict=False):
        for (name, one), alias in zip(node.get("properties", {}).items(), twin.get("properties", ()), strict=False):
            if alias != name:
                one[KEYWORD] = {"aliases": [alias]} | one.get(KEYWORD, {})
    return schema


def _apply(draft: _Draft, given: Object, name: str) -> None:
    read = read_options(given, FIELD_OPTIONS, name)
    draft.type = read.pop("type", draft.type)
    draft.settings |= read
    draft.options |= {
        option: getattr(given[option], "__qualname__", given[option])
        for option in read
        if option not in ("evidence", "description")
    }


def _child(parent: _Draft, path: str) -> _Draft:
    for part in path.split("."):
        name = part.strip().removesuffix("[]")
        parent = parent.children.setdefault(fold_name(name), _Draft(name))
        parent.is_list |= name != part.strip()
    return parent


# The root's rule, the top level's options, and the fields that an answer gives in an envelope.
_Read = tuple[_Draft, Object, dict[str, _Draft]]


def _read_fields(source: Object) -> _Read:
    root, heads, seen = _Draft(), {}, set()
    if type(source["fields"]) is not list or not source["fields"]:
        raise ValueError("'fields' must be a list with at least one field")
    stated = {key: source[key] for key in source if key != "fields"}
    top = read_options(stated, SCHEMA_OPTIONS, "the top level")
    strays = {key: ["the top level"] for key in stray_keys(stated, SCHEMA_OPTIONS)}
    for number, options in enumerate(source["fields"], 1):
        name = options.get("name") if isinstance(options, dict) else None
        if not isinstance(name, str) or not name.strip():
            raise ValueError(f"field {number} has no name")
        if (path := fold_name(name).removesuffix("[]")) in seen:
            raise ValueError(f"the field {name!r} is repeated")
        seen.add(path)
        _apply(_child(root, name), options, name)
        for key in stray_keys(options, FIELD_OPTIONS):
            strays.setdefault(key, []).append(name)
        head = name.partition("[]")[0].strip()
        heads[head] = _child(root, head)
    return root, top | {"notes": _notes(strays, "is not an option")}, heads


def _notes(strays: dict[str, list[str]], reason: str) -> tuple[str, ...]:
    """One sentence for each key, however many fields have it."""
    return tuple(
        f"The schema's {key!r} ({', '.join(places[:3])}{', ...' * (len(places) > 3)}) {reason}, so it has no effect."
        for key, places in strays.items()
    )


def _read_json_schema(source: Object) -> _Read:
    root = _Draft()
    reader = _JsonSchemaReader(source)
    reader.merge(root, source, "the top level", 0)
    if not root.children and source.get("type") != "object" and KEYWORD not in source:
        raise ValueError("expected a list of 'fields', or a JSON Schema of an object")
    top = read_options(source.get(KEYWORD, {}), SCHEMA_OPTIONS, "the top level")
    return root, top | {"notes": _notes(reader.strays, f"is outside {KEYWORD!r}")}, {}


class _JsonSchemaReader:
    def __init__(self, root: Object) -> None:
        self._root = root
        # Options that were written among JSON Schema's own keywords, and where.
        self.strays: dict[str, list[str]] = {}
        self._referred: dict[str, _Draft] = {}

    def merge(self, rule: _Draft, node: Any, name: str, depth: int) -> set[str]:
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
        known = FIELD_OPTIONS | SCHEMA_OPTIONS
        if unknown := sorted(stated.keys() - known.keys()):
            raise ValueError(f"{name}: unknown option {unknown[0]!r}; the options are {', '.join(FIELD_OPTIONS)}")
        for key in sorted(node.keys() & known.keys() - {"type", "description"}):
            self.strays.setdefault(key, []).append(name)
        if kinds and kinds.isdisjoint(("array", "object")) and (idle := stated.keys() & {"key", "order"}):
            raise ValueError(f"{name}: {min(idle)} has no effect on a single value")
        if node is self._root:
            stated = {}
        if types:
            rule.type = min(types) if len(types) == 1 else "string"
        _apply(rule, stated, name)
        return {rule.type} if "type" in stated else types

    def _follow(self, rule: _Draft, reference: str, name: str, depth: int) -> set[str]:
        """Each definition is read once and its fields are shared, which also ends recursion."""
        if reference not in self._referred:
            self._referred[reference] = target = _Draft()
            if not self.merge(target, self._resolve(reference, name), name, depth + 1):
                target.type = ""
        target = self._referred[reference]
        rule.children = rule.children | target.children if rule.children else target.children
        rule.is_list |= target.is_list
        rule.settings |= {option: target.settings[option] for option in target.options}
        rule.options |= target.options
        return {target.type} - {""}

    def _resolve(self, reference: str, name: str) -> Any:
        if (node := resolve(self._root, reference)) is None:
            raise ValueError(f"{name}: $ref {reference!r} points to nothing in this file")
        return node
