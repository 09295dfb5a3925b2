"""The JSON reports."""

import json
import re
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any

import msgspec

from doceval.jsontext import encode
from doceval.report.files import replacing
from doceval.spool import Spool
from doceval.types import Comparison, RunResult


def _escaped(data: bytes) -> bytes:
    """Plain ASCII, so that a script reads the file rightly whatever its system's default encoding."""
    return (
        data
        if data.isascii()
        else re.sub(r"[^\x00-\x7f]+", lambda run: json.dumps(run[0])[1:-1], data.decode()).encode()
    )


def write_json(path: Path, value: Any) -> None:
    with replacing(path) as file:
        file.write(_escaped(msgspec.json.format(encode(value), indent=2)) + b"\n")


def write_runs(path: Path, results: list[RunResult], comparison: Comparison | None) -> None:
    """One run is the whole report. Several go under `variants`, with their comparison."""
    with replacing(path) as file:
        file.writelines(map(_escaped, _run(results[0]) if len(results) == 1 else _variants(results, comparison)))
        file.write(b"\n")


def _variants(results: list[RunResult], comparison: Comparison | None) -> Iterator[bytes]:
    yield b'{"run_id": %b,\n"comparison": %b,\n"variants": [' % (encode(results[0].run_id), encode(comparison))
    for index, result in enumerate(results):
        yield b",\n" if index else b"\n"
        yield from _run(result)
    yield b"]}"


def _run(result: RunResult) -> Iterator[bytes]:
    """Documents are streamed, one to a line."""
    for index, field in enumerate(fields(result)):
        yield b'%b\n  "%b": ' % (b"," if index else b"{", field.name.encode())
        if field.name != "documents":
            yield msgspec.json.format(encode(getattr(result, field.name)), indent=2).replace(b"\n", b"\n  ")
            continue
        documents = result.documents
        lines = (
            map(documents.encoded, range(len(documents))) if isinstance(documents, Spool) else map(encode, documents)
        )
        yield b"["
        for position, line in enumerate(lines):
            yield (b",\n    " if position else b"\n    ") + line
        yield b"\n  ]"
    yield b"\n}"
