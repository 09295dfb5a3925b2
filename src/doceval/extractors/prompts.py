"""Tell a model what to return: the text of `{{schema}}`."""

import json
from collections.abc import Iterable
from typing import Any

from doceval.core.jsontext import encode
from doceval.core.rules import KEYWORD, Rule, Schema
from doceval.core.units import Object

DEFAULT_PROMPTS = {
    "en": "Extract the fields from the document.\n\n{{schema}}\n\n<document>\n{{text}}\n</document>\n",
    "zh": "请从文档中抽取各项字段。\n\n{{schema}}\n\n<文档>\n{{text}}\n</文档>\n",
}
ATTACHED = "(attached)"
_SHAPE = '{"fields": {"%s": {"value": ..., "status": "stated", "evidence": ["%s"]}}}'
_ENVELOPE = {
    "en": (
        f"Reply with one JSON object and nothing else, in this form:\n"
        f"{_SHAPE % ('FIELD NAME', 'WORDS COPIED FROM THE DOCUMENT')}\n"
        "Copy each quote from the document word for word. Give a list one quote for each item.\n"
        'For a field that the document does not state, give {"value": %s, "status": "not_stated", "evidence": []}.\n'
        "Fields:"
    ),
    "zh": (
        f"只输出一个 JSON 对象，不要输出其他内容。格式如下：\n{_SHAPE % ('字段名', '原文引文')}\n"
        "evidence 必须逐字摘自原文；列表字段的每一项各给一条引文。\n"
        '原文没有提到的字段，填写 {"value": %s, "status": "not_stated", "evidence": []}。\n'
        "字段："
    ),
}
_PLAIN = {
    "en": (
        "Reply with one JSON object and nothing else. Use null for what the document does not state. "
        "It must fit this JSON Schema:"
    ),
    "zh": "只输出一个 JSON 对象，不要输出其他内容。原文没有提到的内容填 null。对象须符合以下 JSON Schema：",
}


def instructions(schema: Schema, language: str) -> str:
    if not schema.fields:
        return f"{_PLAIN[language]}\n{encode(rewrite(schema.json_schema, _without_rules)).decode()}"
    lines = [_ENVELOPE[language] % json.dumps(missing_word(schema), ensure_ascii=False)]
    for name, rule in schema.fields.items():
        lines.append(f"- {name}: {_type_name(rule)}" + (f" ({rule.description})" if rule.description else ""))
    return "\n".join(lines)


def missing_word(schema: Schema) -> str | None:
    return "not_stated" if "not_stated" in schema.missing_values else None


def _type_name(rule: Rule) -> str:
    if not rule.children:
        return rule.type
    inner = "{" + ", ".join(f"{child.name}: {_type_name(child)}" for child in rule.children.values()) + "}"
    return f"[{inner}]" if rule.is_list else inner


def rewrite(node: Any, change: Any) -> Any:
    """Apply `change` to every subschema, innermost first."""
    if isinstance(node, list):
        return [rewrite(branch, change) for branch in node]
    if not isinstance(node, dict):
        return node
    inner = {}
    for key, value in node.items():
        if key in ("properties", "$defs", "definitions"):
            inner[key] = {name: rewrite(child, change) for name, child in value.items()}
        elif key in ("items", "prefixItems", "anyOf", "oneOf", "allOf", "additionalProperties"):
            inner[key] = rewrite(value, change)
    return change(node | inner)


def _without_rules(node: Object) -> Object:
    """Scoring rules stay out of the prompt, so that changing them makes no answer stale."""
    return {key: value for key, value in node.items() if key != KEYWORD}


def schema_of_labels(labels: Iterable[Object]) -> Schema:
    """With no schema given, ask for the labels' keys. None of their values shows."""
    root: Object = {"type": "object", "properties": {}}
    for label in labels:
        _add_shape(root, label)
    return Schema(source=root)


def _add_shape(node: Object, value: Any) -> None:
    if isinstance(value, dict):
        node["type"] = "object"
        for key, item in value.items():
            _add_shape(node.setdefault("properties", {}).setdefault(key, {"type": ["string", "null"]}), item)
    elif isinstance(value, list):
        node["type"] = "array"
        for item in value or [None]:
            _add_shape(node.setdefault("items", {"type": ["string", "null"]}), item)
