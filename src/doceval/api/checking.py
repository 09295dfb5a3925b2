"""Look at the data before any money is spent on it."""

import os
from pathlib import Path
from typing import Any

from doceval.core.files import PathLike, read_text
from doceval.core.results import Findings
from doceval.core.units import Object
from doceval.datasets.cases import load_texts
from doceval.datasets.rows import RowKeys, is_path
from doceval.extractors.templates import load_templates
from doceval.reports.files import check_outputs
from doceval.reports.jsonfile import write_json
from doceval.runs.checking import check_project
from doceval.runs.project import Inputs, load_project
from doceval.scoring.overlap import find_overlap, leaks_by_prompt


def check(
    labels: Any = None,
    *,
    docs: PathLike | None = None,
    dataset: Any = None,
    schema: Any = None,
    date_order: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    ocr: bool = False,
    id_key: str | None = None,
    label_key: str | None = None,
) -> Findings:
    """Find faults in labels and documents, as `doceval check` does."""
    project = load_project(
        Inputs(docs, labels, dataset, schema, date_order, decimal, encoding, ocr, RowKeys(id_key, label_key)),
        need_documents=docs is not None,
    )
    return check_project(project)


def scan_overlap(examples: Any, tests: Any, *, threshold: float = 0.92, output: PathLike | None = None) -> Object:
    """Find prompt examples that leak test texts. Both are rows of `id` and `text`, in any form.

    `examples` may also be a prompt file or a folder of them.
    """
    tested = load_texts(tests, need_labels=False)
    if are_prompts := _are_prompts(examples):
        templates, files = load_templates(examples)
        known = {f"{name}:{at}": text for name, one in templates.items() for at, text in enumerate(one.examples(), 1)}
    else:
        dataset = load_texts(examples, need_labels=False)
        known, files = {case.id: case.text or "" for case in dataset.cases}, dataset.files
    path = None if output is None else Path(output)
    check_outputs([path], [*files, *tested.files])
    texts = {case.id: case.text or "" for case in tested.cases}
    findings = find_overlap(known, texts, threshold)
    if are_prompts:
        findings = leaks_by_prompt(findings, {name: one.source for name, one in templates.items()}, texts)
    found = {"example_count": len(known), "test_count": len(texts), "threshold": threshold}
    report = found | {"findings": findings}
    if path:
        write_json(path, report)
    return report


def _are_prompts(source: Any) -> bool:
    """A .txt file may also be a table, but only a prompt has a placeholder."""
    if not is_path(source):
        return False
    return os.path.isdir(source) or (Path(source).suffix.lower() in (".txt", ".md") and "{{" in read_text(source))
