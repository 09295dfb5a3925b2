"""Read rows of any file format."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from doceval.core.errors import InputError
from doceval.core.files import Decoder, parse_json, read_text
from doceval.core.jsontext import from_float32, plain, scrub
from doceval.core.rules import fold_name
from doceval.core.units import LIST_KEY, REPLY_KEY, Object
from doceval.datasets.jsonfiles import is_json_lines, json_lines, members
from doceval.datasets.keys import RowKeys as RowKeys
from doceval.datasets.keys import find_id_key, value_at
from doceval.datasets.parquet import read_parquet
from doceval.datasets.tables import BY_POSITION, TABLES, WORKBOOKS, read_csv, read_workbook
from doceval.datasets.totals import is_caption, is_totals
from doceval.outputs.vendors import reader_of

PARQUET = (".parquet", ".pq")
ROW_FILES = (*TABLES, *PARQUET, ".jsonl", ".ndjson", ".json")
NO_KEYS = RowKeys()
_META = "__meta__"


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def rows_of(
    source: Any, id_column: str, role: str, decoder: Decoder | None = None, keys: RowKeys = NO_KEYS
) -> Iterator[tuple[str, Object]]:
    """Yield each row with its place. `source` is a file, a list of rows, a dict of rows by id, or a DataFrame."""
    if not is_path(source):
        return _given_rows(source, id_column, role, keys)
    rows = _read_rows(path := Path(source), id_column, role, decoder.read if decoder else read_text, keys)
    unit = "row" if path.suffix.lower() in PARQUET else "line"
    return ((f"{source}, {unit} {line}", row) for line, row in rows)


def _given_rows(source: Any, id_column: str, role: str, keys: RowKeys) -> Iterator[tuple[str, Object]]:
    if hasattr(source, "to_dicts"):  # Polars.
        source = _as_written(source.to_dicts(), source)
    elif hasattr(source, "reset_index"):  # pandas, where the ids may be the index.
        # An index that is more than a row counter comes before a column that only may hold the ids.
        is_counter = type(source.index).__name__ == "RangeIndex"
        ids = keys.ids(id_column) if is_counter else (keys.ids(id_column)[0], id_column, "id")
        has_ids = {str(name).strip().casefold() for name in source.columns}.intersection(ids)
        table = source if has_ids else source.rename_axis(id_column).reset_index()
        source = _as_written(table.astype(object).where(table.notna(), None).to_dict("records"), table)
    if not isinstance(source, Iterable) or isinstance(source, bytes):
        raise InputError(f"the {role} must be a path, a list of rows, a dict by id or a DataFrame")
    is_keyed = isinstance(source, Mapping)
    for key, given in source.items() if isinstance(source, Mapping) else enumerate(source):
        where = f"{role}[{key!r}]"
        row = plain(given)
        if type(row := as_row(row, role) if is_keyed else row) is not dict:
            raise InputError(f"{where}: expected a dict, not {type(given).__name__}")
        yield where, row | {id_column: scrub(str(key))} if is_keyed else row if keys.id else _with_id(row, id_column)


def _as_written(rows: list[Object], table: Any) -> list[Object]:
    """A DataFrame gives up the 0.1 in a column of 32-bit floats as 0.10000000149."""
    kinds = zip(table.columns, table.dtypes, strict=True)
    narrow = [name for name, kind in kinds if str(kind).lower() in ("float32", "float[pyarrow]")]
    return [row | {name: from_float32(row[name]) for name in narrow} for row in rows] if narrow else rows


def as_row(value: Any, role: str) -> Any:
    """A label that is a list gets a field to hold it. Which field a bare prediction fills is up to its label."""
    if role == "labels":
        return {LIST_KEY: value} if type(value) is list else value
    return {REPLY_KEY: value} if role == "predictions" and type(value) in (list, str) else value


def _with_id(row: Object, id_column: str) -> Object:
    if "id" in row and not any(key.strip().casefold() == id_column for key in row):
        row[id_column] = row.pop("id")
    return row


def _read_rows(
    path: Path, id_column: str, role: str, read: Callable[[Path], str], keys: RowKeys
) -> Iterator[tuple[int, Object]]:
    suffix, ids = path.suffix.lower(), keys.ids(id_column)
    texts = ("text", REPLY_KEY) if id_column == "id" else (fold_name(keys.prediction),) if keys.prediction else ()
    if suffix in WORKBOOKS:
        return read_workbook(path, ids, texts)
    if suffix in PARQUET:
        return read_parquet(path, (*texts, REPLY_KEY))
    text = read(path)
    if suffix in TABLES and not (suffix == ".txt" and text.lstrip().startswith("{")):
        return read_csv(text, path, ids, texts)
    if suffix == ".json" and not is_json_lines(text):
        return _json_rows(text, path, id_column, role, keys)
    return json_lines(text, path)


def _json_rows(text: str, path: Path, id_column: str, role: str, keys: RowKeys) -> Iterator[tuple[int, Object]]:
    """An array of rows, an object of rows by id, or one document's own object, which the file's stem may name."""
    found: Iterable[tuple[int, str | None, Any]] = members(text, path)
    if not text.lstrip().startswith("["):
        found = list(found)
        whole = {str(key): value for _, key, value in found}
        has_rows = any(type(value) is dict for value in whole.values()) and role == "predictions"
        is_keyed = all(type(value) in (dict, list) or (has_rows and value is None) for value in whole.values())
        if not is_keyed or reader_of(whole):
            whole = parse_json(text, path, 1)
            is_named = not {fold_name(key) for key in whole}.isdisjoint((keys.ids(id_column)[0], id_column))
            found = [(1, None if is_named else scrub(path.stem), whole)]
    for line, key, value in found:
        if key is not None:
            value = {REPLY_KEY: None} if value is None else as_row(value, role)
        if type(value) is not dict:
            raise InputError(f"{path}, line {line}: expected a JSON object")
        yield line, value if key is None else value | {id_column: key}


class Ids:
    """Takes each row's id out of it. The first row settles which key holds them."""

    def __init__(self, usual: str, keys: RowKeys) -> None:
        self._ids, self._given, self._key = keys.ids(usual), keys.id, ""
        self.notes: list[str] = []

    def take(self, row: Object, position: int, where: str) -> str:
        if not self._key:
            self._key = find_id_key(row, self._ids, where)
            if self._given and self._key != self._ids[0]:
                self.notes.append(f"{where} has no {self._given!r}, so its rows are named by {self._key!r}.")
        if self._key == BY_POSITION:
            return str(position)
        if "." not in self._key or any(fold_name(key) == self._key for key in row):
            return take_id(row, self._key, where)
        outer, _, name = self._key.rpartition(".")
        holder = value_at(row, outer, where)
        return take_id(holder if type(holder) is dict else {}, name, where)

    def skips_totals(self, row: Object, above: Callable[[], Iterable[Object]], where: str) -> bool:
        """Whether a table's row holds the totals of the labels `above`, in which case a note says so."""
        if self._key in ("", BY_POSITION):
            return False
        name = value_at(row, self._key, where)
        # The caption is often in the first column, wherever the ids are.
        caption = next(filter(is_caption, row.values() if name == "" else [name]), None)
        if caption is None or not is_totals(caption, row, above(), where):
            return False
        self.notes.append(f"{where}: the row {caption.strip()!r} adds up those above it, so it is not a label.")
        return True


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
    whole = as_row(whole, "labels") if name == "reference" else whole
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
