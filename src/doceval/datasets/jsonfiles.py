"""Read the rows of a JSON file, one at a time and each with its line."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from doceval.core.errors import InputError
from doceval.core.files import lines_of, parse_json
from doceval.core.jsontext import decode_at
from doceval.core.units import Object

_SPACE = re.compile(r"\s*")
# Within one JSON value, no object ends just before another starts.
_NEXT_LINE = re.compile(r"\}[ \t]*[\r\n]\s*\{")


def is_json_lines(text: str) -> bool:
    return not text.lstrip().startswith("[") and bool(_NEXT_LINE.search(text))


def json_lines(text: str, path: Path) -> Iterator[tuple[int, Object]]:
    for number, line in enumerate(lines_of(text), 1):
        if content := line.strip():
            if content[0] == "[":
                raise InputError(f"{path}, line {number}: expected one JSON object per line, not a list")
            row = parse_json(content, path, number)
            if type(row) is not dict:
                raise InputError(f"{path}, line {number}: expected a JSON object")
            yield number, row


def members(text: str, path: Path) -> Iterator[tuple[int, str | None, Any]]:
    """The line, key and value of each member of an array or an object. The limits on a record hold for each."""
    try:
        yield from _members(text)
    except ValueError as error:
        parse_json(text, path, 1)  # It words a fault, and finds its line.
        raise InputError(f"{path}, line 1: {error}") from None


def _members(text: str) -> Iterator[tuple[int, str | None, Any]]:
    def skip(at: int) -> int:
        return _SPACE.match(text, at).end()  # type: ignore[union-attr]

    def past(mark: str, at: int) -> int:
        if not text.startswith(mark, at := skip(at)):
            raise ValueError("expected a JSON array or object")
        return skip(at + 1)

    opener, closer = "[]" if text.startswith("[", skip(0)) else "{}"
    at, line, counted, key = past(opener, 0), 1, 0, None
    while not text.startswith(closer, skip(at)):
        at = past(",", at) if counted else at
        line, counted = line + text.count("\n", counted, at), at
        if opener == "{":
            key, at = decode_at(text, at)
            key, at = str(key), past(":", at)
        value, at = decode_at(text, at, allow_nan=True)
        yield line, key, value
    if past(closer, at) < len(text):
        raise ValueError("there is more after the JSON")
