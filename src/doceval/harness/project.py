"""A dataset with its rules: all that scoring needs but the answers."""

import hashlib
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from doceval.errors import InputError
from doceval.harness.batches import Batches
from doceval.load.datasets import Dataset, Repeatable, load_documents, load_texts, source_text
from doceval.load.names import identify, pair_names
from doceval.load.records import Records
from doceval.load.schemas import load_schema
from doceval.load.text import json_files
from doceval.model import Case
from doceval.rules import DATE_ORDERS, DECIMAL_MARKS, Schema, Schemas, fold_name
from doceval.scoring.envelope import keep_declared
from doceval.scoring.grading import Grader
from doceval.types import RunResult

_MOST_STATEMENTS = 200


@dataclass
class Project:
    dataset: Dataset
    grader: Grader
    # The files read, which no report may replace.
    files: list[str]
    batches: Batches
    notes: list[str] = field(default_factory=list)
    # By case id, for the documents that this run has read.
    source_hashes: dict[str, str] = field(default_factory=dict)
    run_id: str = field(default_factory=lambda: time.strftime("%Y-%m-%dT%H-%M-%S"))

    def schema_of(self, case: Case) -> Schema:
        return self.grader.judge(case).columns.schema

    def read_predictions(self, path: Path) -> Records:
        predictions = Records(path, "predictions")
        identify(predictions.names, predictions.where)
        self.files += [str(path), *predictions.files]
        if predictions.is_spreadsheet:
            rows = Repeatable(lambda: (row for row, _ in predictions.contents))
            self.grader = Grader(self.grader.schemas, self.dataset.labels, source_text, rows)
        return predictions

    def declared_columns(self) -> dict[str, str]:
        """The columns of every schema, by their folded names."""
        return {fold_name(name): name for schema in self.grader.distinct_schemas for name, _ in schema.root.walk()}

    def stamp(self, result: RunResult) -> RunResult:
        """Record the rules in force, so that runs under different ones are never compared in silence."""
        statements = list(
            dict.fromkeys(line for schema in self.grader.distinct_schemas for line in schema.statements())
        )
        declared = self.declared_columns()
        result.rules = statements[:_MOST_STATEMENTS]
        if len(statements) > _MOST_STATEMENTS:
            result.rules.append(f"and {len(statements) - _MOST_STATEMENTS} more")
        result.rules_digest = hashlib.sha256(repr([sorted(statements), sorted(declared)]).encode()).hexdigest()[:12]
        result.notes = self.notes + result.notes
        return result


def load_project(
    *,
    docs: Path | None = None,
    labels: Path | None = None,
    dataset: Path | None = None,
    schema: Any = None,
    date_order: str | None = None,
    decimal: str | None = None,
    limit: int | None = None,
    need_documents: bool = True,
    need_labels: bool = True,
    batches: Batches | None = None,
) -> Project:
    if date_order not in (None, *DATE_ORDERS) or decimal not in (None, *DECIMAL_MARKS):
        raise InputError(f"date_order must be one of {DATE_ORDERS}, and decimal one of {DECIMAL_MARKS}")
    if dataset is not None and docs is None and labels is None:
        cases = load_texts(dataset, need_labels=need_labels)
    elif dataset is None and labels is not None and (docs is not None or not need_documents):
        cases = load_documents(docs, labels, need_documents=need_documents)
    else:
        raise InputError(f"give either {'--docs and ' * need_documents}--labels, or --dataset")
    cases.limit = limit
    files = list(cases.files)
    schemas: Schemas
    if isinstance(schema, str | Path) and Path(schema).is_dir():
        paths = _schema_files(Path(schema), cases)
        schemas = {case_id: load_schema(path) for case_id, path in zip(cases.ids, paths, strict=True)}
        files += paths
    else:
        schemas = load_schema(schema)
        files += [str(schema)] if isinstance(schema, str | Path) else []
    project = Project(cases, Grader(schemas, cases.labels, source_text), files, batches or Batches())
    for one in project.grader.distinct_schemas:
        one.date_order, one.decimal = date_order or one.date_order, decimal or one.decimal
    if cases.is_texts and isinstance(schemas, Schema) and schemas.fields:
        cases.case = _with_declared_fields(cases.case, schemas, project.notes)
    return project


def _schema_files(folder: Path, dataset: Dataset) -> list[str]:
    files = json_files(folder)
    paths = list(files.values())
    partners = pair_names(dataset.names, list(files), dataset.where, paths.__getitem__)
    if None in partners:
        raise InputError(f"{folder}: no schema for the document {dataset.names[partners.index(None)]!r}")
    return [paths[partner or 0] for partner in partners]


def _with_declared_fields(read: Callable[[int], Case], schema: Schema, notes: list[str]) -> Callable[[int], Case]:
    """For a dataset of texts, fields.json says which fields are scored."""
    declared = {fold_name(name).partition(".")[0] for name in schema.fields}
    noted: set[str] = set()

    def case(index: int) -> Case:
        found = read(index)
        if found.label.keys() != schema.fields.keys():
            for key in found.label.keys() - noted:
                noted.add(key)
                if fold_name(key).partition(".")[0] not in declared:
                    notes.append(f"The reference key {key!r} is not among the fields, so it is not scored.")
            found.label = keep_declared(found.label, schema)
        return found

    return case
