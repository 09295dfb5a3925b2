"""Read adapter configs and prompt templates."""

import difflib
import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import msgspec

from doceval.errors import InputError
from doceval.jsontext import encode, scrub
from doceval.load.text import is_stray, read_json, read_text
from doceval.model import ModelConfig, Record

_DEFAULTS: dict[str, Record] = {
    "command": {"model": "command-model", "timeout_s": 300},
    "openai": {"temperature": 0},
    "anthropic": {"base_url": "https://api.anthropic.com", "max_tokens": 8192},
}


def load_configs(path: Path, adapter: str) -> list[ModelConfig]:
    """One config for each model. An entry of `models` is a name, or an object that overrides the top level."""
    shared = read_json(path)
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
        raise InputError(f"{path}: {error}") from None
    return configs


def _read_config(adapter: str, given: Record) -> ModelConfig:
    for key in given.keys() - set(ModelConfig.__struct_fields__):
        if key == "api_key":
            raise ValueError("keep the key out of this file: name its environment variable in 'api_key_env'")
        if close := difflib.get_close_matches(key, ModelConfig.__struct_fields__, 1, 0.8):
            raise ValueError(f"unknown key {key!r}; did you mean {close[0]!r}?")
    # The usual key goes only to the vendor's own address.
    usual_key: dict[str, Any] = (
        {"api_key_env": "ANTHROPIC_API_KEY"} if adapter == "anthropic" and "base_url" not in given else {}
    )
    config = msgspec.json.decode(
        encode(_DEFAULTS[adapter] | usual_key | given | {"adapter": adapter}), type=ModelConfig
    )
    for required in ("command",) if adapter == "command" else ("base_url", "model"):
        if not getattr(config, required):
            raise ValueError(f"{required!r} is missing or empty")
    if config.timeout_s <= 0 or (config.concurrency is not None and config.concurrency < 1):
        raise ValueError("'timeout_s' and 'concurrency' must be above 0")
    if adapter != "command":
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
    config.name = config.name or config.model
    return config


def load_prompts(source: Path, *, need_text: bool) -> dict[str, tuple[Path, str]]:
    """Each template's file and text, by prompt id. `source` is a folder of them, or one."""
    if not source.exists():
        raise InputError(f"{source}: no such folder of prompts")
    files = sorted(source.iterdir()) if source.is_dir() else [source]
    prompts = {}
    for file in files:
        if file == source or (file.suffix.lower() == ".txt" and file.is_file() and not is_stray(file.name)):
            # Line ends are the editor's choice, and must not make saved answers look stale.
            template = read_text(file).replace("\r\n", "\n").replace("\r", "\n")
            if need_text and "{{text}}" not in template:
                raise InputError(f"{file}: the prompt has no {{{{text}}}} to put the document in")
            prompts[scrub(file.stem)] = file, template
    if not prompts:
        raise InputError(f"{source}: no .txt prompts found")
    return prompts
