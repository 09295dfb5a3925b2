"""The number formats that change what a cell says: per cent, and codes such as 00000 or 000-00-0000."""

import re
from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache

Format = Callable[[float], float | str]

_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|.')
_UP_TO = re.compile(r"\[<=(\d+)\]")
_DIGITS = ("0", "#", "?")


@lru_cache
def number_format(code: str) -> Format | None:
    """None for a format that only rounds or decorates a number, which then keeps its whole value."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    first = _section(sections[0])
    # Excel's formats for postal codes and phone numbers have a short form and a long one.
    if first and len(sections) > 1 and (limit := _UP_TO.match(code)) and (second := _section(sections[1])):
        return lambda number: (first if number <= int(limit[1]) else second)(number)
    return first


def _section(tokens: list[str]) -> Format | None:
    # Colours, conditions and padding show no character.
    tokens = [token for token in tokens if token[0] not in "[_*"]
    if "%" in map(_literal, tokens):
        scale = 2 * ("%" in tokens)
        return lambda number: f"{Decimal(str(number)).scaleb(scale):f}%"
    places = [at for at, token in enumerate(tokens) if token in _DIGITS]
    if not places or {",", "/", "E", "e"} & set(tokens) or tokens.count(".") == 1:
        return None
    has_prefix = any(map(str.isalpha, "".join(tokens[: places[0]])))
    is_code = tokens.count("0") > 1 or places[-1] - places[0] >= len(places) or has_prefix
    return (lambda number: _fill(tokens, places[0], number)) if is_code else None


def _fill(tokens: list[str], first_place: int, number: float) -> float | str:
    if type(number) is not int or number < 0:
        return number
    digits, shown = str(number), ""
    for at, token in reversed(list(enumerate(tokens))):
        if token in _DIGITS:
            cut = 0 if at == first_place else -1
            shown, digits = (digits[cut:] or "0" * (token == "0")) + shown, digits[:cut]
        else:
            shown = _literal(token) + shown
    return shown.strip()


def _literal(token: str) -> str:
    return token[1:-1] if token[0] == '"' else token[-1]
