"""The schema for a service's structured output."""

from collections.abc import Iterator
from typing import Any

from doceval.core.pointers import resolve
from doceval.core.rules import Rule, Schema
from doceval.core.units import Object
from doceval.extractors.prompts import missing_word

# The services refuse these in structured output, so they move into the description.
_BOUNDS = (
    "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength", "pattern",
    "minItems", "maxItems", "uniqueItems", "format",
)  # fmt: skip
_NULL = {"type": "null"}
# Anthropic's limits for a whole schema.
_MOST_UNIONS, _MOST_OPTIONAL = 16, 24


class Unenforceable(Exception):
    def __init__(self, path: str, cause: str) -> None:
        super().__init__(f"{repr(path) if path else 'the top level'} {cause}")


def reply_schema(schema: Schema) -> Object:
    """A whole reply, as a JSON Schema."""
    if not schema.fields:
        return schema.json_schema or {}
    word = missing_word(schema)
    missing = {"type": "string", "enum": [word]} if word else _NULL
    status = {"type": "string", "enum": ["stated", "not_stated"]}
    quotes = {"type": "array", "items": {"type": "string"}}
    cells = {
        name: _object({"value": {"anyOf": [_json_type(rule), missing]}, "status": status, "evidence": quotes})
        for name, rule in schema.fields.items()
    }
    return _object({"fields": _object(cells)})


def _object(properties: Object) -> Object:
    return {"type": "object", "properties": properties, "required": list(properties)}


def _json_type(rule: Rule) -> Object:
    item: Object = {"type": {"number": "number", "money": "number", "boolean": "boolean"}.get(rule.type, "string")}
    if rule.children:
        item = _object(
            {child.name: {"anyOf": [_json_type(child), {"type": "null"}]} for child in rule.children.values()}
        )
    return {"type": "array", "items": item} if rule.is_list else item


def output_schema(schema: Schema, adapter: str) -> Object:
    """The strict JSON Schema that a service's structured output takes. Raises `Unenforceable`."""
    writer = _Writer(schema, is_openai=adapter == "openai")
    strict = writer.strict(writer.root, "", ())
    if adapter == "anthropic":
        _fit_limits(strict)
    elif strict.get("type") != "object":
        raise Unenforceable("", "is not an object")
    return strict | ({"$defs": writer.definitions} if writer.definitions else {})


class _Writer:
    """Writes references out in place, as services take nothing beside one. Only a recursive one stays."""

    def __init__(self, schema: Schema, *, is_openai: bool) -> None:
        self.root, self._is_openai = reply_schema(schema), is_openai
        # A schema that was made from the labels has no rules, and knows their keys but not their types.
        self._is_untyped = not schema.fields and not schema.root.children
        self._names: dict[str, str] = {}
        self.definitions: Object = {}

    def strict(self, node: Any, path: str, within: tuple[str, ...]) -> Object:
        """`within` holds the references that led here."""
        node = node if isinstance(node, dict) else {}
        if "$ref" in node:
            return self._follow(node, path, within)
        if "allOf" in node:
            if len(node["allOf"]) != 1 or not isinstance(node["allOf"][0], dict):
                raise Unenforceable(path, "joins schemas with allOf")
            return self.strict(_beside(node["allOf"][0], node, "allOf", path), path, within)
        strict = {key: node[key] for key in ("type", "enum", "const", "description") if key in node}
        if self._is_untyped and node == {"type": ["string", "null"]}:
            return {"type": ["string", "number", "boolean", "null"]}
        if bounds := ", ".join(f"{key}: {node[key]}" for key in _BOUNDS if key in node):
            strict["description"] = f"{node.get('description', '')} ({bounds})".strip()
        if "properties" not in node and (branches := node.get("anyOf") or node.get("oneOf")):
            own = {"type": strict.pop("type")} if "type" in strict else {}
            branches = [own | branch if isinstance(branch, dict) else branch for branch in branches]
            return strict | {"anyOf": [self.strict(branch, path, within) for branch in branches]}
        if "properties" in node or "object" in node.get("type", ()):
            strict |= self._closed(node, path, within)
        if "prefixItems" in node or isinstance(node.get("items"), list):
            raise Unenforceable(path, "is a tuple")
        if "items" in node or "array" in node.get("type", ()):
            items = self.strict(node.get("items"), f"{path}[]", within)
            strict |= {"type": node.get("type", "array"), "items": items}
        if not strict.keys() & {"type", "enum", "const"}:
            raise Unenforceable(path, "has no type")
        return strict

    def _closed(self, node: Object, path: str, within: tuple[str, ...]) -> Object:
        others = node.get("additionalProperties", True)
        if "patternProperties" in node or (not node.get("properties") and others is not False):
            raise Unenforceable(path, "is an object whose keys are not listed")
        properties = {
            key: self.strict(child, f"{path}.{key}" if path else key, within)
            for key, child in node.get("properties", {}).items()
        }
        required = [key for key in properties if key in node.get("required", ())]
        if self._is_openai:
            # A key that must be there needs a way to say nothing, or the model has to invent a value.
            properties = {
                key: child if key in required or _takes_null(child) else {"anyOf": [child, _NULL]}
                for key, child in properties.items()
            }
            required = list(properties)
        kind = node.get("type", "object")
        return {"type": kind, "properties": properties, "required": required, "additionalProperties": False}

    def _follow(self, node: Object, path: str, within: tuple[str, ...]) -> Object:
        reference = node["$ref"]
        target = resolve(self.root, reference)
        if not isinstance(target, dict):
            raise Unenforceable(path, f"refers to {reference}, which gives no type")
        if reference not in within:
            return self.strict(_beside(target, node, "$ref", path), path, (*within, reference))
        if not self._is_openai:
            raise Unenforceable(path, "is recursive")
        if reference not in self._names:
            name = self._names[reference] = f"part{len(self._names) + 1}"
            self.definitions[name] = self.strict(target, path, (reference,))
        return {"$ref": f"#/$defs/{self._names[reference]}"}


