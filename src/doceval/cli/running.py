"""The two `run` commands."""

from collections.abc import Callable
from typing import Any

import click

from doceval.cli.common import (
    PATH,
    POSITIVE,
    F,
    data_options,
    gate_option,
    language_option,
    limit_option,
    machine_report_options,
    options,
    reading_options,
)  # fmt: skip

_ADAPTERS = click.Choice(["openai", "anthropic", "command"])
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
        language_option,
    )


@click.command()
@data_options
@click.option("--extractor", metavar="MODULE:FUNCTION", help="Your function, called as f(doc_bytes, filepath).")
@click.option("--name", help="The extractor's name in reports.")
@click.option("--adapter", type=_ADAPTERS, help="Instead of a function: call an API or a command.")
@click.option("--adapter-config", type=PATH, help="JSON file that names the models.")
@click.option("--prompts", type=PATH, help="Folder of .txt templates. Default: a plain request.")
@_calling_options(retries=2)
@click.option("--workers", type=POSITIVE, default=1, help="Processes, for a CPU-bound extractor. Default: 1.")
@click.option("--scheduler", metavar="ADDRESS", help="Run functions and commands on this Dask cluster.")
@click.option("--run-dir", type=PATH, help="Where answers are saved; name it again to resume.")
@reading_options
@click.option("--output", type=PATH, help="The Markdown report. Default: eval-report-<run id>.md.")
@machine_report_options
@gate_option
@click.option("--quiet", is_flag=True, help="Print only the summary.")
def run(**given: Any) -> None:
    """Run an extractor on labelled documents, and score it."""
    if bool(given["extractor"]) == bool(given["adapter"]):
        raise click.UsageError("Give either --extractor, or --adapter with --adapter-config.")
    if bool(given["adapter"]) != bool(given["adapter_config"]) or (given["prompts"] and not given["adapter"]):
        raise click.UsageError("--adapter needs --adapter-config, and both go with --prompts instead of --extractor.")
    from doceval.cli.runner import RunOptions, run_and_score

    raise SystemExit(run_and_score(RunOptions(**given)))


@click.command("run")
@click.option("--dataset", type=PATH, required=True, help="Rows of id and text.")
@click.option("--prompts", type=PATH, required=True, help="Folder of .txt templates.")
@click.option("--fields", "--schema", "schema", required=True, metavar="S", help="fields.json or JSON Schema.")
@click.option("--adapter", type=_ADAPTERS, required=True)
@click.option("--adapter-config", type=PATH, required=True, help="JSON file that names the models.")
@click.option("--output", "run_dir", type=PATH, required=True, help="The run folder; name it again to resume.")
@_calling_options(retries=1)
def run_without_scoring(**given: Any) -> None:
    """Get each model's answers to each prompt and text, and save them."""
    from doceval.cli.runner import RunOptions, run_only

    raise SystemExit(run_only(RunOptions(**given)))
