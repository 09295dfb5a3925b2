"""Turn a file into text or JSON. Every input comes through here."""

import codecs
import hashlib
import io
import json
import logging
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import chardetng_py
import webencodings

from doceval.core.errors import MAX_FILE_BYTES, MAX_RECORD_CHARS, InputError
from doceval.core.jsontext import CUT_OFF, DuplicateKeyError, decode, is_cut_off, scrub

log = logging.getLogger("doceval")
log.addHandler(logging.NullHandler())

PathLike = str | os.PathLike[str]


def read_bytes(path: PathLike) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            if os.fstat(file.fileno()).st_size > MAX_FILE_BYTES:
                raise InputError(f"{path}: the file is larger than the limit of {MAX_FILE_BYTES >> 30} GB")
            return file.readall()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


class Decoder:
    """Turns bytes into text as a browser would, and remembers the choices that a report should state."""

    def __init__(self, encoding: str | None = None) -> None:
        self._stated = None if encoding is None else find_encoding(encoding)
        self._paths: dict[str, dict[str, None]] = {}

    def text(self, data: bytes, path: PathLike) -> str:
        found = chardetng_py.detect(data, allow_utf8=True)
        # One stated encoding covers all the inputs, so it must spare those that are UTF-8. Zero bytes are UTF-16's.
        is_utf8 = found.lower() == "utf-8" and not (self._stated and b"\0" in data)
        try:
            text, used = webencodings.decode(data, found if is_utf8 else self._stated or found, errors="strict")
        except UnicodeError as error:
            raise InputError(f"{path}: not text ({error})") from None
        if used.name != "utf-8" or (self._stated and self._stated.name != "utf-8" and not data.isascii()):
            self._paths.setdefault(used.name, {})[scrub(os.fspath(path))] = None
        return str(text)

    def read(self, path: PathLike) -> str:
        return self.text(read_bytes(path), path)

    @property
    def notes(self) -> list[str]:
        notes = []
        for name, (first, *more) in self._paths.items():
            files = f"{first} and {len(more):,} more were" if more else f"{first} was"
            is_sure = self._stated or name.startswith("utf-")
            notes.append(f"{files} read as {name}{'' if is_sure else '; if that is wrong, give --encoding'}.")
        return notes


def find_encoding(name: str) -> Any:
    """By its name on the web or in Python."""
    try:
        if not (found := webencodings.lookup(name)):
            "a".encode(name)  # Python also has codecs, such as base64, that are not for text.
            codec = codecs.lookup(name)
            found = webencodings.lookup(codec.name.removesuffix("-sig")) or webencodings.Encoding(codec.name, codec)
    except (LookupError, ValueError):
        raise InputError(f"unknown encoding {name!r}; give a name such as utf-8, windows-1252 or gbk") from None
    return found


def to_text(data: bytes, path: PathLike) -> str:
    """For a file that no report speaks of, such as a prompt."""
    decoder = Decoder()
    text = decoder.text(data, path)
    for note in decoder.notes:
        log.warning("%s", note)
    return text


def read_text(path: PathLike) -> str:
    return to_text(read_bytes(path), path)


def lines_of(text: str, start: int = 0) -> Iterator[str]:
    """Split at CR, LF and CRLF only, a piece at a time, so that a large file is never in memory twice."""
    while start < len(text):
        end = text.find("\n", start + (1 << 18)) + 1 or len(text)
        yield from io.StringIO(text[start:end], newline="")
        start = end


def read_json(path: PathLike) -> Any:
    return parse_json(read_text(path), path, 1)


def parse_json(text: str, path: PathLike, line: int) -> Any:
    """Parse text that starts at `line` of a file."""
    try:
        if len(text) > MAX_RECORD_CHARS:
            raise ValueError(f"one record is longer than the limit of {MAX_RECORD_CHARS:,} characters")
        return decode(text)
    except json.JSONDecodeError as error:
        cause = CUT_OFF if is_cut_off(error) else f"invalid JSON at column {error.colno} ({_fault(error)})"
        cause = cause if text.strip() else "the file is empty"
        line += text.count("\n", 0, min(error.pos, len(text.rstrip())))
        raise InputError(f"{path}, line {line}: {cause}") from None
    except ValueError as error:
        if isinstance(error, DuplicateKeyError):
            line += text.count("\n", 0, error.position_in(text))
        raise InputError(f"{path}, line {line}: {error}") from None


def _fault(error: json.JSONDecodeError) -> str:
    """What people type into JSON by habit has plainer words than the decoder's."""
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if rest.startswith(("//", "/*", "#")):
        return "JSON can't have comments"
    if rest.startswith("```"):
        return "remove the Markdown fence around the JSON"
    if before.endswith(",") and rest.startswith(("}", "]")):
        return "remove the comma before this closing bracket"
    if rest.startswith(("'", "\u201c", "\u201d")):
        return "JSON needs straight double quotes"
    return error.msg


def is_stray(name: str) -> bool:
    """Files that Finder, Office and archivers leave beside the user's own."""
    return name.startswith(("._", "~$", ".~lock")) or name in (".DS_Store", "__MACOSX")


def json_files(folder: Path) -> dict[str, str]:
    """The JSON files at the top of a folder, by stem."""
    found: dict[str, str] = {}
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        is_json = entry.name.lower().endswith(".json") and not is_stray(entry.name) and not entry.is_dir()
        if is_json and found.setdefault(entry.name[:-5], entry.path) != entry.path:
            raise InputError(f"{entry.path}: {found[entry.name[:-5]]} has the same name")
    return found
