"""The schema for a service's structured output."""

from typing import Any

from doceval.core.rules import Rule, Schema
from doceval.core.units import Object
from doceval.extractors.prompts import missing_word, rewrite

# The services refuse these in structured output, so they move into the description.
_BOUNDS = (
    "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength", "pattern",
    "minItems", "maxItems", "uniqueItems", "format",
)  # fmt: skip
_KEPT = (
    "type",
    "enum",
    "const",
    "$ref",
    "description",
    "required",
    "properties",
    "$defs",
    "definitions",
    "items",
    "anyOf",
    "allOf",
)


def output_schema(schema: Schema, adapter: str) -> Object:
    """The strict JSON Schema that a service's structured output takes."""
    source = schema.json_schema
    if schema.fields:
        word = missing_word(schema)
        missing = {"type": "string", "enum": [word]} if word else {"type": "null"}
        status = {"type": "string", "enum": ["stated", "not_stated"]}
        quotes = {"type": "array", "items": {"type": "string"}}
        cells = {
            name: _object({"value": {"anyOf": [_json_type(rule), missing]}, "status": status, "evidence": quotes})
            for name, rule in schema.fields.items()
        }
        source = _object({"fields": _object(cells)})
    strict: Object = rewrite(source, lambda node: _strict(node, require_all=adapter == "openai"))
    return strict


def _object(properties: Object) -> Object:
    return {"type": "object", "properties": properties, "required": list(properties)}


def _json_type(rule: Rule) -> Object:
    item: Object = {"type": {"number": "number", "money": "number", "boolean": "boolean"}.get(rule.type, "string")}
    if rule.children:
        item = _object(
            {child.name: {"anyOf": [_json_type(child), {"type": "null"}]} for child in rule.children.values()}
        )
    return {"type": "array", "items": item} if rule.is_list else item


def _strict(node: Object, require_all: bool) -> Object:
    strict = {key: value for key, value in node.items() if key in _KEPT}
    if "$ref" in node:
        return {key: strict[key] for key in ("$ref", "$defs", "definitions") if key in strict}
    if "oneOf" in node:
        strict["anyOf"] = node["oneOf"]
    if bounds := ", ".join(f"{key}: {node[key]}" for key in _BOUNDS if key in node):
        strict["description"] = f"{node.get('description', '')} ({bounds})".strip()
    if "properties" in node or node.get("type") == "object":
        properties, required = node.get("properties", {}), node.get("required", [])
        strict |= {"type": node.get("type", "object"), "properties": properties, "additionalProperties": False}
        if require_all:
            # A key that must be there needs a way to say nothing, or the model has to invent a value.
            strict["required"] = list(properties)
            strict["properties"] = {
                key: child if key in required else _nullable(child) for key, child in properties.items()
            }
    return strict


def _nullable(node: Any) -> Any:
    is_nullable = (
        not isinstance(node, dict) or "null" in node.get("type", ()) or {"type": "null"} in node.get("anyOf", ())
    )
    return node if is_nullable else {"anyOf": [node, {"type": "null"}]}
