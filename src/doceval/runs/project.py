"""Cases with their rules: all that scoring needs but the answers."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from doceval.core.errors import InputError
from doceval.core.files import find_encoding, sha256
from doceval.core.folders import json_tree
from doceval.core.jsontext import scrub
from doceval.core.rules import DATE_ORDERS, DECIMAL_MARKS, Schema, Schemas, fold_name
from doceval.core.units import Case, InputPaths, Object, RunInfo
from doceval.core.usercode import import_named
from doceval.datasets.cases import Dataset, load_documents, load_texts
from doceval.datasets.decisions import ReviewFile
from doceval.datasets.names import pair_names
from doceval.datasets.rows import RowKeys, is_path
from doceval.runs.correcting import Corrections, with_audits
from doceval.runs.idle import idle_rules
from doceval.schemas import load_schema
from doceval.scoring.columns import Columns
from doceval.scoring.conventions import Conventions
from doceval.scoring.matching import Matcher
from doceval.sources.text import Encodings

_MOST_STATEMENTS = 200
_MOST_NAMED = 5


@dataclass(frozen=True)
class Inputs:
    """Where cases and rules come from, as the user gave them: paths or Python objects."""

    docs: Any = None
    labels: Any = None
    dataset: Any = None
    schema: Any = None
    date_order: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    # Whether scans and pages that are images are read.
    ocr: bool = False
    keys: RowKeys = RowKeys()  # noqa: RUF009
    # Its name, from `name_parser`.
    parser: str | None = None
    target_precision: float | None = None
    import_function: Callable[[str, str], Any] = import_named

    def __post_init__(self) -> None:
        if self.date_order not in (None, *DATE_ORDERS) or self.decimal not in (None, *DECIMAL_MARKS):
            raise InputError(f"date_order must be one of {DATE_ORDERS}, and decimal one of {DECIMAL_MARKS}")
        if self.target_precision is not None and not 0 < self.target_precision < 1:
            raise InputError("the target precision must be a share between 0 and 1, such as 0.99")
        if self.encoding is not None:
            find_encoding(self.encoding)
        if self.docs is not None and not is_path(self.docs):
            raise InputError("the documents must be a folder; give texts that are in memory as a dataset")

    def read_schema(self, source: Any) -> Schema:
        schema = load_schema(source, self.import_function)
        return replace(schema, date_order=self.date_order or schema.date_order, decimal=self.decimal or schema.decimal)

    @property
    def review_file(self) -> ReviewFile | None:
        labels = self.dataset if self.labels is None else self.labels
        return ReviewFile(labels) if is_path(labels) else None

    @property
    def paths(self) -> InputPaths:
        given = self.docs, self.labels, self.dataset, self.schema
        return InputPaths(*(scrub(os.path.abspath(one)) if is_input(one) else None for one in given))


def is_input(source: Any) -> bool:
    """Labels may be in their review file alone."""
    return is_path(source) and (os.path.exists(source) or os.path.exists(ReviewFile(source).path))


class SchemasById(dict[str, Object]):
    """A schema for each case, as a run's record keeps them."""


@dataclass(frozen=True)
class Project:
    inputs: Inputs
    dataset: Dataset
    schemas: Schemas
    conventions: Conventions
    # The cases to run or score. Conventions come from all the labels, so that a trial reads values as a whole run will.
    chosen: Sequence[int]
    beyond_limit: int = 0
    # None for labels that are not in a file.
    corrections: Corrections | None = None
    _matchers: dict[Schema, Matcher] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.chosen)

    def __iter__(self) -> Iterator[Case]:
        return map(self.dataset.cases.__getitem__, self.chosen)

    @property
    def ids(self) -> list[str]:
        return [self.dataset.ids[index] for index in self.chosen]

    @property
    def notes(self) -> list[str]:
        """What a report should say of how the inputs were read."""
        causes = [cause for _, cause in self.dataset.contradictions]
        unnamed = len(causes) - _MOST_NAMED
        more = [f"{unnamed:,} more labels are unpaired for such a cause."] if unnamed > 0 else []
        corrected = self.corrections.notes if self.corrections else []
        return [*corrected, *self.dataset.notes, *causes[:_MOST_NAMED], *more, *self.encoding_notes, *self.rule_notes]

    @cached_property
    def encodings(self) -> Encodings:
        return Encodings(self.inputs.encoding)

    @cached_property
    def encoding_notes(self) -> list[str]:
        documents = self if self.inputs.docs is not None else ()
        return [*self.dataset.encodings, *self.encodings.notes(documents)]

    @cached_property
    def rule_notes(self) -> list[str]:
        """The rules that have no effect."""
        notes = list(dict.fromkeys(note for schema in self.distinct_schemas for note in schema.notes))
        if self.dataset.has_labels and (idle := idle_rules(self.schemas, self.dataset.cases)):
            names = ", ".join(map(repr, idle[:_MOST_NAMED])) + (
                f" and {len(idle) - _MOST_NAMED:,} more" * (len(idle) > _MOST_NAMED)
            )
            notes.append(f"No label has the field {names}, so the schema's rule for it has no effect.")
        return notes

    @property
    def distinct_schemas(self) -> list[Schema]:
        return [self.schemas] if isinstance(self.schemas, Schema) else list(self.schemas.values())

    def schema(self, case_id: str) -> Schema:
        return self.schemas if isinstance(self.schemas, Schema) else self.schemas[case_id]

    def matcher(self, case_id: str) -> Matcher:
        if (schema := self.schema(case_id)) not in self._matchers:
            self._matchers[schema] = Matcher(Columns(schema, schema.root), self.conventions)
        return self._matchers[schema]

    def declared_columns(self) -> dict[str, str]:
        """The columns of every schema, by their folded names."""
        return {fold_name(name): name for schema in self.distinct_schemas for name, _ in schema.root.walk()}

    @cached_property
    def rules(self) -> tuple[list[str], str]:
        """The rules in force, in words, and a digest that changes when they do."""
        inferred = list(self.conventions.statements())
        each = [
            (schema.statements(), sorted(name for name, _ in schema.root.walk())) for schema in self.distinct_schemas
        ]
        lines = list(dict.fromkeys([*(line for statements, _ in each for line in statements), *inferred]))
        more = [f"and {len(lines) - _MOST_STATEMENTS} more"] * (len(lines) > _MOST_STATEMENTS)
        return lines[:_MOST_STATEMENTS] + more, sha256(repr([each, inferred]).encode())[:12]

    def described(self, info: RunInfo) -> RunInfo:
        """A run's record, with these labels and rules as its own."""
        shared = isinstance(self.schemas, Schema)
        return replace(
            info,
            paths=self.inputs.paths,
            schema=self.schema("").source if shared else None,
            schemas=None if shared else {case_id: self.schema(case_id).source or {} for case_id in self.ids},
            date_order=self.inputs.date_order,
            decimal=self.inputs.decimal,
            parser=self.inputs.parser or info.parser,
            id_key=self.inputs.keys.id,
            label_key=self.inputs.keys.label,
            encoding=self.inputs.encoding,
            ocr=self.inputs.ocr,
        )


