"""doceval's tools over the Model Context Protocol."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

from doceval.errors import InputError
from doceval.harness import compare_runs as compare_reports
from doceval.harness import score
from doceval.harness.comparing import load_runs
from doceval.jsontext import encode, plain
from doceval.report.jsonfile import write_json
from doceval.report.words import verdicts
from doceval.store.folder import runs_home

# A reply goes into a model's context, so each part of it is kept to about this many characters.
_LONGEST_PART = 40_000

server = MCPServer("doceval")


@contextmanager
def _clear_errors() -> Iterator[None]:
    try:
        yield
    except (InputError, OSError) as error:
        raise ToolError(str(error)) from None


def _new_folder() -> Path:
    try:
        return Path(tempfile.mkdtemp(prefix="mcp-", dir=runs_home().resolve()))
    except OSError:  # Desktop clients start servers in a folder that can't be written.
        return Path(tempfile.mkdtemp(prefix="doceval-"))


def _bounded(value: Any) -> tuple[Any, bool]:
    """The value as JSON, with its lists, tables and texts shortened until it fits, and whether any were."""
    whole = json.loads(encode(value))

    def cut(item: Any, most: int, is_record: bool = False) -> Any:
        if isinstance(item, dict):
            kept = item.items() if is_record else list(item.items())[: max(most, 16)]
            return {key[:200]: cut(inner, most) for key, inner in kept}
        if isinstance(item, list):
            return [cut(inner, most) for inner in item[: max(most, 2)]]
        return item[: 100 + 10 * most] if isinstance(item, str) else item

    short, most = whole, 64
    while len(encode(short)) > _LONGEST_PART and most:
        short, most = cut(whole, most, is_record=True), most // 2
    return short, short is not whole


@server.tool()
def score_extraction(
    expected: dict[str, Any], actual: dict[str, Any], schema: dict[str, Any] | None = None
) -> dict[str, Any]:
    """Score one extracted object against its label, field by field. `schema` is fields.json or JSON Schema."""
    with _clear_errors():
        card = score(plain(expected), plain(actual), schema)
        fields = card.fields
    totals = {
        "fields_correct": card.fields_correct,
        "fields_total": card.fields_total,
        "accuracy": round(card.accuracy, 4),
    }
    if len(encode(fields)) > _LONGEST_PART:
        return _bounded(totals | {"fields": [field for field in fields if not field.match]})[0] | {"truncated": True}  # type: ignore[no-any-return]
    return totals | {"fields": json.loads(encode(fields))}


@server.tool()
def run_eval(
    docs_dir: str,
    labels_dir: str,
    extractor: str,
    extractor_name: str | None = None,
    schema: str | None = None,
    timeout: float | None = None,
) -> dict[str, Any]:
    """Run an extractor (`module:function`) on a folder of labelled documents, and score it.

    `schema` is a path, and `timeout` is in seconds for each document. A large result is shortened; `report_path` holds
    all of it, and is what compare_runs takes.
    """
    with _clear_errors():
        folder = _new_folder()
        paths = {"json-out": folder / "report.json", "output": folder / "report.md", "html-out": folder / "report.html"}
        given = {
            "docs": docs_dir,
            "labels": labels_dir,
            "extractor": extractor,
            "name": extractor_name,
            "schema": schema,
            "timeout": timeout,
        }
        flags = [
            f"--{flag}={value}" for flag, value in (given | paths | {"run-dir": folder}).items() if value is not None
        ]
        # A process of its own loads the user's code afresh, and keeps its prints away from the protocol.
        finished = subprocess.run(
            [sys.executable, "-B", "-P", "-m", "doceval", "run", "--quiet", *flags],
            stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE,
            env=os.environ | {"PYTHONIOENCODING": "utf-8"}, check=False,
        )  # fmt: skip
        log = finished.stderr.decode(errors="replace")
        sys.stderr.write(log)
        if not paths["json-out"].exists():
            raise ToolError(log.strip().rpartition("\n")[2].removeprefix("Error: ")[:2000])
        full = load_runs([paths["json-out"]])[0]
        is_large = len(full.documents) > 200
        documents = [full.documents[index] for index in full.hardest] if is_large else list(full.documents)
        result, was_cut = _bounded(replace(full, documents=documents))
        markdown = paths["output"].read_text("utf-8")
    return {
        "result": result,
        "report_markdown": markdown[: _LONGEST_PART // 2],
        "truncated": is_large or was_cut or len(markdown) > _LONGEST_PART // 2,
        "report_path": str(paths["json-out"]),
        "html_path": str(paths["html-out"]),
    }


@server.tool()
def compare_runs(reports: list[str], allow_different: bool = False) -> dict[str, Any]:
    """Say whether the gaps between runs are real. `reports` are paths of JSON reports; the first is the baseline."""
    with _clear_errors():
        comparison = compare_reports(*reports, allow_different=allow_different)
        reply, was_cut = _bounded(comparison)
        if was_cut:
            write_json(path := _new_folder() / "comparison.json", comparison)
            reply["report_path"] = str(path)
    return {"verdicts": verdicts(comparison), "truncated": was_cut, **reply}


def serve() -> None:
    # A schema's function may print; the server diverts that, but only once it is flushed.
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    server.run()
