"""Evaluate a results folder from Python."""

import os
from pathlib import Path
from typing import Any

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
    units: list[Record] = []
    fields: list[Record] = []

    def add(variant: Variant, unit: Graded) -> None:
        units.append(dict(zip(UNIT_COLUMNS, unit_row(variant, unit), strict=True)))
        fields.extend(dict(zip(FIELD_COLUMNS, row, strict=True)) for row in field_rows(variant, unit, "zh"))

    project = load_project(dataset=Path(dataset_path), schema=schema)
    with open_results(Path(results_dir)) as folder:
        return evaluate_folder(project, folder, add)[1], units, fields
