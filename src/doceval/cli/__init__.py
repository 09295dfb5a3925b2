"""The command line. Commands import the engine only when they run, so that --help is quick."""

import click

from doceval.cli import answers, running, scoring
from doceval.cli.terminal import Commands


@click.group(cls=Commands, context_settings={"obj": "en"})
@click.version_option(package_name="doceval-harness")
def main() -> None:
    """Measure structured extraction: what is right, what fails and why, and whether a change helped.

    Exit status: 0 fine; 1 a unit got no answer, or a gate failed; 2 bad input.
    """


SHARED_COMMANDS = (
    answers.import_results,
    answers.export_results,
    answers.export_labels,
    answers.evaluate,
    answers.scan_overlap,
    scoring.compare,
    scoring.check,
    scoring.runs,
    scoring.view,
)
for command in (running.run, scoring.score, *SHARED_COMMANDS):
    main.add_command(command)


@click.command()
def serve_mcp() -> None:
    """Serve doceval's tools over the Model Context Protocol, on standard input and output."""
    from importlib.util import find_spec

    from doceval.core.errors import missing_extra

    if not find_spec("mcp"):
        click.echo(f"Error: {missing_extra('doceval-mcp', 'mcp')}", err=True)
        raise SystemExit(2)
    from doceval.mcp_server import serve

    serve()
