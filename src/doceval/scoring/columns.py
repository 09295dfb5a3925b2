"""Find the rule for each field, and line up an output's keys with a label's."""

from __future__ import annotations

import string
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from doceval.core.jsontext import plain
from doceval.core.rules import Rule, Schema, fold_name
from doceval.core.units import Object
from doceval.core.verdict import FieldPath
from doceval.values.readings import SCALARS, make_reader
from doceval.values.text import fold

_LEAVES = SCALARS | {list}
_NO_RULE = Rule()
_MOST_REMEMBERED = 100_000


class Column:
    """A field, or all the cells of one table column, with its rule."""

    __slots__ = (
        "_rows", "declared", "equivalents", "filled", "ignored", "is_lenient", "is_simple", "name", "path",
        "read", "rule", "schema", "trusts_identity",
    )  # fmt: skip

    def __init__(self, prefix: str, key: str, rule: Rule | None, ignored: bool, schema: Schema) -> None:
        self.name, self.path = prefix + key, tuple(key.split("."))
        self.ignored, self.schema = ignored, schema
        self.declared = rule is not None
        self.rule = rule = rule or _NO_RULE
        # A table's cell is read to pair its row, and again for its verdict. Elsewhere, remembering costs more.
        self.read = make_reader(rule, schema, remembers=bool(prefix))
        # A text that starts with one of these, or a number of one of these types, is surely not empty.
        self.filled = frozenset() if rule.equivalents else _filled(schema.missing_values)
        # Under these rules equality is not transitive, so rows can't be paired by hashing.
        self.is_lenient = bool(
            rule.tolerance or rule.relative_tolerance or rule.similarity or rule.any_of or rule.function
        )
        # Whether two identical scalars are right, and count as one field and no more.
        self.trusts_identity = not (ignored or rule.function or rule.any_of or rule.is_list)
        self.is_simple = not (self.is_lenient or rule.is_list or rule.equivalents or rule.type == "url")
        self.equivalents: dict[Any, Any] | None = None
        self._rows: Columns | None = None

    @property
    def rows(self) -> Columns:
        """The columns of the table in this field."""
        if self._rows is None:
            self._rows = Columns(self.schema, self.rule, f"{self.name}[].")
        return self._rows


@lru_cache
def _filled(missing_values: tuple[str, ...]) -> frozenset[str | type]:
    words = list(map(fold, missing_values))
    starts = set(string.ascii_letters + string.digits) - {one for word in words for one in (word[:1], word[:1].upper())}
    return frozenset([*starts, *(() if any(char.isdigit() for word in words for char in word) else (int, float))])


class Columns(dict[str, Column]):
    """The columns of a document or of a table's rows, by dotted key. Each is made when first asked for."""

    def __init__(self, schema: Schema, rule: Rule, prefix: str = "") -> None:
        self.schema, self.rule, self.prefix = schema, rule, prefix

    def __missing__(self, key: str) -> Column:
        if len(self) > _MOST_REMEMBERED:
            self.clear()
        rule: Rule | None = self.rule
        ignored = False
        for part in fold_name(str(key)).split("."):
            rule = rule and rule.child(part)
            ignored = ignored or bool(rule and rule.ignore)
        column = self[key] = Column(self.prefix, str(key), rule, ignored, self.schema)
        return column

    def at(self, path: FieldPath) -> Column:
        """The column of a verdict's field."""
        row = next((at for at, part in enumerate(path) if type(part) is int), len(path))
        column = self[".".join(map(str, path[:row]))]
        return column.rows.at(path[row + 1 :]) if row < len(path) else column

    def declares(self, key: str) -> bool:
        """Whether a value under `key` is a hallucination when the label lacks that key."""
        head = key = str(key)
        while not self[head].declared and "." in head:
            head = head.rpartition(".")[0]
        return self[head].declared and (head == key or not self[head].rule.children)


def flatten(record: Any) -> Object:
    """Join nested keys with dots. Lists stay whole."""
    if type(record) is dict and _LEAVES.issuperset(map(type, record.values())):
        return record
    flat: Object = {}
    for key, value in _leaves(record, ""):
        # {"a.b": 1, "a": {"b": 2}} gives two values for one field, and neither may hide the other.
        flat[key] = [flat[key], value] if key in flat and flat[key] != value else value
    return flat


def _leaves(record: Object, prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if type(value) not in _LEAVES and type(value) is not dict:
            value = plain(value)
        if type(value) is dict and value:
            yield from _leaves(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def is_table(value: Any) -> bool:
    """Whether this is a list that holds an object, at any depth."""
    return type(value) is list and any(type(item) is dict or is_table(item) for item in value)


def as_row(item: Any) -> Object:
    return flatten(item) if type(item) is dict else {"*": item}


def align(keys: Iterable[str], output: Object, columns: Columns) -> tuple[Object, list[str]]:
    """Return the output's value for each of the label's keys, and the output's other keys."""
    aligned = {key: output.get(key) for key in keys}
    spare = [key for key in output if key not in aligned]
    if not spare:
        return aligned, spare
    absent = [key for key in aligned if key not in output]
    by_name = {fold_name(str(key)): key for key in reversed(spare)}
    inner: dict[str, list[str]] = {}
    for name, key in by_name.items():
        for outer in _parents(name):
            inner.setdefault(outer, []).append(key)
    # A field's other names are not extra keys, even when the output gives two of them.
    used = {by_name[name] for key in aligned for name in map(fold_name, columns[key].rule.aliases) if name in by_name}
    for key in absent:
        name = fold_name(str(key))
        rule, parent = columns[key].rule, name[: name.rfind(".") + 1]
        names = (name, *(parent + fold_name(alias) for alias in ((rule.name, *rule.aliases) if rule.aliases else ())))
        if found := [by_name[other] for other in names if other in by_name][:1]:
            aligned[key] = output[found[0]]
        # An object where the label has a value, or the reverse, is wrong rather than absent.
        elif found := inner.get(name) or [by_name[outer] for outer in _parents(name) if outer in by_name]:
            aligned[key] = {other: output[other] for other in found if output[other] is not None} or None
        used.update(found)
    return aligned, [key for key in spare if key not in used]


def _parents(name: str) -> list[str]:
    parts = name.split(".")
    return [".".join(parts[:length]) for length in range(1, len(parts))]


def cells_of(record: Object, columns: Columns) -> Iterator[tuple[Column, Any]]:
    """Every scored leaf of a flat record, through its tables."""
    for key, value in record.items():
        column = columns[key]
        if column.ignored:
            continue
        if is_table(value):
            for item in value:
                yield from cells_of(as_row(item), column.rows)
        else:
            yield column, value


def by_column(records: Iterable[Object], columns: Columns) -> Iterator[tuple[Column, list[Any]]]:
    """The values of many records, a column at a time, through their tables and lists."""
    cells: dict[str, list[Any]] = defaultdict(list)
    for record in records:
        for key, value in flatten(record).items():
            cells[key].append(value)
    for key, values in cells.items():
        if not (column := columns[key]).ignored:
            lists = [value for value in values if type(value) is list]
            yield column, values + [item for items in lists for item in items]
            if tables := list(filter(is_table, lists)):
                yield from by_column((as_row(item) for table in tables for item in table), column.rows)
