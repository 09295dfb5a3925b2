"""Prompt templates: their messages, and the placeholders in them."""

import difflib
import os
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from doceval.core.errors import InputError
from doceval.core.files import is_stray, read_text
from doceval.core.jsontext import scrub
from doceval.core.units import Turn

_ROLE = re.compile(r"^---[^\S\n]*(system|user|assistant)[^\S\n]*---[^\S\n]*$\n?", re.IGNORECASE | re.MULTILINE)
# Doubled braces around JSON, as format strings have them, are no placeholder.
_PLACEHOLDER = re.compile(r"\{\{[^\S\n]*(\w[\w .-]*?)[^\S\n]*\}\}")
TEXT, SCHEMA, FIELDS = "text", "schema", "fields"


@dataclass(frozen=True)
class Template:
    source: str
    where: str

    def __post_init__(self) -> None:
        if not re.fullmatch("s?(ua)*u", "".join(role[0] for role, _ in self.turns)):
            rule = "after any system message, user and assistant must take turns, and the user ends"
            raise InputError(f"{self.where}: {rule}")

    @property
    def turns(self) -> list[Turn]:
        """The last is the user's message about the document."""
        before, *parts = _ROLE.split(self.source)
        if not parts or before.strip():
            return [("user", self.source)]
        return [(role.lower(), text.strip("\n")) for role, text in zip(parts[::2], parts[1::2], strict=True)]

    def placeholders(self) -> Iterator[tuple[str, int]]:
        """Each name with its line."""
        return ((mark[1], self.source.count("\n", 0, mark.start()) + 1) for mark in _PLACEHOLDER.finditer(self.source))

    def uses(self, name: str) -> bool:
        return any(found == name for found, _ in self.placeholders())

    def refuse_unknown(self, columns: Collection[str], label_keys: Collection[str]) -> None:
        for name, line in self.placeholders():
            if name not in (known := [TEXT, SCHEMA, FIELDS, *columns]):
                close = difflib.get_close_matches(name, known, 1)
                hint = f"did you mean {{{{{close[0]}}}}}?" if close else f"the placeholders are {', '.join(known[:20])}"
                if name.partition(".")[0] in ("reference", *label_keys):
                    hint = "it is part of the label, which never goes into a prompt"
                raise InputError(f"{self.where}, line {line}: can't fill in {{{{{name}}}}}; {hint}")

    def examples(self) -> list[str]:
        """The passages that may be examples: each message, paragraph and line, less its placeholders."""
        messages = [_PLACEHOLDER.sub("\n\n", text) for role, text in self.turns]
        parts = [part for text in messages for part in (text, *re.split(r"\n\s*\n", text), *text.splitlines())]
        return list(dict.fromkeys(filter(None, map(str.strip, parts))))


def fill(text: str, value_of: Callable[[str], str]) -> tuple[str, int]:
    """In one pass, so that a placeholder inside a value stays. Also returns the length before the first that varies."""
    varying = next((mark.start() for mark in _PLACEHOLDER.finditer(text) if mark[1] not in (SCHEMA, FIELDS)), len(text))
    start, rest = (_PLACEHOLDER.sub(lambda mark: value_of(mark[1]), part) for part in (text[:varying], text[varying:]))
    return start + rest, len(start)


def load_templates(source: Any) -> tuple[dict[str, Template], list[str]]:
    """Each template by its prompt id, and the files read. `source` is a folder of them, one, or a dict of texts."""
    if isinstance(source, dict):
        found, files = [(f"the prompt {name!r}", str(name), str(text)) for name, text in source.items()], []
    else:
        if not os.path.exists(source):
            raise InputError(f"{source}: no such folder of prompts")
        path = Path(source)
        files = [file for file in sorted(path.iterdir()) if _is_prompt(file)] if path.is_dir() else [path]
        found = [(str(file), file.stem, read_text(file)) for file in files]
    if not found:
        raise InputError(f"{source}: no .txt prompts found")
    # Line ends are the editor's choice, and must not make saved answers look stale.
    templates = {scrub(name): Template(re.sub(r"\r\n?", "\n", scrub(text)), where) for where, name, text in found}
    return templates, list(map(str, files))


def _is_prompt(file: Path) -> bool:
    return file.suffix.lower() == ".txt" and file.is_file() and not is_stray(file.name)