def _beside(inner: Object, outer: Object, keyword: str, path: str) -> Object:
    if "properties" in inner and "properties" in outer:
        raise Unenforceable(path, f"joins schemas with {keyword}")
    return inner | {key: value for key, value in outer.items() if key != keyword}


def _takes_null(node: Object) -> bool:
    return ("null" in node.get("type", ()) and None in node.get("enum", [None])) or _NULL in node.get("anyOf", ())


def _nodes(node: Object, path: str = "") -> Iterator[tuple[str, Object]]:
    yield path, node
    for key, child in node.get("properties", {}).items():
        yield from _nodes(child, f"{path}.{key}" if path else key)
    for child in [*node.get("anyOf", ()), *([node["items"]] if "items" in node else [])]:
        yield from _nodes(child, path)


def _fit_limits(strict: Object) -> None:
    """A key that may be both absent and null needs only one of the two, so it takes whichever has room."""
    if not _past_limits(strict):
        return
    either = [
        (node, key)
        for _, node in _nodes(strict)
        for key, child in node.get("properties", {}).items()
        if key not in node["required"] and _takes_null(child)
    ]
    for node, key in either:
        node["required"].append(key)
    for node, key in either:
        if len(_unions(strict)) > _MOST_UNIONS and (single := _without_null(node["properties"][key])):
            node["required"].remove(key)
            node["properties"][key] = single
    if error := _past_limits(strict):
        raise error


def _without_null(node: Object) -> Object | None:
    """None if it would still be a union."""
    rest = {key: value for key, value in node.items() if key != "anyOf"}
    if "anyOf" in node:
        branches = [branch for branch in node["anyOf"] if branch != _NULL]
        return branches[0] | rest if len(branches) == 1 else None
    kinds = [kind for kind in node["type"] if kind != "null"]
    return rest | {"type": kinds[0]} if len(kinds) == 1 and "enum" not in node else None


def _unions(strict: Object) -> list[str]:
    return [path for path, node in _nodes(strict) if "anyOf" in node or isinstance(node.get("type"), list)]


def _past_limits(strict: Object) -> Unenforceable | None:
    optional = [
        f"{path}.{key}" if path else key
        for path, node in _nodes(strict)
        for key in node.get("properties", {})
        if key not in node["required"]
    ]
    for paths, most, kind in ((_unions(strict), _MOST_UNIONS, "nullable"), (optional, _MOST_OPTIONAL, "optional")):
        if len(paths) > most:
            return Unenforceable(paths[most], f"is past Anthropic's limit of {most} {kind} fields")
    return None
