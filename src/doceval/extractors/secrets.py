"""Keep keys out of everything that is saved or shown."""

import json
import os
import re
from collections.abc import Iterable, Sequence
from typing import Any
from urllib.parse import quote, urlsplit

import msgspec

from doceval.core.config import ModelConfig
from doceval.core.jsontext import scrub
from doceval.core.patterns import regex
from doceval.core.units import Object, Task

MASK = "[redacted]"
SECRET_NAME = regex(r"key|token|secret|passw|credential|authorization|(?:^|[-_])auth$|cookie", re.IGNORECASE)
_KEY_SHAPES = regex(r"\b(?:sk|pk|gsk|xai|hf)[-_][\w*-]{12,}|\bAIza[\w-]{20,}|(?<=Bearer )[\w.~+/=-]{12,}")
_KEY_LIKE = regex(r".{20}|(?=.{8})(?=.*[a-zA-Z])(?=.*[\d-])")
_CREDENTIAL = regex(
    r"(?:^|_)(?:authorization|auth|cookie|secret|credentials?|\w*passw(?:or)?d|api_?token"
    r"|(?:api|access|secret|private|auth|subscription|functions|license|master|account|openai|anthropic)_?key"
    r"|(?:access|auth|bearer|refresh|session|security|private|secret|service|bot|hf|hub|gh|github|gitlab|slack)_?token)"
    r"(?:_?\d+)?$|^(?:x_)?token$"
)
_NAMED_VALUE = regex(rf"((?:{SECRET_NAME.pattern})[\w-]*['\"]?(?:=|: ?))[^&]+", re.IGNORECASE)
_LONGEST_ERROR = 500


def is_credential(name: str) -> bool:
    """Whether a header's or a variable's name says that it proves who calls. A sort key or a stop token does not."""
    return bool(_CREDENTIAL.search(re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", name).lower()))


def credentials_in_environment() -> set[str]:
    suspects = {name: value.strip() for name, value in os.environ.items() if SECRET_NAME.search(name)}
    return {
        value
        for name, value in suspects.items()
        if (_KEY_LIKE.match(value) and is_credential(name))
        or (len(value) >= 20 and _KEY_SHAPES.fullmatch(value) and not value.startswith("pk"))
    }


def _spellings(keys: Iterable[str]) -> list[str]:
    found = {one for key in keys for one in (key, quote(key, safe=""), json.dumps(key)[1:-1], key.replace("/", "\\/"))}
    return sorted(found, key=len, reverse=True)


class Redactor:
    """Errors and settings lose all that may be a key. Answers are scored, so they lose only real credentials."""

    def __init__(self, credentials: Sequence[str] = (), suspects: Sequence[str] = ()) -> None:
        found = [value.strip() for name, value in os.environ.items() if SECRET_NAME.search(name)]
        given = [key for key in (*credentials, *suspects) if len(key) >= 4]
        self._all = _spellings([*given, *(value for value in found if len(value) >= 8)])
        # A local server's key may be a plain word or number, which an answer can hold by right.
        self._credentials = _spellings([*filter(_KEY_LIKE.match, credentials), *credentials_in_environment()])

    def answer(self, text: str, task: Task) -> str:
        """What the document itself says is data, even if a password is the same."""
        for key in self._credentials:
            if key in text and key not in task.prompt and key.encode(errors="replace") not in (task.data or b""):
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
    key = os.environ.get(config.api_key_env or "", "").strip()
    redactor, defaults, url = Redactor([key]), ModelConfig(), urlsplit(config.base_url)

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
    return {name: safe.get(name, value) for name, value in given.items() if name not in ("api_key_env", "defaulted")}
