"""Score predictions that already exist."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from doceval.api.reports import Reports
from doceval.core.errors import InputError
from doceval.core.files import PathLike
from doceval.core.results import RunResult
from doceval.datasets.rows import RowKeys, is_path
from doceval.outputs.parsers import Parser, name_parser
from doceval.runs.evaluating import score_record
from doceval.runs.project import Inputs, load_project
from doceval.runs.record import git_commit, read_predictions
from doceval.runs.sharedkeys import require_shared_keys


def score_predictions(
    labels: Any = None,
    predictions: Any = None,
    *,
    schema: Any = None,
    docs_dir: PathLike | None = None,
    dataset: Any = None,
    name: str | None = None,
    date_order: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    ocr: bool = False,
    id_key: str | None = None,
    label_key: str | None = None,
    prediction_key: str | None = None,
    parser: Parser | str | None = None,
    target_precision: float | None = None,
    output: PathLike | None = None,
    json_out: PathLike | None = None,
    html_out: PathLike | None = None,
    with_sources: bool = False,
    fail_under: Any = None,
    allow_missing: bool = False,
    language: str = "en",
) -> RunResult:
    """Score predictions against labels, as `doceval score` does.

    Each is a path, a list of rows with a `filename` or `id`, a dict of rows by id, or a DataFrame. A label with no
    prediction is a failed document. The keywords are the command's options.
    """
    if predictions is None:
        raise InputError("give the predictions to score")
    if (
        is_path(labels)
        and is_path(predictions)
        and Path(labels).is_dir()
        and Path(predictions).resolve() in Path(labels).resolve().parents
    ):
        raise InputError(f"{labels}: the labels are inside the predictions' folder, and would be read as predictions")
    reports = Reports(output, json_out, html_out, fail_under, allow_missing, with_sources, language)
    project = load_project(
        Inputs(
            docs_dir,
            labels,
            dataset,
            schema,
            date_order,
            decimal,
            encoding,
            ocr,
            RowKeys(id_key, label_key, prediction_key),
            name_parser(parser),
            target_precision,
        ),
        need_documents=False,
        predictions=predictions,
    )
    record = read_predictions(predictions, name, encoding, project.inputs.keys)
    record.info = replace(record.info, commit=git_commit())
    reports.check(project, record.files, [predictions])
    result = score_record(project, record)[0]
    require_shared_keys(project, [result])
    reports.write(project, [result], None, [predictions])
    return result
