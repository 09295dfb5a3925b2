"""Build the cases of a run, from documents with labels or from rows of texts."""

import logging
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from msgspec.structs import astuple

from doceval.core.errors import InputError
from doceval.core.files import Decoder
from doceval.core.jsontext import scrub
from doceval.core.rules import Schema, fold_name
from doceval.core.spool import Spool
from doceval.core.units import Case, Object
from doceval.datasets.documents import Documents
from doceval.datasets.entries import Entries, Entry
from doceval.datasets.keys import RowKeys, label_in
from doceval.datasets.names import identify
from doceval.datasets.rows import NO_KEYS, PARQUET, Ids, is_path, rows_of, split_metadata, take, take_group
from doceval.datasets.tables import TABLES

log = logging.getLogger("doceval")

NO_LABEL, NO_DOCUMENT = "No matching label file found", "No matching document file found"


@dataclass
class Dataset:
    """The cases are in a spool, so a dataset may be larger than memory."""

    cases: Spool[Case] = field(default_factory=lambda: Spool(Case))
    ids: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    # The files read, which no report may replace.
    files: list[str] = field(default_factory=list)
    unpaired: list[dict[str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # Which files were not UTF-8, in sentences.
    encodings: list[str] = field(default_factory=list)
    # The place of each label that contradicts the document with its stem, and how.
    contradictions: list[tuple[str, str]] = field(default_factory=list)
    # How many of the labels come from a review.
    audited: int = 0
    is_texts: bool = False
    has_labels: bool = True

    def add(self, cases: Iterable[Case]) -> "Dataset":
        for case in cases:
            self.cases.append(case)
            self.ids.append(case.id)
            self.names.append(case.name)
        return self

    def where(self, index: int) -> str:
        return str(self.cases[index].where)

    def labels(self) -> Iterator[Object]:
        return (case.label for case in self.cases)


def load_documents(
    docs: Path | None,
    labels: Any,
    *,
    need_documents: bool = True,
    encoding: str | None = None,
    apart: Sequence[str] = (),
    keys: RowKeys = NO_KEYS,
    audited: Sequence[Entry] = (),
) -> Dataset:
    """Pair labels with documents. Unless `need_documents`, a label without its document is still a case.

    The files and folders in `apart` are other inputs, which may lie among these.
    """
    if docs is not None and not docs.is_dir():
        raise InputError(f"{docs}: no such folder of documents")
    others = [*apart, *([str(docs)] if docs else [])]
    entries = None if labels is None else Entries(labels, "labels", encoding, others, keys, audited)
    files = entries.files if entries else []
    documents = Documents(docs, files, apart)
    partners, causes = documents.pair(entries.names, entries.where) if entries else ([], {})
    found, taken = documents.names, {partner for partner in partners if partner is not None}
    listed = sorted(taken.union(documents.known))
    dataset = Dataset(files=[*files, *map(documents.path, listed)], has_labels=entries is not None)
    bases = Counter(found[at].rpartition("/")[2] for at in listed)

    def case(case_id: str, partner: int | None, name: str, where: str, label: Object, metadata: Object) -> Case:
        if partner is None:
            filename = name.replace("\\", "/")
            filename = filename if "/" in case_id else filename.rpartition("/")[2]
            return Case(case_id, filename, label, metadata, None, None, name, where)
        if scrub(path := documents.path(partner)) != path:
            raise InputError(f"{path}: this path is not valid in the system's encoding; rename it")
        filename = base if bases[base := found[partner].rpartition("/")[2]] == 1 else found[partner]
        return Case(case_id, filename, label, metadata, path, None, name, where)

    if entries is None:
        if not listed:
            raise InputError(f"{docs}: no documents found")
        ids = identify([found[at] for at in listed], lambda at: documents.path(listed[at]))
        named = sorted(zip(ids, listed, strict=True))
        return dataset.add(case(case_id, at, found[at], documents.path(at), {}, {}) for case_id, at in named)
    dataset.encodings = entries.notes
    dataset.contradictions = [(entries.where(at), cause) for at, cause in causes.items()]
    order = [index for index, partner in enumerate(partners) if partner is not None or not need_documents]
    if need_documents:
        if not order:
            cause = f"none of its {len(listed)} documents has a label in {entries.place}"
            raise InputError(". ".join([f"{docs}: {cause if listed else 'no documents found'}", *causes.values()][:2]))
        order.sort(key=entries.ids.__getitem__)
        dataset.unpaired = _unpaired([found[at] for at in listed if at not in taken], entries.ids, partners)
    return dataset.add(case(entries.ids[at], partners[at], *astuple(entries.entries[at])) for at in order)


def _unpaired(spare: list[str], labels: list[str], partners: Sequence[int | None]) -> list[dict[str, str]]:
    unpaired = [(scrub(os.path.basename(name)), NO_LABEL) for name in spare]
    unpaired += [(name, NO_DOCUMENT) for name, partner in zip(labels, partners, strict=True) if partner is None]
    for name, error in unpaired:
        log.warning("%s: %s", name, error)
    return [{"filename": name, "error": error} for name, error in unpaired]


def load_texts(
    source: Any,
    schema: Schema | None = None,
    *,
    need_labels: bool = True,
    encoding: str | None = None,
    keys: RowKeys = NO_KEYS,
) -> Dataset:
    """Read rows of `id`, `text` and `reference`. In a table, any other column is a field of the reference.

    With a fields.json as the `schema`, exactly its fields are scored.
    """
    place = os.fspath(source) if is_path(source) else "the dataset"
    dataset = Dataset(files=[place] if is_path(source) else [], is_texts=True, has_labels=False)
    is_table = place.lower().endswith((*TABLES, *PARQUET)) or hasattr(source, "columns")
    seen: dict[str, int] = {}
    undeclared: dict[str, None] = {}
    unlabelled, hidden = "", fold_name(keys.label or "").partition(".")[0]
    decoder, ids = Decoder(encoding), Ids("id", keys)

    def upwards() -> Iterator[Object]:
        return (dataset.cases[at].label for at in reversed(range(len(dataset.ids))))

    for where, row in rows_of(source, "id", "dataset", decoder, keys):
        if is_table and not take(dict(row), "text") and ids.skips_totals(row, upwards, scrub(where)):
            continue
        case_id, text = ids.take(row, len(dataset.ids) + 1, where), take(row, "text")
        if (first := seen.setdefault(case_id, len(dataset.ids))) != len(dataset.ids):
            raise InputError(f"{where}: the id {case_id!r} is repeated; it is also at {dataset.where(first)}")
        if type(text) is not str:
            raise InputError(f"{where}: 'text' is missing, or is not text")
        row, metadata = split_metadata(row, where)
        reference = label_in(row, keys.label, where) if keys.label else take_group(row, "reference", where)
        label, inner = split_metadata(reference, where)
        # A prompt may use the other columns, but never the label.
        row = {key: row[key] for key in row if fold_name(key).partition(".")[0] != hidden} if hidden else row
        label, columns = (row, {}) if is_table and not (label or keys.label) else (label, row)
        dataset.has_labels |= bool(label)
        unlabelled = unlabelled or ("" if label else where)
        if schema and schema.fields and label.keys() != schema.fields.keys():
            undeclared |= dict.fromkeys(label)
            label = _keep_declared(label, schema)
        dataset.add([Case(case_id, case_id, label, metadata | inner, None, text, case_id, scrub(where), columns)])
    if not seen:
        raise InputError(f"{place}: no records found")
    if unlabelled and dataset.has_labels and need_labels:
        raise InputError(f"{unlabelled}: 'reference' is missing or empty")
    dataset.encodings = decoder.notes + ids.notes
    declared = {fold_name(name).partition(".")[0] for name in (schema.fields if schema else ())}
    dataset.notes = [
        f"The reference key {key!r} is not among the fields, so it is not scored."
        for key in undeclared
        if fold_name(key).partition(".")[0] not in declared
    ]
    return dataset


def _keep_declared(label: Object, schema: Schema) -> Object:
    """The label of a text dataset under fields.json: exactly its fields, empty where the label has none."""
    by_name = {fold_name(key): value for key, value in label.items()}
    kept = {}
    for name in schema.fields:
        value: Any = by_name.get(fold_name(name))
        if value is None and "." in name:
            value = by_name
            for part in fold_name(name).split("."):
                value = {fold_name(key): item for key, item in value.items()}.get(part) if type(value) is dict else None
        kept[name] = value
    return kept
