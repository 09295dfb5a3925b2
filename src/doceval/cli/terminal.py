"""The terminal manners that all commands share."""

import contextlib
import logging
import os
import signal
import sys
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import click

from doceval.cli.help import Group
from doceval.core.errors import InputError
from doceval.core.language import LANGUAGES, phrase, speaking, translate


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

    say(phrase(kind) + phrase(": ") + visible(translate(message[:4000]), 2000), err=True)


class _Warnings(logging.Handler):
    """Shows the first few. Reports list unpaired files in full."""

    left = 10

    def emit(self, record: logging.LogRecord) -> None:
        self.left -= 1
        if self.left >= 0:
            warn(record.getMessage(), getattr(record, "kind", "Warning"))


def _hang_up(number: int, frame: object) -> None:
    """A closing terminal may signal twice, and the second must not cut short the ending of children."""
    signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


class Commands(Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """The language is settled first, so that help and a mistake in any other option are in it too."""
        words = [part for word in args for part in (word.split("=", 1) if word.startswith("--language=") else [word])]
        asked = [word for before, word in pairwise(words) if before == "--language" and word in LANGUAGES]
        ctx.with_resource(speaking(asked[-1] if asked else ctx.obj))
        return super().parse_args(ctx, args)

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
        except click.UsageError as error:
            warn(error.format_message(), "Error")
            say(phrase("For the options, run: {command} --help", command=(error.ctx or ctx).command_path), err=True)
        except MemoryError:
            warn("the input needs more memory than there is", "Error")
        except BrokenPipeError:
            raise
        except OSError as error:
            warn(f"{error.filename or 'a temporary file'}: {error.strerror}", "Error")
        except KeyboardInterrupt:
            say(phrase("Interrupted."), err=True)
            ctx.exit(130)
        finally:
            log.removeHandler(handler)
        raise SystemExit(2)


def say_paths(paths: dict[str, object]) -> None:
    from doceval.reports.layout import padded, visible

    say(visible(f"{padded(phrase(kind), 6)} → {path}") for kind, path in paths.items() if path)


def say_failed_gates(results: Iterable[Any]) -> None:
    for result in results:
        for failure in result.failed_gates:
            warn(failure, "Gate failed")
