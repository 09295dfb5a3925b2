"""The `structeval` command: doceval's own commands, in Chinese, with a `run` that only saves answers."""

import click

from doceval.cli import SHARED_COMMANDS
from doceval.cli.running import run_without_scoring
from doceval.cli.terminal import Commands


@click.group(cls=Commands, commands=[run_without_scoring, *SHARED_COMMANDS], context_settings={"obj": "zh"})
@click.version_option(package_name="doceval-harness")
def main() -> None:
    """Compare models and prompts on structured extraction from texts."""
