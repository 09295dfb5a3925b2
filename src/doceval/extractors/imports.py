"""Find the user's own Python files that some code imports, without running any of it."""

import dis
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from types import CodeType

from doceval.core.usercode import is_users_file


def nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested(constant)


def with_imports(files: Iterable[Path], roots: Sequence[Path] = ()) -> set[Path]:
    """These files, what they import, and so on. Modules are looked for in `roots`, and where Python would."""
    found, waiting = set[Path](), list(files)
    while waiting:
        if (file := waiting.pop().resolve()) not in found and file.is_file():
            found.add(file)
            with suppress(SyntaxError, ValueError, OSError), warnings.catch_warnings(action="ignore"):
                waiting += imported_files(compile(file.read_bytes(), file, "exec"), file, roots)
    return found


def imported_files(code: CodeType, file: Path, roots: Sequence[Path] = ()) -> Iterator[Path]:
    """An import inside a function counts too."""
    for part in nested(code):
        steps = [step for step in dis.get_instructions(part) if step.opname != "EXTENDED_ARG"]
        for level, members, step in zip(steps, steps[1:], steps[2:], strict=False):
            if step.opname == "IMPORT_NAME":
                for member in members.argval or [""]:
                    name = f"{step.argval}.{member}".strip(".")
                    if level.argval:
                        yield from _files_along(file.joinpath(*[".."] * level.argval).resolve(), name.split("."))
                    else:
                        yield from module_files(name, [file.parent, *roots])
        if {"import_module", "__import__"} & set(part.co_names):
            for name in part.co_consts:
                yield from module_files(name, [file.parent, *roots]) if isinstance(name, str) else ()


def module_files(name: str, roots: Sequence[Path]) -> Iterator[Path]:
    """The user's files that importing `name` runs."""
    top, *rest = parts = name.split(".")
    if not all(part.isidentifier() for part in parts):
        return
    for root in roots:
        yield from _files_along(root / top, rest)
    with suppress(ImportError, ValueError):
        if top not in sys.stdlib_module_names and (spec := find_spec(top)):
            for place in spec.submodule_search_locations or [(spec.origin or "").removesuffix(".py")]:
                yield from _files_along(Path(place), rest)


def _files_along(start: Path, parts: list[str]) -> Iterator[Path]:
    for depth in range(len(parts) + 1):
        place = start.joinpath(*parts[:depth])
        for file in (Path(f"{place}.py"), place / "__init__.py"):
            if is_users_file(str(file)) and file.is_file():
                yield file
