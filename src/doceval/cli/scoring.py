"""The commands that call no extractor: `score`, `compare`, `runs`, `view` and `check`."""

import json
import sys
import threading
from pathlib import Path
from typing import Any

import click

import doceval
from doceval.cli.help import Command
from doceval.cli.options import (
    PATH,
    data_options,
    gate_option,
    machine_report_options,
    missing_option,
    parser_option,
    precision_option,
    prediction_option,
    reading_options,
)
from doceval.cli.terminal import say, say_failed_gates, say_paths, warn
from doceval.core.language import current_language, phrase


def _say_reports(given: dict[str, Any]) -> None:
    say_paths({"Report": given["output"], "JSON": given["json_out"], "HTML": given["html_out"]})


@click.command(cls=Command)
@data_options
@click.option("--predictions", type=PATH, required=True, help="The outputs to score, in any form that labels take.")
@prediction_option
@click.option("--name", help="The run's name in reports. Default: that of the predictions.")
@reading_options
@parser_option
@precision_option
@click.option("--output", type=PATH, help="Write the Markdown report here.")
@machine_report_options
@gate_option
def score(docs: Path | None, **given: Any) -> None:
    """Score predictions that already exist."""
    from doceval.reports.console import run_summary

    result = doceval.score_predictions(docs_dir=docs, language=current_language(), **given)
    say(run_summary([result], None))
    _say_reports(given)
    say_failed_gates([result])
    raise SystemExit(int(bool(result.failed_gates or result.failed)))


@click.command(cls=Command)
@click.argument("runs", metavar="RUN RUN...", nargs=-1, required=True)
@data_options
@reading_options
@parser_option
@precision_option
@click.option(
    "--fail-on-regression",
    is_flag=True,
    help="Exit 1 if a run is really worse than its baseline, overall or in a field.",
)
@missing_option
@prediction_option
@click.option("--allow-different", is_flag=True, help="Pair a document even if its content differs between runs.")
@click.option("--output", type=PATH, help="Write Markdown for a pull request's comment here.")
@machine_report_options
def compare(runs: tuple[str, ...], fail_on_regression: bool, **given: Any) -> None:
    """Score runs under one set of labels and rules, and say whether their gaps are real.

    A RUN is a name or id from `doceval runs`, a run folder, a JSON report, or predictions. The first is the baseline.
    Labels and rules that are not given are those of the newest run. No extractor is called.
    """
    from doceval.reports.console import comparison_summary

    comparison = doceval.compare_runs(*runs, language=current_language(), **given)
    say(comparison_summary(comparison))
    _say_reports(given)
    if fail_on_regression and comparison.failed_gates:
        for failure in comparison.failed_gates:
            warn(failure, "Gate failed")
        raise SystemExit(1)


@click.command(cls=Command)
@click.option("--json", "as_json", is_flag=True, help="Print a JSON list.")
def runs(as_json: bool) -> None:
    """List the runs made from this folder, oldest first."""
    from doceval.reports.console import runs_table

    found = doceval.list_runs()
    say(json.dumps([vars(run) for run in found], indent=2) if as_json else runs_table(found))


@click.command(cls=Command)
@click.argument("runs", metavar="[RUN]...", nargs=-1)
@data_options
@reading_options
@parser_option
@precision_option
@prediction_option
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, help="The port to listen on. Default: any that is free."
)
@click.option("--no-open", is_flag=True, help="Only print the address.")
def view(runs: tuple[str, ...], no_open: bool, **given: Any) -> None:
    """Look through runs in a browser, with each value on its page.

    A RUN is anything that `compare` takes. With none, it shows all the runs made from this folder.
    """
    with doceval.view(*runs, language=current_language(), **given) as viewer:
        say([phrase("Open {address}", address=viewer.address), phrase("Press Ctrl-C to stop.")])
        if sys.stdout.isatty() and not no_open:
            click.launch(viewer.address)
        threading.Event().wait()


@click.command(cls=Command)
@data_options
@reading_options
@click.option("--all", "show_all", is_flag=True, help="List every finding, not the first 20 of each kind.")
def check(show_all: bool, **given: Any) -> None:
    """Find faults in documents and labels, before any money is spent."""
    from doceval.reports.console import findings_summary

    findings = doceval.check(**given)
    say(findings_summary(findings, None if show_all else 20))
    raise SystemExit(int(not findings.passed))
