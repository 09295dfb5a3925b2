"""Apply decisions to a label. One that no longer fits the label or its document lapses."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from decimal import Decimal
from typing import Any

from msgspec.structs import replace

from doceval.core.errors import InputError
from doceval.core.files import sha256
from doceval.core.jsontext import encode
from doceval.core.rules import fold_name
from doceval.core.units import Case, Object
from doceval.core.verdict import FieldPath, path_text
from doceval.datasets.decisions import REVIEW_ACTIONS, Action, Decision, Row, fits_document, new_decision

_Path = Sequence[str | Row]


class _LapseError(Exception):
    pass


class CorrectedLabel:
    """One document's label, with the decisions about it applied in order."""

    def __init__(self, case: Case, document_hash: str, decisions: Iterable[tuple[int, Decision]]) -> None:
        self._case, self._hash = case, document_hash
        self.label: Object = deepcopy(case.label)
        # By the identity of each row and table, and so they must all stay alive.
        self._names: dict[int, tuple[str, Any]] = {}
        self._aliases: dict[str, str] = {}
        self._name_rows(self.label)
        self.applied: list[Decision] = []
        # Each with its line and the reason.
        self.lapsed: list[tuple[int, Decision, str]] = []
        for line, decision in (one for one in decisions if one[1].action not in REVIEW_ACTIONS):
            try:
                if not fits_document(decision, document_hash):
                    raise _LapseError("the document has changed")
                self._apply(decision)
                self.applied.append(decision)
            except _LapseError as lapse:
                self.lapsed.append((line, decision, str(lapse)))

    @property
    def case(self) -> Case:
        accepted = [(path, one.value) for path, one in self.standing() if one.action == "accept"]
        return replace(self._case, label=self.label, accepted=accepted)

    def standing(self) -> Iterator[tuple[FieldPath, Decision]]:
        """The decisions about cells that no later one replaced, each with its cell's path as it is now."""
        cells: dict[FieldPath, list[Decision]] = {}
        for decision in (one for one in self.applied if one.action in ("confirm", "set", "accept")):
            try:
                path = self._find(decision.path)[2]
            except _LapseError:  # Its row was removed.
                continue
            cells[path] = [*(cells.get(path, ()) if decision.action == "accept" else ()), decision]
        return ((path, decision) for path, decisions in cells.items() for decision in decisions)

    def decision(self, action: Action, path: FieldPath, value: Any = None) -> Decision:
        """`path` is that of a cell, of the table to add a row to, or of the row to remove."""
        named: list[str | Row] = []
        try:
            for part in path:
                if isinstance(part, int):
                    record, key, _ = self._find(named)
                    rows = record.get(key)
                    if type(rows) is not list or part >= len(rows) or type(rows[part]) is not dict:
                        raise _LapseError("the label has no such row")
                    named.append(Row(self._names[id(rows[part])][0]))
                else:
                    named.append(part)
            record, key, _ = self._find(named[:-1] if action == "remove_row" else named)
        except _LapseError as lapse:
            raise InputError(f"{path_text(path)}: {lapse}") from None
        what: Object = {"field": path_text(path), "path": tuple(named), "value": value, "was": record.get(key)}
        if action == "add_row":
            what |= {"was": len(_alike(record.get(key), value)), "table": self._table_name(record.get(key))}
        elif action == "remove_row":
            what |= {"was": record[key][path[-1]], "table": self._table_name(record[key])}
        return new_decision(self._case.id, self._hash, action, **what)

    def _name_rows(self, value: Any) -> None:
        """A row is named for its content in the label file, and a table likewise."""
        if type(value) is list:
            self._names[id(value)], seen = (digest(value), value), Counter[str]()
            for row in (item for item in value if type(item) is dict):
                seen[name := digest(row)] += 1
                self._names[id(row)] = f"{name}.{seen[name]}", row
        for item in value.values() if type(value) is dict else value if type(value) is list else ():
            self._name_rows(item)

    def _table_name(self, rows: Any) -> str:
        return self._names[id(rows)][0] if type(rows) is list else digest(rows)

    def _position(self, rows: Any, row: Row) -> int:
        wanted = self._aliases.get(row.row, row.row)
        for at, one in enumerate(rows if type(rows) is list else ()):
            if type(one) is dict and self._names[id(one)][0] == wanted:
                return at
        raise _LapseError("its row has changed or is gone")

    def _find(self, path: _Path) -> tuple[Object, str, FieldPath]:
        """The record and key of a cell or table, and its path in row numbers."""
        record, names, numbered = self.label, list[str](), list[str | int]()
        for part in path:
            if isinstance(part, Row):
                holder, key = _slot(record, names)
                at = self._position(holder.get(key), part)
                record, names, numbered = holder[key][at], [], [*numbered, *names, at]
            else:
                names.append(part)
        if not names:
            raise _LapseError("it names no field")
        return *_slot(record, names), (*numbered, *names)

    def _apply(self, decision: Decision) -> None:
        if decision.action in ("add_row", "remove_row"):
            return self._change_table(decision)
        record, key, _ = self._find(decision.path)
        fitting = (decision.was, decision.value) if decision.action == "set" else (decision.was,)
        if digest(record.get(key)) not in map(digest, fitting):
            raise _LapseError("the label has changed")
        if decision.action == "set":
            record[key] = deepcopy(decision.value)
            self._name_rows(record[key])
        elif decision.action == "accept":
            # Every run must be scored on the same fields.
            record.setdefault(key, None)
        return None

    def _change_table(self, decision: Decision) -> None:
        row = decision.path[-1] if decision.path and decision.action == "remove_row" else None
        record, key, _ = self._find(decision.path[:-1] if row else decision.path)
        rows = record.get(key)
        if self._table_name(rows) != decision.table:
            raise _LapseError("its table has changed in the label file")
        if isinstance(row, Row):
            del record[key][self._position(rows, row)]
        elif row or type(decision.value) is not dict or type(decision.was) is not int:
            raise _LapseError("it names no row")
        elif len(alike := _alike(rows, decision.value)) > decision.was:
            # Someone else added the same row.
            self._aliases[decision.id] = self._names[id(alike[-1])][0]
        else:
            if type(rows) is not list:
                record[key] = rows = []
                self._names[id(rows)] = decision.table, rows
            rows.append(added := deepcopy(decision.value))
            self._name_rows(added)
            self._names[id(added)] = decision.id, added


