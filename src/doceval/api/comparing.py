"""List past runs, and compare any."""

from typing import Any

from doceval.api.reports import Reports
from doceval.core.comparison import Comparison
from doceval.core.files import PathLike
from doceval.core.language import speaking
from doceval.core.results import PastRun
from doceval.datasets.rows import RowKeys
from doceval.outputs.parsers import Parser, name_parser
from doceval.reports.files import write_text
from doceval.reports.jsonfile import write_comparison
from doceval.reports.markdown import comparison_report
from doceval.runs.comparing import choose_project, compare_records, line_up
from doceval.runs.history import past_runs
from doceval.runs.project import Inputs


def list_runs() -> list[PastRun]:
    """The runs made from the current folder, oldest first."""
    return past_runs()


def compare_runs(
    *runs: Any,
    labels: Any = None,
    dataset: Any = None,
    schema: Any = None,
    docs: PathLike | None = None,
    date_order: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    ocr: bool = False,
    id_key: str | None = None,
    label_key: str | None = None,
    prediction_key: str | None = None,
    parser: Parser | str | None = None,
    target_precision: float | None = None,
    allow_different: bool = False,
    allow_missing: bool = False,
    output: PathLike | None = None,
    json_out: PathLike | None = None,
    html_out: PathLike | None = None,
    with_sources: bool = False,
    language: str = "en",
) -> Comparison:
    """Score runs again under one set of labels and rules, and say whether their gaps are real.

    A run is a result, a name or id from `list_runs`, a run folder, a JSON report, or predictions. The first is the
    baseline. Labels and rules that are not given are those of the newest run. No extractor is called.
    """
    lineup = line_up(runs, encoding, keys := RowKeys(id_key, label_key, prediction_key))
    records = lineup.records
    project, whose = choose_project(
        records,
        Inputs(
            docs,
            labels,
            dataset,
            schema,
            date_order,
            decimal,
            encoding,
            ocr,
            keys,
            name_parser(parser),
            target_precision,
        ),
    )
    reports = Reports(output, json_out, html_out, with_sources=with_sources, language=language)
    predictions = [record.predictions.place for record in records if record.predictions]
    reports.check(project, [file for record in records for file in record.files], predictions)
    comparison = compare_records(project, lineup, whose, allow_different, allow_missing)
    if reports.markdown:
        with speaking(language):
            write_text(reports.markdown, comparison_report(comparison))
    if reports.json:
        write_comparison(reports.json, comparison)
    reports.write_html(project, comparison.results, comparison, runs)
    return comparison
