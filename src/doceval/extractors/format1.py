"""The wording that format 1's answers were asked in. A folder that has such answers keeps it, so they stay valid."""

from doceval.core.jsontext import encode
from doceval.core.rules import KEYWORD, Schema
from doceval.core.units import Object
from doceval.extractors import prompts

DEFAULT_PROMPTS = {
    "en": "Extract the fields from the document.\n\n{{schema}}\n\n<document>\n{{text}}\n</document>\n",
    "zh": "请从文档中抽取各项字段。\n\n{{schema}}\n\n<文档>\n{{text}}\n</文档>\n",
}
_PLAIN = {
    "en": (
        "Reply with one JSON object and nothing else. Use null for what the document does not state. "
        "It must fit this JSON Schema:"
    ),
    "zh": "只输出一个 JSON 对象，不要输出其他内容。原文没有提到的内容填 null。对象须符合以下 JSON Schema：",
}


def instructions(schema: Schema, language: str) -> str:
    if schema.fields:
        return prompts.instructions(schema, language)
    return f"{_PLAIN[language]}\n{encode(prompts.rewrite(schema.json_schema, _without_rules)).decode()}"


def _without_rules(node: Object) -> Object:
    """Scoring rules stay out of the prompt, so that changing them makes no answer stale."""
    return {key: value for key, value in node.items() if key != KEYWORD}
