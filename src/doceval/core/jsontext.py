"""Strict JSON for labels and replies, and the way from Python objects to plain JSON values."""

import bisect
import dataclasses
import datetime
import enum
import json
import math
import re
from array import array
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any

import msgspec

from doceval.core.errors import MAX_DEPTH, MAX_TABLE_ROWS, LimitError

_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_TOO_DEEP = f"nested more than {MAX_DEPTH} levels deep"


class DuplicateKeyError(ValueError):
    def __init__(self, key: str) -> None:
        super().__init__(f"the key {key!r} has two different values")
        self._key = key

    def position_in(self, text: str) -> int:
        """The decoder doesn't say where, but the shortest start of the text that has the fault ends at its object."""

        def has_fault(length: int) -> bool:
            try:
                decode(text[:length])
            except ValueError as error:
                return isinstance(error, DuplicateKeyError)
            return False

        end = bisect.bisect_left(range(len(text)), True, key=has_fault)
        return found if (found := text.rfind(f'"{self._key}"', 0, end)) >= 0 else end


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) != len(pairs):
        for key, value in pairs:
            if repr(found[key]) != repr(value):
                raise DuplicateKeyError(key)
    return found


def _number(text: str) -> float | Decimal:
    # A float holds 15 digits; past that, two different numbers could become one.
    if len(text) <= 16 and "e" not in text and "E" not in text:
        return float(text)
    try:
        return Decimal(text)
    except ArithmeticError:
        raise ValueError("a number is out of range") from None


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not JSON")


# Python programs write NaN into files, where it means empty. In a model's reply it is a fault.
_CONSTANTS = {"NaN": None, "Infinity": "Infinity", "-Infinity": "-Infinity"}
_FILES = json.JSONDecoder(object_pairs_hook=_object, parse_float=_number, parse_constant=_CONSTANTS.get)
_REPLIES = json.JSONDecoder(object_pairs_hook=_object, parse_float=_number, parse_constant=_refuse_constant)

encode = msgspec.json.Encoder(decimal_format="number").encode


def own_decoder(kind: Any) -> Callable[[bytes | str | msgspec.Raw], Any]:
    """For what `encode` wrote, which needs none of the checks below."""
    return msgspec.json.Decoder(kind, float_hook=_number).decode


decode_own = own_decoder(Any)


CUT_OFF = "the JSON is cut off"


def is_cut_off(error: ValueError) -> bool:
    if not isinstance(error, json.JSONDecodeError):
        return False
    return error.msg.startswith("Unterminated") or error.pos >= len(error.doc.rstrip())


def decode_at(text: str, start: int, *, allow_nan: bool = False) -> tuple[Any, int]:
    """Return the JSON value that starts at `start`, and where it ends. Raises ValueError."""
    try:
        value, end = (_FILES if allow_nan else _REPLIES).raw_decode(text, start)
    except RecursionError:
        raise LimitError(_TOO_DEEP) from None
    # Most values are too small to break a limit and hold no surrogate, so they need no walk.
    opened = text.count("{", start, end) + text.count("[", start, end)
    if opened > MAX_DEPTH or end - start > MAX_TABLE_ROWS or _SURROGATE_ESCAPE.search(text, start, end):
        value = plain(value)
    return value, end


def decode(text: str) -> Any:
    """Return the one JSON value that `text` holds. Raises ValueError."""
    value, end = decode_at(text, len(text) - len(text.lstrip()), allow_nan=True)
    if rest := text[end:].lstrip():
        raise json.JSONDecodeError("Extra data", text, len(text) - len(rest))
    return value


def scrub(text: str) -> str:
    """Spell out lone surrogates, which no file, database or terminal takes."""
    return text if text.isascii() else text.encode("utf-8", "backslashreplace").decode()


def plain(value: Any, depth: int = 0) -> Any:
    """Turn what an extractor returns into JSON values. Decimals stay exact."""
    kind = type(value)
    if kind is str:
        return scrub(value)
    if kind is int or kind is bool or value is None:
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else plain(Decimal(value))
    if isinstance(value, Decimal):
        return value if value.is_finite() else None if value.is_nan() else str(value)
    if depth >= MAX_DEPTH:
        raise LimitError(_TOO_DEEP)
    if kind is dict or isinstance(value, Mapping):
        return {
            key if type(key) is str and key.isascii() else str(plain(key, depth + 1)): item
            if type(item) is str and item.isascii()
            else plain(item, depth + 1)
            for key, item in value.items()
        }
    if isinstance(value, list | tuple | set | frozenset):
        if len(value) > MAX_TABLE_ROWS:
            raise LimitError(f"a list has {len(value):,} rows; the limit is {MAX_TABLE_ROWS:,}")
        items = sorted(value, key=repr) if isinstance(value, set | frozenset) else value
        return [plain(item, depth + 1) for item in items]
    return plain(_unwrap(value), depth + 1)


def from_float32(value: Any) -> Any:
    """The shortest decimal that gives this 32-bit float, or those of a list: 0.1, and not 0.10000000149."""
    if type(value) is list:
        return list(map(from_float32, value))
    if type(value) is not float:
        return value
    shortened = (float(f"{value:.{digits}g}") for digits in range(6, 10))
    return next((short for short in shortened if array("f", [short])[0] == value), value)


def _unwrap(value: Any) -> Any:
    if isinstance(value, enum.Enum):
        return value.value
    # pandas' and numpy's own types, known by name so that neither is imported.
    if type(value).__name__ in ("NAType", "NaTType", "datetime64"):
        return None if str(value) in ("<NA>", "NaT") else str(value)
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if hasattr(value, "model_dump"):
        return value.model_dump()
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(value, "tolist"):
        return from_float32(value.tolist()) if str(getattr(value, "dtype", "")).endswith("float32") else value.tolist()
    return f"{value.__module__}:{value.__qualname__}" if hasattr(value, "__qualname__") else str(value)