def load_project(
    inputs: Inputs,
    *,
    limit: int | None = None,
    need_documents: bool = True,
    need_labels: bool = True,
    allow_unlabelled: bool = False,
    predictions: Any = None,
) -> Project:
    """Texts need a reference each or, unless `need_labels`, none at all. With `allow_unlabelled`, any may lack one."""
    docs, labels = None if inputs.docs is None else Path(inputs.docs), inputs.labels
    has_files = (docs is not None or not need_documents) and (labels is not None or not need_labels)
    shared, review = _shared_schema(inputs), inputs.review_file
    beside = [os.fspath(review.path)] if review else []
    if inputs.dataset is not None and docs is None and labels is None:
        dataset = load_texts(
            inputs.dataset, shared, need_labels=not allow_unlabelled, encoding=inputs.encoding, keys=inputs.keys
        )
        if need_labels and not dataset.has_labels:
            raise InputError(f"{dataset.where(0)}: 'reference' is missing or empty")
    elif inputs.dataset is None and has_files:
        apart = [os.fspath(one) for one in (inputs.schema, predictions) if is_path(one)] + beside
        options: Object = {"need_documents": need_documents, "encoding": inputs.encoding, "apart": apart}
        dataset = with_audits(partial(load_documents, docs, labels, keys=inputs.keys, **options), review)
    else:
        flags = " and ".join(["--docs"] * need_documents + ["--labels"] * need_labels)
        raise InputError(f"give either {flags}, or --dataset")
    corrections = Corrections(review, dataset) if review and dataset.has_labels else None
    dataset.files += beside
    return replace(project_of(inputs, dataset, shared, limit), corrections=corrections)


def project_of(inputs: Inputs, dataset: Dataset, shared: Schema | None = None, limit: int | None = None) -> Project:
    schemas = shared or _shared_schema(inputs) or _schemas_by_case(inputs, dataset)
    dataset.files += [os.fspath(inputs.schema)] if is_path(inputs.schema) else []
    common = schemas if isinstance(schemas, Schema) else inputs.read_schema(None)
    conventions = Conventions(Columns(common, common.root), dataset.labels())
    chosen = range(len(dataset.ids))[:limit]
    return Project(inputs, dataset, schemas, conventions, chosen, len(dataset.ids) - len(chosen))


def _shared_schema(inputs: Inputs) -> Schema | None:
    is_by_case = isinstance(inputs.schema, SchemasById) or (is_path(inputs.schema) and os.path.isdir(inputs.schema))
    return None if is_by_case else inputs.read_schema(inputs.schema)


def _schemas_by_case(inputs: Inputs, dataset: Dataset) -> dict[str, Schema]:
    if isinstance(inputs.schema, SchemasById):
        return {case_id: inputs.read_schema(inputs.schema.get(case_id)) for case_id in dataset.ids}
    files = json_tree(Path(inputs.schema))
    paths = list(files.values())
    partners = pair_names(dataset.names, list(files), dataset.where, paths.__getitem__)
    if None in partners:
        raise InputError(f"{inputs.schema}: no schema for the document {dataset.names[partners.index(None)]!r}")
    dataset.files += paths
    return {case_id: inputs.read_schema(paths[at or 0]) for case_id, at in zip(dataset.ids, partners, strict=True)}
