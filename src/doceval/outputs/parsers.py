"""The user's own reader of replies. A run's record keeps it by name."""

import os
import sys
from collections.abc import Callable
from typing import Any

from doceval.core.errors import InputError, describe
from doceval.core.jsontext import plain, scrub
from doceval.core.units import Output
from doceval.core.usercode import import_named, import_own

Parser = Callable[[str], Any]

_LONGEST_REASON = 160
# Functions that can't be imported, such as lambdas, by the names that they were given.
_unnamed: dict[str, Parser] = {}


def name_parser(parser: Parser | str | None) -> str | None:
    """The name under which `find_parser` finds it."""
    if parser is None or isinstance(parser, str):
        find_parser(parser)
        return parser
    if not callable(parser):
        raise InputError("the parser must be a function, or its name as 'module:function'")
    module, attribute = getattr(parser, "__module__", None) or "", getattr(parser, "__name__", type(parser).__name__)
    if getattr(sys.modules.get(module), attribute, None) is parser:
        return f"{module}:{attribute}"
    _unnamed[name := f"{module}:{attribute}#{os.urandom(4).hex()}"] = parser
    return name


def find_parser(name: str | None) -> Parser | None:
    return None if name is None else _unnamed.get(name) or import_named(name, "parser")


def recall_parser(name: str | None, is_report: bool) -> Parser | None:
    """The parser that a record names. Anyone may have written a report."""
    try:
        return import_own(name, "parser") if is_report and name and name not in _unnamed else find_parser(name)
    except InputError as error:
        cause = str(error).removesuffix("; give --schema")
        raise InputError(f"the run was read with a parser, but {cause}; give --parser") from None


def parse_with(parser: Parser, text: str) -> tuple[Output | None, str]:
    """Return what it read and "", or None and the reason."""
    try:
        output = plain(found := parser(text))
    except (Exception, SystemExit) as error:
        return None, f"the parser raised {scrub(describe(error)).splitlines()[0][:_LONGEST_REASON]}"
    if type(output) is list or (type(output) is dict and output):
        return output, ""
    return None, f"the parser returned {'nothing' if output in (None, {}) else f'{type(found).__name__}, not a dict'}"
