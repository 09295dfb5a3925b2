"""Read JSON reports back, for comparing."""

from pathlib import Path
from typing import Any

import msgspec

from doceval.errors import InputError
from doceval.load.text import read_text
from doceval.spool import Spool
from doceval.types import DocResult, RunResult

_Parts = dict[str, msgspec.Raw]


def spool_of_documents() -> Spool[DocResult]:
    return Spool(msgspec.json.Decoder(DocResult).decode)


def load_report(path: Path) -> list[RunResult]:
    """The runs in a report: one, or one for each variant. A folder stands for its report.json."""
    path = path / "report.json" if path.is_dir() else path
    try:
        parts = msgspec.json.decode(read_text(path), type=_Parts)
        runs = msgspec.json.decode(parts["variants"], type=list[_Parts]) if "variants" in parts else [parts]
        if not all("documents" in run and "rules_digest" in run for run in runs):
            raise InputError(f"{path}: not a JSON report of this version; write one with --json-out")
        return [_read_run(run) for run in runs]
    except msgspec.MsgspecError as error:
        raise InputError(f"{path}: not a JSON report ({error})") from None


def _read_run(parts: dict[str, Any]) -> RunResult:
    run = msgspec.json.decode(msgspec.json.encode(parts | {"documents": []}), type=RunResult)
    run.documents = documents = spool_of_documents()
    for document in msgspec.json.decode(parts["documents"], type=list[msgspec.Raw]):
        documents.append_encoded(bytes(document))
    return run
