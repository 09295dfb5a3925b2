"""Evaluate a results folder from Python."""

import os
from pathlib import Path
from typing import Any

from doceval.harness.evaluating import UnitTable
from doceval.harness.project import load_project
from doceval.harness.saved import evaluate_folder, open_results
from doceval.model import Graded, Record, Variant
from doceval.report.csvfiles import FIELD_COLUMNS, UNIT_COLUMNS, field_rows, unit_row
from doceval.scoring.replies import parse_json_object

__all__ = ["evaluate_records", "parse_json_object"]


def evaluate_records(
    *, dataset_path: str | os.PathLike[str], results_dir: str | os.PathLike[str], schema: Any
) -> tuple[Record, list[Record], list[Record]]:
    """Return the contents of summary.json, units.csv and fields.csv."""
    graded: list[tuple[Variant, Graded]] = []
    table = UnitTable(lambda variant, units: [(variant, unit) for unit in units], graded.extend)
    project = load_project(dataset=Path(dataset_path), schema=schema)
    with open_results(Path(results_dir)) as folder:
        summary = evaluate_folder(project, folder, table)[1]
    units = [dict(zip(UNIT_COLUMNS, unit_row(*unit), strict=True)) for unit in graded]
    fields = [dict(zip(FIELD_COLUMNS, row, strict=True)) for unit in graded for row in field_rows(*unit, "zh")]
    return summary, units, fields
