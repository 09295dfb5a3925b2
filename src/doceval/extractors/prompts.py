"""Tell a model what to return: the text of `{{schema}}`."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from doceval.core.jsontext import encode
from doceval.core.pointers import resolve
from doceval.core.rules import Rule, Schema
from doceval.core.units import Object

# The instructions come first, where a service can cache them. A small model needs the last line, or it rambles on.
DEFAULT_PROMPTS = {
    "en": (
        "{{schema}}\n\n<document>\n{{text}}\n</document>\n\n"
        "Now give the JSON object for this document, with only these fields: {{fields}}.\n"
    ),
    "zh": "{{schema}}\n\n<文档>\n{{text}}\n</文档>\n\n请输出这份文档的 JSON 对象，只包含以下字段：{{fields}}。\n",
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
        "Reply with one JSON object and nothing else. "
        "Copy each value from the document, and use null if it is not there.\n"
        "The object has these keys:"
    ),
    "zh": "只输出一个 JSON 对象，不要输出其他内容。各项的值摘自原文，原文没有的填 null。对象包含以下键：",
}
# What a JSON Schema says about a value, other than its type and its parts.
_CONSTRAINTS = (
    "enum", "const", "format", "pattern", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf",
    "minLength", "maxLength", "minItems", "maxItems", "uniqueItems", "examples",
)  # fmt: skip


def instructions(schema: Schema, language: str) -> str:
    if not schema.fields:
        return _outline(schema.source or {}, language)
    lines = [_ENVELOPE[language] % json.dumps(missing_word(schema), ensure_ascii=False)]
    for name, rule in schema.fields.items():
        lines.append(f"- {name}: {_type_name(rule)}" + (f" ({rule.description})" if rule.description else ""))
    return "\n".join(lines)


def _outline(root: Object, language: str) -> str:
    """A JSON Schema as a list of keys. Given the schema itself, a small model sends it back."""
    opening = [root["description"]] if isinstance(root.get("description"), str) else []
    return "\n".join([*opening, _PLAIN[language], *_key_lines(root, _branches(root, root), "", ())])


def _branches(root: Object, node: Any, depth: int = 0) -> list[Object]:
    """A node, and all that it refers to or combines."""
    if not isinstance(node, dict) or depth > 8:
        return []
    inner = [one for keyword in ("allOf", "anyOf", "oneOf") for one in node.get(keyword, ())]
    inner += [resolve(root, node["$ref"])] if "$ref" in node else []
    return [node, *(branch for one in inner for branch in _branches(root, one, depth + 1))]


def _key_lines(root: Object, nodes: list[Object], indent: str, above: tuple[int, ...]) -> Iterator[str]:
    """`above` identifies the objects that hold this one, to end a recursive schema."""
    for node in nodes:
        keys = dict(node.get("properties", {}))
        if isinstance(rest := node.get("additionalProperties"), dict) and rest:
            keys["(any other key)"] = rest
        if keys and id(node) in above:
            yield f"{indent}- (the same keys as the object that holds it)"
            continue
        for key, child in keys.items():
            parts, words = _branches(root, child), list[str]()
            notes = _notes(parts)
            while (items := [one for part in parts for one in _items(part)]) and len(words) < 4:
                parts = [branch for item in items for branch in _branches(root, item)]
                notes += _notes(parts)
                words.append("list of")
            kinds = [kind for part in parts for kind in _listed(part.get("type", [])) if kind != "null"]
            # Text is what a model gives unasked.
            if words or set(kinds) - {"string"}:
                words.append(" or ".join(dict.fromkeys(kinds)) or "value")
            said = "; ".join(dict.fromkeys(filter(None, [" ".join(words), *notes])))
            yield f"{indent}- {key}" + (f" ({said})" if said else "")
            yield from _key_lines(root, parts, f"{indent}  ", (*above, id(node)))


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _items(node: Object) -> list[Any]:
    return [*node.get("prefixItems", ()), *_listed(node.get("items", []))]


def _notes(nodes: list[Object]) -> list[str]:
    descriptions = [str(node["description"]) for node in nodes if "description" in node]
    return descriptions + [
        f"{key}: {encode(node[key]).decode()}" for node in nodes for key in _CONSTRAINTS if key in node
    ]


def field_names(schema: Schema) -> str:
    keys = schema.fields or [
        key for node in _branches(schema.source or {}, schema.source) for key in node.get("properties", ())
    ]
    return ", ".join(dict.fromkeys(keys)) or "those described above"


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
