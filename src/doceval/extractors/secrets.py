"""Keep keys out of everything that is saved or shown."""

import json
import os
import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote, urlsplit

import msgspec

from doceval.core.jsontext import scrub
from doceval.core.units import ModelConfig, Object

MASK = "[redacted]"
SECRET_NAME = re.compile(r"key|token|secret|passw|credential|authorization|(?:^|[-_])auth$|cookie", re.IGNORECASE)
_KEY_SHAPES = re.compile(r"\b(?:sk|pk|gsk|xai|hf)[-_][\w*-]{12,}|\bAIza[\w-]{20,}|(?<=Bearer )[\w.~+/=-]{12,}")
_KEY_LIKE = re.compile(r"(?=.{8})(?=.*[a-zA-Z])(?=.*[\d-])")
_NAMED_VALUE = re.compile(rf"((?:{SECRET_NAME.pattern})[\w-]*['\"]?(?:=|: ?))[^&]+", re.IGNORECASE)
_LONGEST_ERROR = 500


class Redactor:
    """Knows the keys it is given, and those in environment variables whose names say that they hold one."""

    def __init__(self, keys: Iterable[str] = ()) -> None:
        found = [value.strip() for name, value in os.environ.items() if SECRET_NAME.search(name)]
        secrets = {key for key in keys if len(key) >= 4} | {value for value in found if len(value) >= 8}
        spellings = {
            spelled
            for key in secrets
            for spelled in (key, quote(key, safe=""), json.dumps(key)[1:-1], key.replace("/", "\\/"))
        }
        self._all = sorted(spellings, key=len, reverse=True)
        # A local server's key, or a PRIMARY_KEY, may be a plain word or number, which an answer can hold by right.
        self._unmistakable = [key for key in self._all if len(key) >= 20 or _KEY_LIKE.match(key)]

    def answer(self, text: str) -> str:
        for key in self._unmistakable:
            if key in text:
                text = text.replace(key, MASK)
        return text

    def setting(self, text: str) -> str:
        for key in self._all:
            text = text.replace(key, MASK)
        return scrub(_KEY_SHAPES.sub(MASK, text))

    def error(self, text: str) -> str:
        text = self.setting(text).strip()
        return text if len(text) <= _LONGEST_ERROR else f"{text[:_LONGEST_ERROR]}…"


def recordable(config: ModelConfig) -> Object:
    """The settings that a config gives, for a run's record, less all that may be a key."""
    redactor, defaults, url = Redactor(), ModelConfig(), urlsplit(config.base_url)

    def masked(value: Any, name: str) -> Any:
        if isinstance(value, dict):
            return {key: masked(item, key) for key, item in value.items()}
        if isinstance(value, list):
            # In a command, the flag that names a key comes before it.
            return [
                masked(item, before if str(before).startswith("-") else "")
                for before, item in zip([name, *value], value, strict=False)
            ]
        if not isinstance(value, str):
            return value
        return MASK if SECRET_NAME.search(name) else _NAMED_VALUE.sub(rf"\1{MASK}", redactor.setting(value))

    given = {name: value for name, value in msgspec.structs.asdict(config).items() if value != getattr(defaults, name)}
    given = masked(msgspec.to_builtins(given), "")
    safe = {
        "base_url": redactor.setting(f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}"),
        "extra_headers": dict.fromkeys(config.extra_headers, MASK),
    }
    return {name: safe.get(name, value) for name, value in given.items() if name != "api_key_env"}
