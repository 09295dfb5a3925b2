"""The options and the terminal manners that all commands share."""

import contextlib
import logging
import os
import signal
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

import click

from doceval.core.errors import InputError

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
    from doceval.reports.layout import visible

    say(f"{kind}: {visible(message, 2000)}", err=True)


class _Warnings(logging.Handler):
    """Shows the first few. Reports list unpaired files in full."""

    left = 10

    def emit(self, record: logging.LogRecord) -> None:
        self.left -= 1
        if self.left >= 0:
            warn(record.getMessage())


def _hang_up(number: int, frame: object) -> None:
    """A closing terminal may signal twice, and the second must not cut short the ending of children."""
    signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


class Commands(click.Group):
    def main(self, *args: Any, **kwargs: Any) -> Any:
        for stream in (sys.stdout, sys.stderr):
            with contextlib.suppress(AttributeError):
                stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
        return super().main(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        with contextlib.suppress(ValueError):
            signal.signal(signal.SIGTERM, signal.default_int_handler)
            # Under nohup it is ignored, and stays so.
            if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
                signal.signal(signal.SIGHUP, _hang_up)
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
        raise SystemExit(2)


def say_paths(paths: dict[str, object]) -> None:
    from doceval.reports.layout import visible

    say(visible(f"{kind:<6} → {path}") for kind, path in paths.items() if path)


def say_failed_gates(results: Iterable[Any]) -> None:
    for result in results:
        for failure in result.failed_gates:
            warn(failure, "Gate failed")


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
language_option = click.option(
    "--language",
    type=click.Choice(["en", "zh"]),
    default=lambda: click.get_current_context().obj or "en",
    help="Of summary.md and the {{schema}} instructions. Default: en for doceval, zh for structeval.",
)
sources_option = click.option(
    "--with-sources", is_flag=True, help="Put the excerpts and page crops behind mismatches in the HTML report."
)
machine_report_options = options(
    click.option("--json-out", type=PATH, help="Write the JSON report here."),
    click.option("--html-out", type=PATH, help="Write the HTML report here."),
    sources_option,
)
