"""The commands that judge: `score`, `compare` and `check`."""

from pathlib import Path
from typing import Any

import click

from doceval.cli.common import PATH, data_options, gate_option, machine_report_options, reading_options, say, warn


@click.command()
@data_options
@click.option("--predictions", type=PATH, required=True, help="In any form that labels take.")
@click.option("--name", help="The run's name in reports. Default: that of the predictions.")
@reading_options
@click.option("--output", type=PATH, help="Write the Markdown report here.")
@machine_report_options
@gate_option
def score(
    predictions: Path,
    name: str | None,
    output: Path | None,
    json_out: Path | None,
    html_out: Path | None,
    gates: Any,
    **data: Any,
) -> None:
    """Score predictions that already exist."""
    from doceval.cli.reporting import Reports
    from doceval.harness.batches import all_cores
    from doceval.harness.evaluating import evaluate_predictions
    from doceval.harness.project import load_project

    reports = Reports(output, json_out, html_out, gates)
    with all_cores(data["labels"], data["dataset"]) as batches:
        project = load_project(**data, need_documents=False, batches=batches)
        records = project.read_predictions(predictions)
        reports.check(project, [data["labels"], predictions])
        result = evaluate_predictions(project, records, name)
    raise SystemExit(int(not reports.finish([result], None) or result.failed > 0))


@click.command()
@click.argument("reports", type=PATH, nargs=-1, required=True)
@click.option("--fail-on-regression", is_flag=True, help="Exit 1 if a run is really worse than the first.")
@click.option(
    "--allow-different", is_flag=True, help="Compare the shared documents of runs that were not scored alike."
)
@machine_report_options
def compare(
    reports: tuple[Path, ...],
    fail_on_regression: bool,
    allow_different: bool,
    json_out: Path | None,
    html_out: Path | None,
) -> None:
    """Say whether the gaps between runs are real.

    REPORTS are JSON reports, or folders that `evaluate` wrote. The first is the baseline.
    """
    from doceval.cli.reporting import say_paths
    from doceval.harness.comparing import compare_results, load_runs
    from doceval.report.console import comparison_summary
    from doceval.report.files import check_outputs
    from doceval.report.html import write_html
    from doceval.report.jsonfile import write_json

    runs = load_runs(reports)
    check_outputs((json_out, html_out), (str(path / "report.json" if path.is_dir() else path) for path in reports))
    comparison = compare_results(runs, allow_different)
    if json_out:
        write_json(json_out, comparison)
    if html_out:
        write_html(html_out, runs, comparison)
    say(comparison_summary(comparison))
    say_paths({"JSON": json_out, "HTML": html_out})
    if fail_on_regression and comparison.regression:
        warn(f"a run is worse than {runs[0].extractor_name} by more than noise", "Gate failed")
        raise SystemExit(1)


@click.command()
@data_options
@reading_options
@click.option("--all", "show_all", is_flag=True, help="List every finding, not the first 20 of each kind.")
def check(show_all: bool, **data: Any) -> None:
    """Find faults in documents and labels, before any money is spent."""
    from doceval.harness.checking import check_project
    from doceval.harness.project import load_project
    from doceval.report.console import findings_summary

    project = load_project(**data, need_documents=data["docs"] is not None)
    findings = list(check_project(project))
    say(findings_summary(findings, len(project.dataset), None if show_all else 20))
    raise SystemExit(int(any(finding.is_error for finding in findings)))
