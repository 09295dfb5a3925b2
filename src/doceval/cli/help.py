"""`--help` in groups and in the reader's language, and `--language` on every command."""

from collections.abc import Iterable
from inspect import cleandoc
from typing import Any

import click

from doceval.core.language import LANGUAGES, phrase

_OPTIONS = {
    "Data": "docs labels dataset schema predictions",
    "Extractor": "extractor adapter adapter-config prompts",
    "Calls": "repeats limit concurrency workers timeout network-retries max-cost scheduler race run-dir fresh",
    "Reading files and replies": "date-order decimal encoding ocr id-key label-key prediction-key parser",
    "Reports": "name output json-out html-out with-sources target-precision quiet",
    "Gates": "fail-under fail-on-regression baseline allow-missing allow-different",
}
_COMMANDS = {
    "Score": "run score evaluate",
    "Look and decide": "view compare runs",
    "Check the data": "check scan-overlap",
    "Move answers and labels": "import-results export-results export-labels",
}
# A short list reads best whole.
_MOST_UNGROUPED = 9


class Command(click.Command):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        about = (
            "Of all that is printed and drawn, and of the {{schema}} instructions. Default: en, or zh for structeval."
        )
        self.params.append(click.Option(["--language"], type=click.Choice(LANGUAGES), expose_value=False, help=about))

    def format_usage(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        formatter.write_usage(ctx.command_path, " ".join(self.collect_usage_pieces(ctx)), phrase("Usage: "))

    def format_help_text(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.indentation():
            for paragraph in _paragraphs(self):
                formatter.write_paragraph()
                formatter.write_text(paragraph)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        rows = {}
        for option in self.get_params(ctx):
            if isinstance(option, click.Option) and (record := option.get_help_record(ctx)):
                required = f" {phrase('(required)')}" * option.required
                name = "schema" if option.name == "schema" else option.opts[0].removeprefix("--")
                rows[name] = record[0], phrase(option.help or "") + required
        is_long = len(rows) > _MOST_UNGROUPED
        _write_groups(formatter, _OPTIONS if is_long else {}, rows, phrase("Other") if is_long else phrase("Options"))


class Group(Command, click.Group):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        rows = {name: (name, next(iter(_paragraphs(command)))) for name, command in self.commands.items()}
        _write_groups(formatter, _COMMANDS, rows, phrase("Other"))
        super().format_options(ctx, formatter)


def _paragraphs(command: click.Command) -> Iterable[str]:
    return (phrase(" ".join(paragraph.split())) for paragraph in cleandoc(command.help or "").split("\n\n"))


def _write_groups(
    formatter: click.HelpFormatter, groups: dict[str, str], rows: dict[str, tuple[str, str]], rest: str
) -> None:
    sections = {
        phrase(title): [rows.pop(one) for one in names.split() if one in rows] for title, names in groups.items()
    }
    for title, listed in (sections | {rest: list(rows.values())}).items():
        if listed:
            with formatter.section(title):
                formatter.write_dl(listed)
