"""The two `run` commands."""

from collections.abc import Callable
from typing import Any

import click

from doceval.cli.help import Command
from doceval.cli.options import (
    PATH,
    POSITIVE,
    F,
    data_options,
    gate_option,
    limit_option,
    machine_report_options,
    options,
    parser_option,
    precision_option,
    reading_options,
)

_ADAPTER = "openai, anthropic, command, or your own as MODULE:FUNCTION."
_SECONDS = click.FloatRange(0, 1e6, min_open=True)


def _calling_options(retries: int) -> Callable[[F], F]:
    return options(
        click.option("--repeats", type=POSITIVE, default=1, help="Answers to get for each case. Default: 1."),
        limit_option,
        click.option("--concurrency", type=POSITIVE, help="Calls at a time. Default: 16 for APIs, else 1."),
        click.option("--timeout", type=_SECONDS, metavar="SECONDS", help="Time allowed for one call."),
        click.option(
            "--network-retries",
            type=click.IntRange(min=0),
            default=retries,
            help=f"For APIs and commands. Default: {retries}.",
        ),
        click.option("--max-cost", type=click.FloatRange(min=0), metavar="USD", help="Stop before the run costs more."),
        click.option("--fresh", is_flag=True, help="Ask again, and reuse no saved answer. None is destroyed."),
    )


@click.command(cls=Command)
@data_options
@click.option("--extractor", metavar="MODULE:FUNCTION", help="Your function, called as f(doc_bytes, filepath).")
@click.option("--name", help="The extractor's name in reports.")
@click.option("--adapter", metavar="NAME", help=f"Instead of a function: {_ADAPTER}")
@click.option("--adapter-config", type=PATH, help="JSON file that names the models.")
@click.option("--prompts", type=PATH, help="Folder of .txt templates. Default: a plain request.")
@_calling_options(retries=2)
@click.option("--workers", type=POSITIVE, default=1, help="Processes, for a CPU-bound extractor. Default: 1.")
@click.option("--scheduler", metavar="ADDRESS", help="Run functions and commands on this Dask cluster.")
@click.option("--race", is_flag=True, help="Stop each model and prompt once it is surely behind another.")
@click.option(
    "--baseline", metavar="RUN", help="Exit 1 if really worse than this run, and stop as soon as that is sure."
)
@click.option("--run-dir", type=PATH, help="Where answers are saved; name it again to resume.")
@reading_options
@parser_option
@precision_option
@click.option("--output", type=PATH, help="The Markdown report. Default: eval-report-<run id>.md.")
@machine_report_options
@gate_option
@click.option("--quiet", is_flag=True, help="Print only the summary.")
def run(**given: Any) -> None:
    """Run an extractor on documents, save what it returns and, given labels, score it."""
    from doceval.cli.following import run_and_report

    raise SystemExit(run_and_report(given))


@click.command("run", cls=Command)
@click.option("--dataset", type=PATH, required=True, help="Rows of id and text.")
@click.option("--prompts", type=PATH, required=True, help="Folder of .txt templates.")
@click.option("--fields", "--schema", "schema", required=True, metavar="S", help="fields.json or JSON Schema.")
@click.option("--adapter", metavar="NAME", required=True, help=_ADAPTER)
@click.option("--adapter-config", type=PATH, required=True, help="JSON file that names the models.")
@click.option("--output", "run_dir", type=PATH, required=True, help="The run folder; name it again to resume.")
@_calling_options(retries=1)
def run_without_scoring(**given: Any) -> None:
    """Get each model's answers to each prompt and text, and save them."""
    from doceval.cli.following import run_only

    raise SystemExit(run_only(given))
