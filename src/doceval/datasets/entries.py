"""Read labels or predictions, in any of their forms."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from doceval.core.errors import InputError
from doceval.core.files import Decoder, parse_json
from doceval.core.folders import json_tree
from doceval.core.jsontext import scrub
from doceval.core.spool import Spool
from doceval.core.units import Object
from doceval.datasets.keys import RowKeys, label_in, prediction_in
from doceval.datasets.labelstudio import is_task, task_fields, task_file
from doceval.datasets.names import identify, pair_names
from doceval.datasets.rows import NO_KEYS, ROW_FILES, Ids, as_row, is_path, rows_of, split_metadata
from doceval.datasets.tables import TABLES


class Entry(Struct, array_like=True):
    """One label or prediction, before it is paired."""

    name: str
    where: str
    fields: Object
    metadata: Object


class Entries:
    """Labels or predictions: a folder of JSON files, or rows that each name their document."""

    def __init__(
        self,
        source: Any,
        role: str,
        encoding: str | None = None,
        apart: Iterable[str] = (),
        keys: RowKeys = NO_KEYS,
        audited: Sequence[Entry] = (),
    ) -> None:
        """The `audited` labels stand where the source has none, and then it need not exist."""
        self._decoder, self._apart, self._keys, self._ids = Decoder(encoding), apart, keys, Ids("filename", keys)
        self._role, self._key = role, keys.label if role == "labels" else keys.prediction
        self.place = os.fspath(source) if is_path(source) else f"the {role}"
        self.files = [self.place] if is_path(source) else []
        self.is_spreadsheet = self.place.lower().endswith(TABLES) and os.path.isfile(self.place)
        self.names: list[str] = []
        self.entries: Spool[Entry] = Spool(Entry)
        # The first row that is taken whole, and the first that is not.
        self._forms: dict[bool, str] = {}
        passed = 0
        rows: Iterable[tuple[str | None, str, Object]]
        rows = () if audited and not os.path.exists(source) else self._read(source)
        if self.is_spreadsheet and role == "labels":
            rows = (one for one in rows if not self._ids.skips_totals(one[2], self._upwards, scrub(one[1])))
        for position, (name, where, row) in enumerate(rows, 1):
            if entry := self._entry(name, position, scrub(where), row):
                self.names.append(entry.name)
                self.entries.append(entry)
            else:
                passed += 1
        if audited:
            taken = pair_names([entry.name for entry in audited], self.names, str, self.where)
            for entry in (entry for entry, partner in zip(audited, taken, strict=True) if partner is None):
                self.names.append(entry.name)
                self.entries.append(entry)
        if not self.names:
            raise InputError(f"{self.place}: no {role} found" + f" under {self._key!r}" * bool(self._key))
        self.ids = identify(self.names, self.where)
        self.notes = self._decoder.notes + self._ids.notes
        if passed and role == "labels":
            self.notes.append(f"{self.place}: {passed:,} tasks have no annotation, and are not scored.")

    def where(self, index: int) -> str:
        return str(self.entries[index].where)

    def _upwards(self) -> Iterator[Object]:
        return (self.entries[at].fields for at in reversed(range(len(self.names))))

    def _entry(self, name: str | None, position: int, where: str, row: Object) -> Entry | None:
        if "data" in row and is_task(row):
            name = name or (not self._keys.id and task_file(row)) or self._ids.take(row | row["data"], position, where)
            fields = task_fields(row, self._key or ("annotations" if self._role == "labels" else "predictions"), where)
            return None if fields is None else Entry(name, where, fields, {})
        name = name or self._ids.take(row, position, where)
        row, metadata = split_metadata(row, where)
        fields = (label_in if self._role == "labels" else prediction_in)(row, self._key, where)
        if fields is None:
            return None
        # A row that has lost its `ground_truth` must not pass off its other keys as a label.
        self._forms.setdefault(fields is row, where)
        if len(self._forms) > 1:
            raise InputError(f"{self._forms[True]}: 'ground_truth' is no object, though it is at {self._forms[False]}")
        fields, inner = (row, {}) if fields is row else split_metadata(fields, where)
        return Entry(name, where, fields, metadata | inner if inner else metadata)

    def _read(self, source: Any) -> Iterator[tuple[str | None, str, Object]]:
        if is_path(source):
            path = Path(source)
            if path.is_dir():
                return self._read_folder(path)
            if not path.exists():
                raise InputError(f"{path}: no such file or folder for the {self._role}")
            if path.suffix.lower() not in ROW_FILES:
                raise InputError(
                    f"{path}: {self._role} must be a folder of JSON files, "
                    "or a CSV, TSV, XLSX, JSON, JSONL or Parquet file"
                )
        return ((None, where, row) for where, row in rows_of(source, "filename", self._role, self._decoder, self._keys))

    def _read_folder(self, folder: Path) -> Iterator[tuple[str, str, Object]]:
        for name, file in json_tree(folder, self._apart).items():
            row = as_row(parse_json(self._decoder.read(file), file, 1), self._role)
            if type(row) is not dict:
                raise InputError(f"{file}, line 1: expected a JSON object or list")
            self.files.append(file)
            yield scrub(name), file, row


def labels_in(source: Any) -> Iterator[Object]:
    """The labels' fields alone, so rows in memory need no name."""
    if is_path(source):
        return (entry.fields for entry in Entries(source, "labels").entries)
    source = [as_row(label, "labels") for label in source] if isinstance(source, list | tuple) else source
    rows = rows_of(source, "filename", "labels")
    return (split_metadata({key: row[key] for key in row if key != "filename"}, where)[0] for where, row in rows)
