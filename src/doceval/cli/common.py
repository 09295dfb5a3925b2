"""The options and the terminal manners that all commands share."""

import contextlib
import gc
import logging
import os
import signal
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

import click

from doceval.errors import InputError

F = TypeVar("F", bound=Callable[..., Any])
PATH = click.Path(path_type=Path)
POSITIVE = click.IntRange(min=1)


def say(lines: str | Iterable[str], *, err: bool = False) -> None:
    """A reader that goes away, as `head` does, must not stop a paid run or its reports."""
    stream = sys.stderr if err else sys.stdout
    if stream is None:
        return
    try:
        stream.write("".join(f"{line}\n" for line in ([lines] if isinstance(lines, str) else lines)))
        stream.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def warn(message: str, kind: str = "Warning") -> None:
    from doceval.report.layout import visible

    say(f"{kind}: {visible(message, 2000)}", err=True)


class _Warnings(logging.Handler):
    """Shows the first few. Reports list unpaired files in full."""

    left = 10

    def emit(self, record: logging.LogRecord) -> None:
        self.left -= 1
        if self.left >= 0:
            warn(record.getMessage())


class Commands(click.Group):
    def main(self, *args: Any, **kwargs: Any) -> Any:
        for stream in (sys.stdout, sys.stderr):
            with contextlib.suppress(AttributeError):
                stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
        return super().main(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        # Scoring makes millions of small objects and no cycles, so the collector can rest.
        gc.set_threshold(100_000)
        with contextlib.suppress(ValueError):
            signal.signal(signal.SIGTERM, signal.default_int_handler)
        log, handler = logging.getLogger("doceval"), _Warnings()
        log.addHandler(handler)
        try:
            return super().invoke(ctx)
        except InputError as error:
            warn(str(error), "Error")
        except MemoryError:
            warn("the input needs more memory than there is", "Error")
        except BrokenPipeError:
            raise
        except OSError as error:
            warn(f"{error.filename or 'a temporary file'}: {error.strerror}", "Error")
        except KeyboardInterrupt:
            say("Interrupted.", err=True)
            ctx.exit(130)
        finally:
            log.removeHandler(handler)
            gc.freeze()
        raise SystemExit(2)


def _read_gate(text: str) -> tuple[str | None, float]:
    field, _, figure = text.rpartition("=")
    try:
        least = float(figure.removesuffix("%")) / (100 if figure.endswith("%") else 1)
    except ValueError:
        least = -1
    if not 0 <= least <= 1:
        raise ValueError(f"{text!r} must be a share such as 0.9 or 90%, or FIELD=0.9")
    return field.strip() or None, round(least, 12)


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
reading_options = options(
    click.option(
        "--date-order", type=click.Choice(["DMY", "MDY", "YMD"], case_sensitive=False), help="How to read 03/04/2024."
    ),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark in 1.234 and 1,234."),
)
gate_option = click.option(
    "--fail-under",
    "gates",
    type=_read_gate,
    multiple=True,
    metavar="[FIELD=]SHARE",
    help="Exit 1 below this accuracy. May be repeated.",
)
limit_option = click.option("--limit", type=POSITIVE, metavar="N", help="Only the first N cases.")
language_option = click.option(
    "--language",
    type=click.Choice(["en", "zh"]),
    default=lambda: click.get_current_context().obj or "en",
    help="Of summary.md and the {{schema}} instructions. Default: en for doceval, zh for structeval.",
)
machine_report_options = options(
    click.option("--json-out", type=PATH, help="Write the JSON report here."),
    click.option("--html-out", type=PATH, help="Write the HTML report here."),
)
