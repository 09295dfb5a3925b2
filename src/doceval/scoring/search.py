"""Look for a field's value in a quote."""

from typing import Any

from doceval.scoring.columns import Column
from doceval.scoring.matching import Matcher
from doceval.values.search import Searchable, is_spelled_out


def occurs(matcher: Matcher, column: Column, value: Any, text: str) -> bool | None:
    """Whether folded text states the value. None for values that no text spells out, such as booleans."""
    if type(value) is list:
        verdicts = {occurs(matcher, column, item, text) for item in value} - {None}
        return all(verdicts) if verdicts else None
    reading = matcher.read_item(column, value)
    if any(Searchable(text).find(value, reading, column.read)):
        return True
    return False if is_spelled_out(reading) else None
