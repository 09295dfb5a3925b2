"""A request's settings as release 1.0.0 made them, by which its saved answers are found. These never change."""

from typing import Any

from doceval.core.config import ModelConfig
from doceval.core.rules import Schema
from doceval.core.units import Object
from doceval.extractors.prompts import rewrite
from doceval.extractors.protocols import without_nulls
from doceval.extractors.strict import reply_schema

_IGNORED = ("system", "top_p", "seed", "reasoning_effort", "service_tier")
_BOUNDS = (
    "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength", "pattern",
    "minItems", "maxItems", "uniqueItems", "format",
)  # fmt: skip
_KEPT = (
    "type", "enum", "const", "$ref", "description", "required", "properties", "$defs", "definitions", "items", "anyOf",
    "allOf",
)  # fmt: skip


def format_1_request(config: ModelConfig, schema: Schema | None) -> tuple[str, Object] | None:
    """The address and the settings. None if the config asks for something that was not sent then."""
    lost_its_schema = schema and "output_config" in config.extra_body
    if lost_its_schema or any(getattr(config, key) is not None for key in _IGNORED):
        return None
    is_openai, base = config.adapter == "openai", config.base_url.rstrip("/")
    strict = schema and rewrite(reply_schema(schema), lambda node: _strict(node, require_all=is_openai))
    settings: Object = {"model": config.model, "temperature": config.temperature}
    if is_openai:
        url = f"{base}/chat/completions"
        output = {"type": "json_schema", "json_schema": {"name": "extraction", "schema": strict, "strict": True}}
        settings |= {"max_completion_tokens": config.max_tokens, "response_format": strict and output}
    else:
        url = f"{base.removesuffix('/v1')}/v1/messages"
        output = {"format": {"type": "json_schema", "schema": strict}}
        settings |= {"max_tokens": config.max_tokens, "output_config": strict and output}
    return url, without_nulls(settings) | config.extra_body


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
