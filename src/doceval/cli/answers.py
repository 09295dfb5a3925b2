"""The commands for saved answers and texts: `import-results`, `export-results`, `evaluate` and `scan-overlap`."""

import json
from functools import partial
from pathlib import Path
from typing import Any

import click

from doceval.cli.common import (
    PATH,
    data_options,
    gate_option,
    language_option,
    limit_option,
    reading_options,
    say,
    warn,
)

_EVALUATION_FILES = ("report.json", "report.html", "summary.json", "summary.md", "units.csv", "fields.csv")


@click.command("import-results")
@click.option("--input", "source", type=PATH, required=True, help="Rows of id, prompt_id, model and response.")
@click.option("--output", type=PATH, required=True, help="The run folder.")
def import_results(source: Path, output: Path) -> None:
    """Add answers that were got elsewhere to a run folder."""
    from doceval.harness.saved import import_answers

    counts = import_answers(source, output)
    if counts["differ"]:
        warn(f"{counts['differ']:,} skipped rows differ from the saved answer; import them under another name")
    say(json.dumps({key: counts[key] for key in ("written", "skipped")}))


@click.command("export-results")
@click.option("--results", type=PATH, required=True, help="The run folder.")
@click.option("--output", type=PATH, required=True, help="The JSONL file to write.")
def export_results(results: Path, output: Path) -> None:
    """Write a run folder's answers as the JSONL that import-results reads."""
    from doceval.harness.saved import export_answers, open_results
    from doceval.jsontext import encode
    from doceval.report.files import check_outputs, replacing

    written = 0
    with open_results(results) as folder:
        check_outputs([output], _answer_files(results))
        with replacing(output) as file:
            for row in export_answers(folder):
                file.write(encode(row) + b"\n")
                written += 1
    say(json.dumps({"written": written}))


def _answer_files(results: Path) -> list[str]:
    return [
        str(path)
        for path in results.iterdir()
        if path.suffix in (".sqlite", ".json") and path.name not in _EVALUATION_FILES
    ]


@click.command()
@data_options
@click.option("--results", type=PATH, required=True, help="The run folder.")
@click.option("--output", type=PATH, required=True, help="The folder for the reports.")
@reading_options
@limit_option
@language_option
@gate_option
def evaluate(results: Path, output: Path, language: str, gates: Any, **data: Any) -> None:
    """Score the answers in a run folder. No model is called."""
    from doceval.cli.reporting import Reports, pass_gates
    from doceval.harness.batches import all_cores
    from doceval.harness.comparing import compare_results
    from doceval.harness.evaluating import UnitTable
    from doceval.harness.gates import check_gates
    from doceval.harness.project import load_project
    from doceval.harness.saved import evaluate_folder, open_results
    from doceval.report.csvfiles import csv_files, csv_rows
    from doceval.report.files import check_outputs, write_text
    from doceval.report.jsonfile import write_json
    from doceval.report.summary import summary_report

    reports = Reports(None, output / "report.json", output / "report.html", gates)
    with all_cores(results) as batches, open_results(results) as folder:
        project = load_project(**data, batches=batches)
        check_gates(project, gates)
        check_outputs([output / name for name in _EVALUATION_FILES], project.files, [data["labels"]])
        with csv_files(output) as write:
            runs, summary = evaluate_folder(project, folder, UnitTable(partial(csv_rows, language), write))
    comparison = compare_results(runs) if len(runs) > 1 else None
    reports.write(runs, comparison)
    write_json(output / "summary.json", summary)
    write_text(output / "summary.md", summary_report(summary, runs, comparison, language))
    for note in dict.fromkeys(note for run in runs for note in run.notes):
        warn(note)
    units = summary["units"]
    if failed := units["network_error"] + units["content_error"]:
        warn(f"{failed:,} units failed to get an answer, and count as wrong.")
    say(str((output / "summary.md").resolve()))
    raise SystemExit(int(not pass_gates(runs, gates) or units["answered"] < units["total"]))


@click.command("scan-overlap")
@click.option("--examples", type=PATH, required=True, help="Rows of id and text: the examples in your prompts.")
@click.option("--tests", type=PATH, required=True, help="Rows of id and text: the test set.")
@click.option("--output", type=PATH, required=True, help="The JSON file to write.")
@click.option(
    "--threshold", type=click.FloatRange(0, 1), default=0.92, help="The least similarity to report. Default: 0.92."
)
def scan_overlap(examples: Path, tests: Path, output: Path, threshold: float) -> None:
    """Find prompt examples that leak test texts."""
    from doceval.load.datasets import load_texts
    from doceval.report.files import check_outputs
    from doceval.report.jsonfile import write_json
    from doceval.scoring.overlap import find_overlap

    known, tested = (
        {case.id: case.text or "" for case in load_texts(path, need_labels=False)} for path in (examples, tests)
    )
    check_outputs([output], [str(examples), str(tests)])
    findings = find_overlap(known, tested, threshold)
    write_json(
        output, {"example_count": len(known), "test_count": len(tested), "threshold": threshold, "findings": findings}
    )
    say(json.dumps({"findings": len(findings)}))
