"""Read a value as the table or the list that it means."""

from contextlib import suppress
from itertools import starmap
from typing import Any

from doceval.core.errors import LimitError
from doceval.core.jsontext import decode, plain
from doceval.core.units import Object
from doceval.scoring.columns import Column, Columns, as_row, cells_of, flatten, is_table
from doceval.scoring.matching import Matcher
from doceval.values.readings import SCALARS

# The rows of a table that are not blank, by their position in it.
Rows = dict[int, Object]

_JSON_TYPES = SCALARS | {dict, list}


def rows_in(matcher: Matcher, column: Column, value: Any) -> Rows | None:
    """None if the value is no table. A blank row says nothing, so it is no row."""
    if type(value) is not list or column.rule.function or not is_table(items := _plain_items(value)):
        return None
    return rows_of(matcher, column.rows, items)


def _plain_items(items: list[Any]) -> list[Any]:
    """A list from Python code may hold models or dataclasses as its rows."""
    return items if _JSON_TYPES.issuperset(map(type, items)) else list(map(plain, items))


def rows_of(matcher: Matcher, columns: Columns, items: list[Any]) -> Rows:
    return {at: row for at, row in enumerate(map(as_row, items)) if not _is_blank(matcher, columns, row)}


def _is_blank(matcher: Matcher, columns: Columns, row: Object) -> bool:
    # Nearly every row shows at its first cell that it is not.
    for key, value in row.items():
        if type(value) is not list and not columns[key].ignored and not matcher.is_empty(columns[key], value):
            return False
    return all(starmap(matcher.is_empty, cells_of(row, columns)))


def decoded(value: Any) -> Any:
    """A list or an object that was sent as JSON text."""
    if type(value) is str and value.lstrip()[:1] in ("[", "{"):
        with suppress(ValueError, LimitError):
            return decode(value)
    return value


def as_items(column: Column, value: Any, was_gathered: bool) -> list[Any]:
    """An output's rows. `was_gathered` if `align` found a lone object under the table's key, as dotted keys."""
    if was_gathered and type(value) is dict:
        depth = len(column.path)
        return [{str(key).split(".", depth)[-1]: item for key, item in value.items()}]
    value = decoded(value)
    return _plain_items(value) if type(value) is list else [value]


def with_lone_rows_opened(label: Object, output: Object) -> Object:
    """Where the label has an object, an output's list of one object, or its JSON text, means that object."""
    objects = {str(key)[:at] for key in label if key not in output for at, char in enumerate(str(key)) if char == "."}
    for key in objects.intersection(output).difference(label):
        value = decoded(output[key])
        if type(row := value[0] if type(value) is list and len(value) == 1 else value) is dict:
            output = {other: output[other] for other in output if other != key} | flatten({key: row})
    return output
