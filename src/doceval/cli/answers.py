"""The commands that move answers and labels in and out, and `evaluate` and `scan-overlap`."""

import json
from pathlib import Path
from typing import Any

import click

import doceval
from doceval.cli.help import Command
from doceval.cli.options import (
    PATH,
    data_options,
    gate_option,
    label_file_options,
    limit_option,
    parser_option,
    precision_option,
    reading_options,
    sources_option,
)
from doceval.cli.terminal import say, say_failed_gates, warn
from doceval.core.language import current_language


@click.command("import-results", cls=Command)
@click.option(
    "--input",
    "source",
    type=PATH,
    required=True,
    help="Rows of id and response, OpenAI's or Anthropic's batch output, or a folder of unit files.",
)
@click.option("--output", type=PATH, required=True, help="The run folder.")
@click.option(
    "--model", help="For rows that name none, and for all of a batch. Default: the batch's, or the file's name."
)
@click.option("--prompt-id", help="For rows that name none.")
def import_results(source: Path, output: Path, **names: str | None) -> None:
    """Add answers that were got elsewhere to a run folder."""
    say(json.dumps(doceval.import_results(source, output, **names)))


@click.command("export-results", cls=Command)
@click.option("--results", type=PATH, required=True, help="The run folder.")
@click.option("--output", type=PATH, required=True, help="The JSONL file to write.")
def export_results(results: Path, output: Path) -> None:
    """Write a run folder's answers as the JSONL that import-results reads."""
    say(json.dumps({"written": len(doceval.export_results(results, output))}))


@click.command("export-labels", cls=Command)
@click.option("--labels", type=PATH, help="The labels, in any form.")
@click.option("--dataset", type=PATH, help="Or rows of id, text and reference.")
@click.option("--docs", type=PATH, help="The documents, so that corrections to any that have changed lapse.")
@click.option("--output", type=PATH, required=True, help="The .jsonl or .json file to write.")
@label_file_options
def export_labels(**given: Any) -> None:
    """Write the labels with their corrections applied."""
    say(json.dumps({"written": len(doceval.export_labels(**given))}))


@click.command(cls=Command)
@data_options
@click.option("--results", type=PATH, required=True, help="The run folder.")
@click.option("--output", type=PATH, required=True, help="The folder for the reports.")
@reading_options
@parser_option
@precision_option
@limit_option
@sources_option
@gate_option
def evaluate(results: Path, **given: Any) -> None:
    """Score the answers in a run folder. No model is called."""
    from doceval.reports.confidence import confidence_lines
    from doceval.reports.layout import visible
    from doceval.reports.words import losses

    evaluation = doceval.evaluate(results, language=current_language(), **given)
    for note in dict.fromkeys(note for result in evaluation.results for note in result.notes + losses(result)):
        warn(note)
    units = evaluation.summary["units"]
    if failed := units["network_error"] + units["content_error"]:
        warn(f"{failed:,} units failed to get an answer, and count as wrong.")
    for result in evaluation.results if given["target_precision"] else ():
        say(
            (visible(f"{result.extractor_name}: {line}", 500) for line in confidence_lines(result.confidence)), err=True
        )
    say(str((given["output"] / "summary.md").resolve()))
    say_failed_gates(evaluation.results)
    raise SystemExit(int(not evaluation.passed))


@click.command("scan-overlap", cls=Command)
@click.option(
    "--examples",
    type=PATH,
    required=True,
    help="The examples in your prompts: rows of id and text, a prompt file, or a folder of them.",
)
@click.option("--tests", type=PATH, required=True, help="Rows of id and text: the test set.")
@click.option("--output", type=PATH, required=True, help="The JSON file to write.")
@click.option(
    "--threshold", type=click.FloatRange(0, 1), default=0.92, help="The least similarity to report. Default: 0.92."
)
def scan_overlap(examples: Path, tests: Path, output: Path, threshold: float) -> None:
    """Find prompt examples that leak test texts."""
    report = doceval.scan_overlap(examples, tests, threshold=threshold, output=output)
    say(json.dumps({"findings": len(report["findings"])}))
