"""Keep users' text as text in a terminal and in Markdown, and line it up in columns."""

import re
from collections.abc import Iterable, Sequence

from doceval.core.language import phrase

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_UNSAFE_IN_CODE = re.compile(r"[`|<\\]|\]\(")
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$@#]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}


def visible(text: str, longest: int | None = None) -> str:
    """One line with no control characters, which could rewrite a terminal's screen."""
    if longest and len(text) > longest:
        text = f"{text[: longest - 1]}…"
    return text if text.isprintable() else _CONTROL.sub(lambda mark: repr(mark[0])[1:-1], text)


def prose(text: str, longest: int = 400) -> str:
    """Markdown that shows as exactly this text."""
    return _MARKUP.sub(lambda mark: _ENTITIES.get(mark[0]) or f"\\{mark[0]}", visible(text, longest))


def code(text: str, longest: int = 200) -> str:
    if not text.strip():
        return f"*{phrase('(empty)')}*"
    shown = visible(text, longest)
    return prose(text, longest) if _UNSAFE_IN_CODE.search(shown) else f"`{shown}`"


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def padded(text: str, width: int) -> str:
    return text + " " * (width - _width(text))


def columns(rows: Sequence[Sequence[str]], left: int = 1) -> list[list[str]]:
    """Pad cells to their column's width on screen. The first `left` columns are text; the rest are figures."""
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    padding = [[" " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)] for row in rows]
    return [
        [cell + pad if at < left else pad + cell for at, (cell, pad) in enumerate(zip(row, pads, strict=True))]
        for row, pads in zip(rows, padding, strict=True)
    ]


def text_table(rows: Sequence[Sequence[str]], left: int = 1) -> list[str]:
    return [
        f"  {'  '.join(row)}".rstrip() for row in columns([[visible(cell, 60) for cell in row] for row in rows], left)
    ]


def markdown_table(rows: Sequence[Sequence[str]], left: int = 1) -> list[str]:
    """Cells must be Markdown already."""
    heading, *body = columns(rows, left)
    rule = ["-" * max(_width(cell) - 1, 2) + ("-" if at < left else ":") for at, cell in enumerate(heading)]
    return [*(f"| {' | '.join(row)} |" for row in (heading, rule, *body)), ""]


def named_table(rows: list[list[str]]) -> list[str]:
    """A Markdown table whose first column holds users' names for things."""
    return markdown_table([[prose(row[0]), *row[1:]] for row in rows])


def bullets(lines: Iterable[str], longest: int = 400) -> list[str]:
    return [f"- {prose(line, longest)}" for line in lines]


def section(heading: str, lines: Iterable[str], level: int = 2) -> list[str]:
    lines = list(lines)
    return [f"{'#' * level} {heading}", "", *lines, *([""] if lines[-1] else [])] if lines else []
