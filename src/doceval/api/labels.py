"""Write out the labels, as they are once corrected."""

import logging
from pathlib import Path
from typing import Any

import msgspec

from doceval.core.errors import InputError
from doceval.core.files import PathLike
from doceval.core.jsontext import encode
from doceval.core.units import Case, Object
from doceval.datasets.rows import RowKeys
from doceval.reports.files import check_outputs, replacing
from doceval.runs.project import Inputs, load_project

log = logging.getLogger("doceval")


def export_labels(
    labels: Any = None,
    output: PathLike | None = None,
    *,
    dataset: Any = None,
    docs: PathLike | None = None,
    encoding: str | None = None,
    id_key: str | None = None,
    label_key: str | None = None,
) -> list[Object]:
    """The labels with their corrections applied, as rows. They are also written to `output`, a .jsonl or .json file.

    With `docs`, a correction to a document that has changed since is left out.
    """
    inputs = Inputs(docs, labels, dataset, encoding=encoding, keys=RowKeys(id_key, label_key))
    project = load_project(inputs, need_documents=False)
    # A field of such a name would be taken for the row's own key.
    is_wrapped = any(case.label.keys() & {"filename", "ground_truth"} for case in project)
    rows = [_row(case, is_wrapped) for case in project]
    for note in project.corrections.notes if project.corrections else ():
        log.warning("%s", note, extra={"kind": "Note"})
    if accepted := sum(len(case.accepted) for case in project):
        log.warning(f"{accepted:,} other acceptable values are left out, as a label holds one value for each field.")
    if output is not None:
        path = Path(output)
        if path.suffix.lower() not in (".jsonl", ".json"):
            raise InputError(f"{path}: labels are written as .jsonl or .json")
        check_outputs([path], project.dataset.files, [Path(one) for one in (inputs.paths.labels,) if one])
        with replacing(path) as file:
            is_lines = path.suffix.lower() == ".jsonl"
            file.writelines((encode(row) + b"\n" for row in rows) if is_lines else [msgspec.json.format(encode(rows))])
    return rows


def _row(case: Case, is_wrapped: bool) -> Object:
    metadata = {"__meta__": case.metadata} if case.metadata else {}
    if case.text is not None:
        return case.columns | {"id": case.id, "text": case.text, "reference": case.label} | metadata
    return {"filename": case.name} | ({"ground_truth": case.label} if is_wrapped else case.label) | metadata
