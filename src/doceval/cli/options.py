"""The options that commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])
PATH = click.Path(path_type=Path)
POSITIVE = click.IntRange(min=1)


def options(*decorators: Callable[[F], F]) -> Callable[[F], F]:
    def apply(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


data_options = options(
    click.option("--docs", type=PATH, help="Folder of documents, searched recursively."),
    click.option("--labels", type=PATH, help="Folder of JSON labels, or a CSV, TSV, XLSX or JSONL file."),
    click.option("--dataset", type=PATH, help="Instead of those two: rows of id, text and reference."),
    click.option(
        "--schema",
        "--fields",
        "schema",
        metavar="S",
        help="fields.json, JSON Schema, a folder of them, or module:Model.",
    ),
)
label_file_options = options(
    click.option("--encoding", metavar="NAME", help="Of input files, such as gbk. Default: as a browser would decide."),
    click.option("--id-key", metavar="KEY", help="The key or column that names each row's document."),
    click.option("--label-key", metavar="A.B", help="Where each row has its label."),
)
reading_options = options(
    click.option(
        "--date-order", type=click.Choice(["DMY", "MDY", "YMD"], case_sensitive=False), help="How to read 03/04/2024."
    ),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark in 1.234 and 1,234."),
    click.option("--ocr", is_flag=True, help="Read scans and pages that are images. Needs the ocr extra."),
    label_file_options,
)
parser_option = click.option(
    "--parser", metavar="MODULE:FUNCTION", help="Your reader of replies, called as f(text). Default: find the JSON."
)
prediction_option = click.option("--prediction-key", metavar="A.B", help="Where each row has its prediction.")
precision_option = click.option(
    "--target-precision", type=float, metavar="SHARE", help="Find what can skip review at this precision, such as 0.99."
)
missing_option = click.option(
    "--allow-missing", is_flag=True, help="Let a gate pass though labelled documents were left out."
)
gate_option = options(
    click.option(
        "--fail-under", multiple=True, metavar="[FIELD=]SHARE", help="Exit 1 below this accuracy. May be repeated."
    ),
    missing_option,
)
limit_option = click.option("--limit", type=POSITIVE, metavar="N", help="Only the first N cases.")
sources_option = click.option(
    "--with-sources", is_flag=True, help="Put the excerpts and page crops behind mismatches in the HTML report."
)
machine_report_options = options(
    click.option("--json-out", type=PATH, help="Write the JSON report here."),
    click.option("--html-out", type=PATH, help="Write the HTML report here."),
    sources_option,
)
