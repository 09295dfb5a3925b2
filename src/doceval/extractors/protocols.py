"""The request and reply formats of the OpenAI-compatible and Anthropic APIs."""

import re
from typing import Any
from urllib.parse import urlsplit

from doceval.core.config import ModelConfig
from doceval.core.units import REFUSAL, TRUNCATED, Object
from doceval.extractors.services import Service, service_of

PDF = "application/pdf"


def _join_text(content: Any) -> str:
    if isinstance(content, list):
        content = "".join(block["text"] for block in content if block.get("type") == "text")
    return str.strip(content or "")


def _endpoint(base_url: str, path: str, implied: str = "") -> str:
    url = urlsplit(base_url)
    return url._replace(path=url.path.rstrip("/").removesuffix(path).removesuffix(implied) + path).geturl()


def _bearer(key: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {key}"} if key else {}


class OpenAI:
    name = "openai-compatible"
    cache_mark = ("prompt_cache_breakpoint", {"mode": "explicit"})
    least_cached_tokens = 1024

    def url(self, base_url: str) -> str:
        return _endpoint(base_url, "/chat/completions")

    def headers(self, key: str, service: Service) -> dict[str, str]:
        # Azure takes a key in its own header, but a sign-in token (a JWT) as usual.
        return {service.key_header: key} if key and service.key_header and not key.startswith("eyJ") else _bearer(key)

    def settings(self, config: ModelConfig, schema: Object | None) -> Object:
        service = service_of(config)
        output = schema and {
            "type": "json_schema",
            "json_schema": {"name": "extraction", "schema": schema, "strict": True},
        }
        keys = ("temperature", "max_tokens", "top_p", "seed", "reasoning_effort", "service_tier")
        return {service.names.get(key, key): getattr(config, key) for key in keys} | {
            "response_format": {"type": "json_object"} if schema and "openai" not in service.enforces else output,
            "logprobs": config.logprobs or None,
        }

    def cache_options(self, model: str) -> Object | None:
        """None if the model takes no marks. One that does would otherwise charge for caching each document."""
        version = re.match(r"gpt-(\d)(?:\.(\d+))?(?!\w)", model)
        is_explicit = version and (int(version[1]), int(version[2] or 0)) >= (5, 6)
        return {"prompt_cache_options": {"mode": "explicit"}} if is_explicit else None

    def conversation(self, messages: list[Object]) -> Object:
        return {"messages": messages}

    def attach(self, media_type: str, data: str, pdf_part: str | None) -> Object:
        url = f"data:{media_type};base64,{data}"
        if media_type == PDF and pdf_part == "file":
            # The real name could give the answer away.
            return {"type": "file", "file": {"filename": "document.pdf", "file_data": url}}
        if media_type == PDF and pdf_part == "document_url":
            return {"type": "document_url", "document_url": url}
        return {"type": "image_url", "image_url": {"url": url}}

    def error_in(self, body: Object) -> Any:
        choice = (body.get("choices") or [{}])[0]
        reason = choice.get("finish_reason")
        has_failed = reason in ("error", "insufficient_system_resource")
        return body.get("error") or choice.get("error") or (has_failed and f"the generation failed ({reason})")

    def read(self, body: Object) -> tuple[str, str, str]:
        """The text, how it ended if badly, and the service's word for that."""
        choice = body["choices"][0]
        reason, refusal = choice.get("finish_reason"), choice["message"].get("refusal")
        is_cut = reason in ("length", "model_length")
        ending = REFUSAL if refusal or reason == "content_filter" else TRUNCATED if is_cut else ""
        return _join_text(choice["message"].get("content")), ending, str(refusal or reason)


class Anthropic:
    name = "anthropic"
    cache_mark = ("cache_control", {"type": "ephemeral"})
    least_cached_tokens = 512

    def url(self, base_url: str) -> str:
        return _endpoint(base_url, "/v1/messages", "/v1")

    def headers(self, key: str, service: Service) -> dict[str, str]:
        return {"anthropic-version": "2026-10-21"} | _bearer(key)

    def settings(self, config: ModelConfig, schema: Object | None) -> Object:
        output = {"format": schema and {"type": "json_schema", "schema": schema}, "effort": config.reasoning_effort}
        keys = ("temperature", "max_tokens", "top_p", "service_tier")
        return {key: getattr(config, key) for key in keys} | {"output_config": without_nulls(output) or None}

    def cache_options(self, model: str) -> Object | None:
        return {}

    def conversation(self, messages: list[Object]) -> Object:
        system = [message["content"] for message in messages if message["role"] == "system"]
        blocks = [{"type": "text", "text": one} if isinstance(one, str) else one[0] for one in system]
        return {"messages": [message for message in messages if message["role"] != "system"]} | (
            {"system": system[0] if len(system) == 1 else blocks} if system else {}
        )

    def attach(self, media_type: str, data: str, pdf_part: str | None) -> Object:
        kind = "document" if media_type == PDF else "image"
        return {"type": kind, "source": {"type": "base64", "media_type": media_type, "data": data}}

    def error_in(self, body: Object) -> Any:
        has_failed = body.get("stop_reason") == "schema_enforcement_failed"
        return body.get("error") or (has_failed and "the generation failed (schema_enforcement_failed)")

    def read(self, body: Object) -> tuple[str, str, str]:
        reason = str(body.get("stop_reason"))
        is_cut = reason in ("max_tokens", "model_context_window_exceeded")
        return _join_text(body["content"]), REFUSAL if reason == "refusal" else TRUNCATED if is_cut else "", reason


PROTOCOLS: dict[str, OpenAI | Anthropic] = {"openai": OpenAI(), "anthropic": Anthropic()}


def without_nulls(settings: Object) -> Object:
    return {key: value for key, value in settings.items() if value is not None}


def request_settings(config: ModelConfig, schema: Object | None) -> Object:
    """All of a request's body but its messages, before any caching or adapting."""
    settings: Object = {"model": config.model} | without_nulls(PROTOCOLS[config.adapter].settings(config, schema))
    return settings | {
        key: settings[key] | extra if isinstance(extra, dict) and isinstance(settings.get(key), dict) else extra
        for key, extra in config.extra_body.items()
    }
