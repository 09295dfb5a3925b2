"""Find the user's own files in a folder."""

import os
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from doceval.core.errors import InputError
from doceval.core.files import is_stray

_REPORT_START = re.compile(
    rb'\{\s*"run_id": ?"\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d|<!doctype html>.*<title>doceval report<'
    rb"|# (Extraction Eval Report|Models and Prompts|Structured Extraction Evaluation)\r?\n"
    + "|# (抽取评测报告|模型与提示词|结构化抽取评测报告)\r?\n".encode(),
    re.DOTALL,
)


def files_in(folder: Path, apart: Iterable[str] = (), *, skip_unreadable: bool = False) -> Iterator[str]:
    """Paths within the folder, with forward slashes. Links are followed, but no folder is entered twice.

    Subfolders that are `apart` hold another of the inputs, and are not entered.
    """
    seen = {*map(str, folder.resolve().parents), *map(os.path.realpath, apart)} - {str(folder.resolve())}
    pending = deque([(str(folder), "")])
    while pending:
        parent, prefix = pending.popleft()
        if (real := os.path.realpath(parent)) in seen or (prefix and os.path.exists(f"{parent}/run.sqlite")):
            continue
        seen.add(real)
        try:
            entries = sorted(os.scandir(parent), key=lambda entry: entry.name)
        except OSError as error:
            if skip_unreadable:
                continue
            raise InputError(f"{parent}: {error.strerror}") from None
        for entry in entries:
            if is_stray(entry.name):
                continue
            if not (os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()):
                yield prefix + entry.name
            elif not entry.name.startswith("."):
                # Links come last, so that a folder goes by its own name if it has one here.
                (pending.append if entry.is_symlink() else pending.appendleft)((entry.path, f"{prefix}{entry.name}/"))


def json_tree(folder: Path, apart: Iterable[str] = ()) -> dict[str, str]:
    """The JSON files at any depth, by their path without the extension."""
    found: dict[str, str] = {}
    root = os.path.join(folder, "")
    for name in sorted(files_in(folder, apart)):
        path = root + name.replace("/", os.sep)
        is_input = name.lower().endswith(".json") and not ("/" in name and is_report(path))
        if is_input and found.setdefault(name[:-5], path) != path:
            raise InputError(f"{path}: {found[name[:-5]]} has the same name")
    return found


def is_report(path: str) -> bool:
    """Whether doceval wrote this file."""
    if path.lower().endswith((".json", ".md", ".html")):
        with suppress(OSError), open(path, "rb", buffering=0) as file:
            return bool(_REPORT_START.match(file.read(1024)))
    return False
