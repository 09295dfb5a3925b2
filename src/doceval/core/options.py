"""The options that a schema may state, and where each has an effect."""

import difflib
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from doceval.core.rules import DATE_ORDERS, DECIMAL_MARKS, LIST_ORDERS, TEXT_OPTIONS, TEXT_TYPES, TYPES, Rule

# Each option's name, and the function that checks and reads its value.
Options = dict[str, Callable[[Any], Any]]


def _one_of(choices: tuple[str, ...]) -> Callable[[Any], Any]:
    return lambda value: _require(value in choices, f"one of {', '.join(map(repr, choices))}", value)


def _require(holds: bool, expected: str, value: Any) -> Any:
    if not holds:
        raise ValueError(f"must be {expected}, not {value!r}")
    return value


def _flag(value: Any) -> Any:
    return _require(type(value) is bool, "true or false", value)


def _text(value: Any) -> Any:
    return _require(isinstance(value, str), "text", value)


def _texts(value: Any) -> tuple[str, ...]:
    return tuple(_require(type(value) is list and all(type(item) is str for item in value), "a list of texts", value))


def _amount(value: Any) -> Decimal:
    return Decimal(str(_require(type(value) in (int, float, Decimal) and 0 <= value < 1e100, "a number from 0", value)))


def _groups(value: Any) -> tuple[tuple[Any, ...], ...]:
    is_valid = type(value) is list and all(type(group) is list and len(group) > 1 for group in value)
    return tuple(map(tuple, _require(is_valid, 'lists of equal spellings, as in [["UK", "Britain"]]', value)))


FIELD_OPTIONS: Options = {
    "type": _one_of(TYPES),
    "evidence": _flag,
    "description": _text,
    "aliases": _texts,
    "ignore": _flag,
    "tolerance": _amount,
    "relative_tolerance": _amount,
    "similarity": lambda value: float(_require(0 < _amount(value) <= 1, "above 0 and at most 1", value)),
    "equivalents": _groups,
    "ignore_punctuation": _flag,
    "case_sensitive": _flag,
    "any_of": _flag,
    "function": lambda value: value if callable(value) else _text(value),
    "key": _text,
    "order": _one_of(LIST_ORDERS),
    "currency": lambda value: _require(len(_text(value)) == 3, "a code such as USD", value).upper(),
    "fraction": _flag,
    "date_order": lambda value: _one_of(DATE_ORDERS)(_text(value).upper()),
    "decimal": _one_of(DECIMAL_MARKS),
}
SCHEMA_OPTIONS: Options = {
    "ignore_punctuation": _flag,
    "case_sensitive": _flag,
    "partial_labels": _flag,
    "missing_values": _texts,
    "date_order": FIELD_OPTIONS["date_order"],
    "decimal": FIELD_OPTIONS["decimal"],
}
# These say what a schema or field is, and are not taken for rules.
_DESCRIPTIVE = ("name", "title", "description", "type", "version", "$schema", "$comment")
_LEAF_ONLY = (
    "tolerance", "relative_tolerance", "similarity", "equivalents", "any_of", "currency", "fraction",
    "date_order", "decimal", *TEXT_OPTIONS,
)  # fmt: skip
_NUMBERS, _DATES = ("number", "money", "percent"), ("date", "datetime", "time")
# The types that each option does nothing for. The type `string` reads numbers and dates too.
_IDLE_TYPES = {
    **dict.fromkeys(("tolerance", "relative_tolerance", "decimal"), (*TEXT_TYPES, *_DATES)),
    "currency": (*TEXT_TYPES, *_DATES, "percent"),
    "date_order": (*TEXT_TYPES, *_NUMBERS),
    "similarity": (*_NUMBERS, *_DATES, "boolean"),
    "fraction": tuple(set(TYPES) - {"percent"}),
    "ignore_punctuation": ("boolean", "phone", "email", "url"),
    "case_sensitive": ("boolean", "phone"),
    "key": tuple(set(TYPES) - {"string"}),
}
_OVERRULED_BY_FUNCTION = ("tolerance", "relative_tolerance", "similarity", "any_of", "key", *TEXT_OPTIONS)


def stray_keys(given: dict[str, Any], known: Options) -> list[str]:
    return [key for key in given if key not in known and key not in _DESCRIPTIVE]


def read_options(given: dict[str, Any], known: Options, name: str) -> dict[str, Any]:
    # Other keys are the user's own notes, but a misplaced or misspelt rule must not pass in silence.
    for key in stray_keys(given, known):
        if key in FIELD_OPTIONS or key in SCHEMA_OPTIONS:
            place = "on a field" if key in FIELD_OPTIONS else "at the top level"
            raise ValueError(f"{name}: {key} has no effect here; it belongs {place}")
        if close := difflib.get_close_matches(key, known, 1, 0.8):
            raise ValueError(f"{name}: unknown option {key!r}; did you mean {close[0]!r}?")
    read = {}
    for option, value in given.items():
        try:
            if option in known:
                read[option] = known[option](value)
        except ValueError as error:
            raise ValueError(f"{name}: {option} {error}") from None
    return read


def check_effect(column: str, rule: Rule) -> None:
    """Refuse an option that can change no verdict."""
    for option in rule.options:
        if not getattr(rule, option):
            continue
        if rule.children and (option in _LEAF_ONLY or (option == "function" and not rule.is_list)):
            raise ValueError(f"{column}: {option} belongs on the fields inside it")
        if not rule.children and rule.type in _IDLE_TYPES.get(option, ()):
            raise ValueError(f"{column}: {option} has no effect on the type {rule.type}")
        if rule.function and option in _OVERRULED_BY_FUNCTION:
            raise ValueError(f"{column}: {option} has no effect beside function, which decides alone")
    if rule.key and rule.order == "ordered":
        raise ValueError(f"{column}: key has no effect where the order is 'ordered', which pairs rows by position")
