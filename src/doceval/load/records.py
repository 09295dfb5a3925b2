"""Read rows of any file format, and the labels or predictions that they hold."""

import logging
from array import array
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from doceval.errors import InputError
from doceval.load.tables import TABLES, WORKBOOKS, read_csv, read_workbook
from doceval.load.text import is_stray, json_files, lines_of, parse_json, read_json, read_text
from doceval.model import Record
from doceval.rules import fold_name
from doceval.spool import Spool

log = logging.getLogger("doceval")

_JSON_LINES = (".jsonl", ".ndjson")
_META = "__meta__"


def read_rows(path: Path, id_column: str) -> Iterator[tuple[int, Record]]:
    """Yield the objects of a JSONL file or the rows of a table, each with its line."""
    suffix = path.suffix.lower()
    if suffix in WORKBOOKS:
        yield from read_workbook(path, id_column)
        return
    text = read_text(path)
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


def take(row: Record, name: str) -> Any:
    """Remove a column from a row, whatever its letter case."""
    if name in row:
        return row.pop(name)
    return next((row.pop(key) for key in list(row) if key.strip().casefold() == name), None)


def take_id(row: Record, name: str, where: str) -> str:
    value = take(row, name)
    text = "" if value is None or type(value) in (dict, list, bool) else str(value).strip()
    if not text:
        raise InputError(f"{where}: {name!r} is missing or empty")
    return text


def take_group(row: Record, name: str, where: str) -> Record:
    """Remove an object that is given whole, or as `name.key` columns."""
    whole = take(row, name)
    if whole not in (None, "") and type(whole) is not dict:
        raise InputError(f"{where}: {name!r} must be an object")
    dotted = [key for key in row if "." in key and fold_name(key).startswith(f"{name}.")]
    return (whole or {}) | {key.partition(".")[2].strip(): row.pop(key) for key in dotted}


def split_metadata(row: Record, where: str) -> tuple[Record, Record]:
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


class Records:
    """Labels or predictions: a folder of JSON files, or one file with a `filename` in each row."""

    def __init__(self, path: Path, role: str) -> None:
        self.path = path
        self.names: list[str] = []
        # The fields and the metadata of each.
        self.contents: Spool[tuple[Record, Record]] = Spool()
        self.files: list[str] = []
        self._lines = array("q")
        if path.is_dir():
            self._read_folder(role)
        elif not path.exists():
            raise InputError(f"{path}: no such file or folder for the {role}")
        elif path.suffix.lower() in (*TABLES, *_JSON_LINES):
            self._read_manifest()
        else:
            raise InputError(f"{path}: {role} must be a folder of JSON files, or a CSV, TSV, XLSX or JSONL file")
        if not self.names:
            raise InputError(f"{path}: no {role} found")

    @property
    def is_spreadsheet(self) -> bool:
        return not self.files and self.path.suffix.lower() in TABLES

    def where(self, index: int) -> str:
        return self.files[index] if self.files else f"{self.path}, line {self._lines[index]}"

    def _read_manifest(self) -> None:
        path = str(self.path)
        for line, row in read_rows(self.path, "filename"):
            where = f"{path}, line {line}"
            self.names.append(take_id(row, "filename", where))
            self._lines.append(line)
            self.contents.append(split_metadata(row, where))

    def _read_folder(self, role: str) -> None:
        for name, file in json_files(self.path).items():
            row = read_json(file)
            if type(row) is not dict:
                raise InputError(f"{file}, line 1: expected a JSON object")
            self.names.append(name)
            self.files.append(file)
            self.contents.append(split_metadata(row, file))
        if nested := next((file for file in self.path.glob("*/*.json") if not is_stray(file.name)), None):
            log.warning("%s in subfolders, such as %s, are not read", role.capitalize(), nested)
