"""Look at the data before any money is spent on it."""

from pathlib import Path
from typing import Any

from doceval.core.files import PathLike
from doceval.core.results import Findings
from doceval.core.units import Object
from doceval.datasets.cases import load_texts
from doceval.reports.files import check_outputs
from doceval.reports.jsonfile import write_json
from doceval.runs.checking import check_project
from doceval.runs.project import Inputs, load_project
from doceval.scoring.overlap import find_overlap


def check(
    labels: Any = None,
    *,
    docs: PathLike | None = None,
    dataset: Any = None,
    schema: Any = None,
    date_order: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> Findings:
    """Find faults in labels and documents, as `doceval check` does."""
    project = load_project(
        Inputs(docs, labels, dataset, schema, date_order, decimal, encoding), need_documents=docs is not None
    )
    return Findings(len(project), list(check_project(project)))


def scan_overlap(examples: Any, tests: Any, *, threshold: float = 0.92, output: PathLike | None = None) -> Object:
    """Find prompt examples that leak test texts. Both are rows of `id` and `text`, in any form."""
    datasets = [load_texts(source, need_labels=False) for source in (examples, tests)]
    known, tested = ({case.id: case.text or "" for case in dataset.cases} for dataset in datasets)
    path = None if output is None else Path(output)
    check_outputs([path], [file for dataset in datasets for file in dataset.files])
    found = {"example_count": len(known), "test_count": len(tested), "threshold": threshold}
    report = found | {"findings": find_overlap(known, tested, threshold)}
    if path:
        write_json(path, report)
    return report
