"""Read rows of any file format, and the labels or predictions that they hold."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct

from doceval.core.errors import InputError
from doceval.core.files import Decoder, lines_of, parse_json, read_text
from doceval.core.folders import json_tree
from doceval.core.jsontext import plain, scrub
from doceval.core.rules import fold_name
from doceval.core.spool import Spool
from doceval.core.units import LIST_KEY, REPLY_KEY, Object
from doceval.datasets.names import identify
from doceval.datasets.tables import TABLES, WORKBOOKS, read_csv, read_workbook

_JSON_LINES = (".jsonl", ".ndjson")
_META = "__meta__"


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def rows_of(source: Any, id_column: str, role: str, decoder: Decoder | None = None) -> Iterator[tuple[str, Object]]:
    """Yield each row with its place. `source` is a file, a list of rows, a dict of rows by id, or a DataFrame."""
    if is_path(source):
        rows = _read_rows(Path(source), id_column, decoder.read if decoder else read_text)
        return ((f"{source}, line {line}", row) for line, row in rows)
    return _given_rows(source, id_column, role)


def _given_rows(source: Any, id_column: str, role: str) -> Iterator[tuple[str, Object]]:
    if hasattr(source, "to_dicts"):  # Polars.
        source = source.to_dicts()
    elif hasattr(source, "reset_index"):  # pandas, where the ids may be the index.
        has_ids = {id_column, "id"} & {str(name).strip().casefold() for name in source.columns}
        table = source if has_ids else source.rename_axis(id_column).reset_index()
        source = table.astype(object).where(table.notna(), None).to_dict("records")
    if not isinstance(source, Iterable) or isinstance(source, bytes):
        raise InputError(f"the {role} must be a path, a list of rows, a dict by id or a DataFrame")
    is_keyed = isinstance(source, Mapping)
    for key, given in source.items() if isinstance(source, Mapping) else enumerate(source):
        where = f"{role}[{key!r}]"
        row = plain(given)
        if type(row := _as_row(row, role) if is_keyed else row) is not dict:
            raise InputError(f"{where}: expected a dict, not {type(given).__name__}")
        yield where, row | {id_column: scrub(str(key))} if is_keyed else _with_id(row, id_column)


def _as_row(value: Any, role: str) -> Any:
    """A label that is a list gets a field to hold it. Which field a bare prediction fills is up to its label."""
    if role == "labels":
        return {LIST_KEY: value} if type(value) is list else value
    return {REPLY_KEY: value} if role == "predictions" and type(value) in (list, str) else value


def _with_id(row: Object, id_column: str) -> Object:
    if "id" in row and not any(key.strip().casefold() == id_column for key in row):
        row[id_column] = row.pop("id")
    return row


def _read_rows(path: Path, id_column: str, read: Callable[[Path], str]) -> Iterator[tuple[int, Object]]:
    """Yield the objects of a JSONL file or the rows of a table, each with its line."""
    suffix = path.suffix.lower()
    if suffix in WORKBOOKS:
        yield from read_workbook(path, id_column)
        return
    text = read(path)
    if suffix in TABLES and not (suffix == ".txt" and text.lstrip().startswith("{")):
        yield from read_csv(text, path, id_column)
        return
    for number, line in enumerate(lines_of(text), 1):
        if content := line.strip():
            if content[0] == "[":
                raise InputError(f"{path}, line {number}: expected one JSON object per line, not a list")
            row = parse_json(content, path, number)
            if type(row) is not dict:
                raise InputError(f"{path}, line {number}: expected a JSON object")
            yield number, row


def take(row: Object, name: str) -> Any:
    """Remove a column from a row, whatever its letter case."""
    if name in row:
        return row.pop(name)
    return next((row.pop(key) for key in list(row) if key.strip().casefold() == name), None)


def take_id(row: Object, name: str, where: str) -> str:
    value = take(row, name)
    text = "" if value is None or type(value) in (dict, list, bool) else str(value).strip()
    if not text:
        raise InputError(f"{where}: {name!r} is missing or empty")
    return text


def take_group(row: Object, name: str, where: str) -> Object:
    """Remove an object that is given whole, or as `name.key` columns."""
    whole = take(row, name)
    whole = _as_row(whole, "labels") if name == "reference" else whole
    if whole not in (None, "") and type(whole) is not dict:
        raise InputError(f"{where}: {name!r} must be an object")
    dotted = [key for key in row if "." in key and fold_name(key).startswith(f"{name}.")]
    return (whole or {}) | {key.partition(".")[2].strip(): row.pop(key) for key in dotted}


def split_metadata(row: Object, where: str) -> tuple[Object, Object]:
    keys = "\0".join(row)
    metadata = {}
    if "__" in keys:
        if type(row.get(_META, {})) is not dict:
            row[f"{_META}.meta"] = row.pop(_META)
        metadata = take_group(row, _META, where)
    if " " in keys:
        trimmed = {key.strip(): value for key, value in row.items()}
        if len(trimmed) < len(row):
            raise InputError(f"{where}: two keys differ only in surrounding space")
        row = trimmed
    return row, {key: value for key, value in metadata.items() if value not in ("", None)}


class RowKeys(NamedTuple):
    """Where a row has its id, its label and its prediction, if the user says. The last two are dotted paths."""

    id: str | None = None
    label: str | None = None
    prediction: str | None = None


class Entry(Struct, array_like=True):
    """One label or prediction, before it is paired."""

    name: str
    where: str
    fields: Object
    metadata: Object


class Entries:
    """Labels or predictions: a folder of JSON files, or rows that each have a `filename`."""

    def __init__(self, source: Any, role: str, encoding: str | None = None, apart: Iterable[str] = ()) -> None:
        self._decoder, self._apart = Decoder(encoding), apart
        self.place = os.fspath(source) if is_path(source) else f"the {role}"
        self.files = [self.place] if is_path(source) else []
        self.is_spreadsheet = self.place.lower().endswith(TABLES) and os.path.isfile(self.place)
        self.names: list[str] = []
        self.entries: Spool[Entry] = Spool(Entry)
        for name, where, row in self._read(source, role):
            self.names.append(name)
            self.entries.append(Entry(name, scrub(where), *split_metadata(row, where)))
        if not self.names:
            raise InputError(f"{self.place}: no {role} found")
        self.ids = identify(self.names, self.where)
        self.notes = self._decoder.notes

    def where(self, index: int) -> str:
        return str(self.entries[index].where)

    def _read(self, source: Any, role: str) -> Iterator[tuple[str, str, Object]]:
        if is_path(source):
            path = Path(source)
            if path.is_dir():
                return self._read_folder(path, role)
            if not path.exists():
                raise InputError(f"{path}: no such file or folder for the {role}")
            if path.suffix.lower() not in (*TABLES, *_JSON_LINES):
                raise InputError(f"{path}: {role} must be a folder of JSON files, or a CSV, TSV, XLSX or JSONL file")
        rows = rows_of(source, "filename", role, self._decoder)
        return ((take_id(row, "filename", where), where, row) for where, row in rows)

    def _read_folder(self, folder: Path, role: str) -> Iterator[tuple[str, str, Object]]:
        for name, file in json_tree(folder, self._apart).items():
            row = _as_row(parse_json(self._decoder.read(file), file, 1), role)
            if type(row) is not dict:
                raise InputError(f"{file}, line 1: expected a JSON object or list")
            self.files.append(file)
            yield scrub(name), file, row


def labels_in(source: Any) -> Iterator[Object]:
    """The labels' fields alone, so rows in memory need no name."""
    if is_path(source):
        return (entry.fields for entry in Entries(source, "labels").entries)
    source = [_as_row(label, "labels") for label in source] if isinstance(source, list | tuple) else source
    rows = rows_of(source, "filename", "labels")
    return (split_metadata({key: row[key] for key in row if key != "filename"}, where)[0] for where, row in rows)