def with_values(label: Object, values: Iterable[tuple[FieldPath, Any]]) -> Object:
    """A copy of the label with some cells changed. Rows are added as they are needed."""
    label = deepcopy(label)
    for path, value in values:
        record, names = label, list[str]()
        for part in path:
            if isinstance(part, int):
                holder, key = _slot(record, names)
                rows = holder[key] = holder[key] if type(holder.get(key)) is list else []
                rows += [{} for _ in range(part + 1 - len(rows))]
                rows[part] = rows[part] if type(rows[part]) is dict else {"*": rows[part]}
                record, names = rows[part], []
            else:
                names.append(part)
        holder, key = _slot(record, names)
        holder[key] = value
    return label


def _slot(record: Object, names: Sequence[str]) -> tuple[Object, str]:
    """A label may nest its keys or join them with dots, in any case."""
    keys = {fold_name(key): key for key in record} | {key: key for key in record}
    for length in range(len(names), 0, -1):
        name = ".".join(names[:length])
        if (key := keys.get(name, keys.get(fold_name(name)))) is None:
            continue
        if length == len(names):
            return record, key
        if type(record[key]) is dict:
            return _slot(record[key], names[length:])
    return record, ".".join(names)


def _alike(rows: Any, row: Object) -> list[Object]:
    return [one for one in rows if _canonical(one) == _canonical(row)] if type(rows) is list else []


def digest(value: Any) -> str:
    return sha256(encode(_canonical(value)))[:12]


def _canonical(value: Any) -> Any:
    """An editor may reorder keys, and a float may be read back as a Decimal. Neither changes a label."""
    if type(value) is dict:
        return {key: _canonical(value[key]) for key in sorted(value)}
    if type(value) is float:
        return Decimal(repr(value))
    return list(map(_canonical, value)) if type(value) is list else value
