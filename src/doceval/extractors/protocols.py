"""The request and reply formats of the OpenAI-compatible and Anthropic APIs."""

import base64
import os
from typing import Any

from doceval.core.config import ModelConfig
from doceval.core.formats import MEDIA_TYPES
from doceval.core.units import REFUSAL, TRUNCATED, Object, Task


def _attachment(task: Task) -> tuple[str, str]:
    return MEDIA_TYPES[os.path.splitext(task.path)[1].lower()], base64.b64encode(task.data or b"").decode()


def _join_text(content: Any) -> str:
    if isinstance(content, list):
        content = "".join(block["text"] for block in content if block.get("type") == "text")
    return str.strip(content or "")


class OpenAI:
    name = "openai-compatible"

    def url(self, base_url: str) -> str:
        return f"{base_url.rstrip('/')}/chat/completions"

    def headers(self, key: str) -> dict[str, str]:
        return {"Authorization": f"Bearer {key}"} if key else {}

    def settings(self, config: ModelConfig, schema: Object | None) -> Object:
        output = schema and {
            "type": "json_schema",
            "json_schema": {"name": "extraction", "schema": schema, "strict": True},
        }
        return {
            "temperature": config.temperature,
            "max_completion_tokens": config.max_tokens,
            "response_format": output,
        }

    def attach(self, task: Task) -> Object:
        media_type, data = _attachment(task)
        url = f"data:{media_type};base64,{data}"
        if media_type == "application/pdf":
            # The real name could give the answer away.
            return {"type": "file", "file": {"filename": "document.pdf", "file_data": url}}
        return {"type": "image_url", "image_url": {"url": url}}

    def error_in(self, body: Object) -> Any:
        choice = (body.get("choices") or [{}])[0]
        return (
            body.get("error")
            or choice.get("error")
            or (choice.get("finish_reason") == "error" and "the generation failed")
        )

    def read(self, body: Object) -> tuple[str, str, str]:
        """The text, how it ended if badly, and the service's word for that."""
        choice = body["choices"][0]
        reason, refusal = choice.get("finish_reason"), choice["message"].get("refusal")
        ending = REFUSAL if refusal or reason == "content_filter" else TRUNCATED if reason == "length" else ""
        return _join_text(choice["message"].get("content")), ending, str(refusal or reason)


class Anthropic:
    name = "anthropic"

    def url(self, base_url: str) -> str:
        return f"{base_url.rstrip('/').removesuffix('/v1')}/v1/messages"

    def headers(self, key: str) -> dict[str, str]:
        return {"anthropic-version": "2026-10-21"} | ({"Authorization": f"Bearer {key}"} if key else {})

    def settings(self, config: ModelConfig, schema: Object | None) -> Object:
        output = schema and {"format": {"type": "json_schema", "schema": schema}}
        return {"temperature": config.temperature, "max_tokens": config.max_tokens, "output_config": output}

    def attach(self, task: Task) -> Object:
        media_type, data = _attachment(task)
        kind = "document" if media_type == "application/pdf" else "image"
        return {"type": kind, "source": {"type": "base64", "media_type": media_type, "data": data}}

    def error_in(self, body: Object) -> Any:
        return body.get("error")

    def read(self, body: Object) -> tuple[str, str, str]:
        reason = str(body.get("stop_reason"))
        is_cut = reason in ("max_tokens", "model_context_window_exceeded", "schema_enforcement_failed")
        return _join_text(body["content"]), REFUSAL if reason == "refusal" else TRUNCATED if is_cut else "", reason


PROTOCOLS: dict[str, OpenAI | Anthropic] = {"openai": OpenAI(), "anthropic": Anthropic()}


def request_settings(config: ModelConfig, schema: Object | None) -> Object:
    """All of a request's body but its messages."""
    settings = PROTOCOLS[config.adapter].settings(config, schema)
    return (
        {"model": config.model}
        | {key: value for key, value in settings.items() if value is not None}
        | config.extra_body
    )
