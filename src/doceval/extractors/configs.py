"""Read adapter configs."""

import difflib
import os
from typing import Any
from urllib.parse import urlsplit

import msgspec

from doceval.core.config import ModelConfig
from doceval.core.errors import InputError
from doceval.core.files import read_json
from doceval.core.jsontext import encode, plain
from doceval.core.units import Object
from doceval.extractors.services import SERVICES

# The adapter name of a function of the user's own.
CUSTOM = "custom"
_DEFAULTS: dict[str, Object] = {
    CUSTOM: {},
    "command": {"model": "command-model", "timeout_s": 300},
    "openai": {"temperature": 0, "timeout_s": 600},
    "anthropic": {"base_url": "https://api.anthropic.com", "max_tokens": 8192, "timeout_s": 600},
}
_KEYS = [key for key in ModelConfig.__struct_fields__ if key != "defaulted"]
_API_KEYS = (
    "service", "temperature", "max_tokens", "top_p", "seed", "reasoning_effort", "service_tier", "structured_output",
    "document", "logprobs",
)  # fmt: skip
_NOT_SENT = {"anthropic": ("seed", "logprobs"), "command": _API_KEYS, CUSTOM: _API_KEYS}
_OTHER_NAMES = {
    "max_completion_tokens": "max_tokens",
    "max_output_tokens": "max_tokens",
    "response_format": "structured_output",
    "system_prompt": "system",
    "headers": "extra_headers",
    "api_base": "base_url",
    "url": "base_url",
}


def load_configs(source: Any, where: str, adapter: str) -> list[ModelConfig]:
    """One config for each model. An entry of `models` is a name, or an object that overrides the top level."""
    shared = read_json(source) if isinstance(source, str | os.PathLike) else plain(source)
    try:
        if not isinstance(shared, dict):
            raise ValueError("expected a JSON object")
        entries = shared.pop("model") if isinstance(shared.get("model"), list) else shared.pop("models", [{}])
        if not isinstance(entries, list) or not entries:
            raise ValueError("'models' must be a list with at least one model")
        configs = [_read_config(adapter, shared | (e if isinstance(e, dict) else {"model": e})) for e in entries]
        names = [config.name for config in configs]
        if repeated := next((name for name in names if names.count(name) > 1), None):
            raise ValueError(f"the model {repeated!r} is listed twice; give each entry its own 'name'")
    except (ValueError, msgspec.ValidationError) as error:
        raise InputError(f"{where}: {error}") from None
    return configs


def _read_config(adapter: str, given: Object) -> ModelConfig:
    _check_keys(adapter, given)
    # The usual key goes only to the vendor's own address.
    usual_key: dict[str, Any] = (
        {"api_key_env": "ANTHROPIC_API_KEY"} if adapter == "anthropic" and "base_url" not in given else {}
    )
    config = msgspec.json.decode(
        encode(_DEFAULTS[adapter] | usual_key | given | {"adapter": adapter}), type=ModelConfig
    )
    for required in {"command": ["command"], CUSTOM: ["model"]}.get(adapter, ["base_url", "model"]):
        if not getattr(config, required):
            raise ValueError(f"{required!r} is missing or empty")
    if config.timeout_s <= 0 or (config.concurrency is not None and config.concurrency < 1):
        raise ValueError("'timeout_s' and 'concurrency' must be above 0")
    if adapter not in ("command", CUSTOM):
        url = urlsplit(config.base_url)
        if url.scheme not in ("http", "https") or not url.hostname or url.port == 0:
            raise ValueError("'base_url' must be a URL that starts with http:// or https://")
        if config.api_key_env and not os.environ.get(config.api_key_env, "").strip():
            name = (
                config.api_key_env
                if config.api_key_env.isidentifier() and len(config.api_key_env) < 40
                else "that it names"
            )
            raise ValueError(f"'api_key_env': the environment variable {name} is not set")
        if config.service is not None and config.service not in SERVICES:
            raise ValueError(f"'service' must be one of {', '.join(SERVICES)}")
        _check_extra_body(config)
    config.name = config.name or config.model
    config.defaulted = [key for key in _DEFAULTS[adapter] if key not in given]
    return config


def _check_keys(adapter: str, given: Object) -> None:
    for key, value in given.items():
        if key == "api_key":
            raise ValueError("keep the key out of this file: name its environment variable in 'api_key_env'")
        if key not in _KEYS:
            close = _OTHER_NAMES.get(key) or next(iter(difflib.get_close_matches(key, _KEYS, 1, 0.82)), None)
            elsewhere = "in 'command'" if adapter == "command" else "in 'extra_body'"
            hint = f"did you mean {close!r}? " if close else ""
            raise ValueError(f"unknown key {key!r}; {hint}the model's own options go {elsewhere}")
        if key in _NOT_SENT.get(adapter, ()) and value is not None and value is not False:
            hint = ", or move it to 'extra_body'" if adapter == CUSTOM else ""
            raise ValueError(f"the {adapter} adapter can't send {key!r}; remove it{hint}")


def _check_extra_body(config: ModelConfig) -> None:
    extra = config.extra_body
    if "messages" in extra:
        raise ValueError("'messages' in 'extra_body' would replace the document; use 'system' or a prompt file")
    if extra.get("stream"):
        raise ValueError("'stream' in 'extra_body' can't be used, as replies are read whole")
    output = extra.get("output_config", {})
    if config.structured_output and ("response_format" in extra or not isinstance(output, dict) or "format" in output):
        raise ValueError("the output format in 'extra_body' would replace the schema of 'structured_output'; keep one")
