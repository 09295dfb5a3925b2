"""Keep keys out of everything that is saved or shown."""

import json
import os
import re
from collections.abc import Iterable
from urllib.parse import quote

from doceval.jsontext import scrub

MASK = "[redacted]"
SECRET_NAME = re.compile(r"key|token|secret|passw|credential|authorization|(?:^|[-_])auth$|cookie", re.IGNORECASE)
_KEY_SHAPES = re.compile(r"\b(?:sk|pk|gsk|xai|hf)[-_][\w*-]{12,}|\bAIza[\w-]{20,}|(?<=Bearer )[\w.~+/=-]{12,}")
_KEY_LIKE = re.compile(r"(?=.{8})(?=.*[a-zA-Z])(?=.*[\d-])")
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

    def error(self, text: str) -> str:
        for key in self._all:
            text = text.replace(key, MASK)
        text = scrub(_KEY_SHAPES.sub(MASK, text).strip())
        return text if len(text) <= _LONGEST_ERROR else f"{text[:_LONGEST_ERROR]}…"
