"""doceval's tools over the Model Context Protocol."""

import asyncio
import json
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError

import doceval
from doceval.core.errors import InputError
from doceval.core.events import Event, UnitFinished
from doceval.core.jsontext import encode, plain
from doceval.core.usercode import forget_users_modules
from doceval.reports.conclusions import conclusions
from doceval.reports.jsonfile import comparison_object, document_object, field_objects, run_object, write_comparison
from doceval.runs.history import make_home

# A reply goes into a model's context, so each part of it is kept to about this many characters.
_LONGEST_PART = 40_000
_SECONDS_BETWEEN_NOTICES = 0.1

server = MCPServer("doceval", version=version("doceval-harness"))


@contextmanager
def _clear_errors() -> Iterator[None]:
    try:
        yield
    except (InputError, OSError) as error:
        raise ToolError(str(error)) from None


def _new_folder() -> Path:
    try:
        return Path(tempfile.mkdtemp(prefix="mcp-", dir=make_home().resolve()))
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
        card = doceval.score(plain(expected), plain(actual), schema)
        fields = field_objects(card.fields)
    totals = {
        "fields_correct": card.fields_correct,
        "fields_total": card.fields_total,
        "accuracy": round(card.accuracy, 4),
    }
    if len(encode(fields)) > _LONGEST_PART:
        return _bounded(totals | {"fields": [field for field in fields if not field.match]})[0] | {"truncated": True}  # type: ignore[no-any-return]
    return totals | {"fields": json.loads(encode(fields))}


@server.tool()
async def run_eval(
    context: Context[Any, Any],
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
    loop, cancel, noticed_at = asyncio.get_running_loop(), threading.Event(), 0.0
    done = 0

    def notify(event: Event) -> None:
        nonlocal done, noticed_at
        if isinstance(event, UnitFinished):
            done += 1
            if done == event.total or time.monotonic() > noticed_at + _SECONDS_BETWEEN_NOTICES:
                noticed_at = time.monotonic()
                if not cancel.is_set():
                    asyncio.run_coroutine_threadsafe(context.report_progress(done, event.total), loop)

    with _clear_errors():
        folder = _new_folder()
        paths = {"output": folder / "report.md", "json_out": folder / "report.json", "html_out": folder / "report.html"}
        options: dict[str, Any] = {
            "name": extractor_name,
            "schema": schema,
            "timeout": timeout,
            "run_dir": folder,
            **paths,
        }
        forget_users_modules()
        try:
            # Named and not imported, the extractor runs in a new process: its code is fresh, and its prints stay there.
            evaluation = await asyncio.to_thread(
                doceval.run, extractor, docs=docs_dir, labels=labels_dir, progress=notify, cancel=cancel, **options
            )
        finally:
            cancel.set()
        full, markdown = evaluation.results[0], paths["output"].read_text("utf-8")
    is_large = len(full.documents) > 200
    units = [full.documents[index] for index in full.hardest] if is_large else full.documents
    documents = [document_object(unit, is_function=True) for unit in units]
    # The label and the answer repeat what the fields say.
    documents = [{key: one[key] for key in one if key not in ("label", "answer")} for one in documents]
    result, was_cut = _bounded(run_object(full, folder) | {"documents": documents})
    return {
        "result": result,
        "report_markdown": markdown[: _LONGEST_PART // 2],
        "truncated": is_large or was_cut or len(markdown) > _LONGEST_PART // 2,
        "report_path": str(paths["json_out"]),
        "html_path": str(paths["html_out"]),
    }


@server.tool()
def compare_runs(
    reports: list[str], labels: str | None = None, schema: str | None = None, allow_different: bool = False
) -> dict[str, Any]:
    """Score runs under one set of labels and rules, and say whether their gaps are real. The first is the baseline.

    Each of `reports` is a JSON report, a run's name or id, a run folder, or predictions. `labels` and `schema` are
    paths, and default to the newest run's.
    """
    with _clear_errors():
        forget_users_modules()
        comparison = doceval.compare_runs(*reports, labels=labels, schema=schema, allow_different=allow_different)
        reply, was_cut = _bounded(comparison_object(comparison))
        if was_cut:
            write_comparison(path := _new_folder() / "comparison.json", comparison)
            reply["report_path"] = str(path)
    return {"verdicts": conclusions(comparison), "truncated": was_cut, **reply}


@server.tool()
def list_runs() -> dict[str, Any]:
    """List the runs made from the server's folder, newest first, with the figures that each reported."""
    with _clear_errors():
        runs = doceval.list_runs()[::-1]
    reply, was_cut = _bounded({"runs": runs})
    return {"total": len(runs), "truncated": was_cut, **reply}


@server.tool()
def read_mistakes(
    run: str,
    field: str | None = None,
    search: str = "",
    start: int = 0,
    labels: str | None = None,
    docs: str | None = None,
) -> dict[str, Any]:
    """Read twenty of a run's wrong values, from `start`: each with its cause, and where its label and output stand.

    `run` is a name or id from list_runs, a JSON report, or predictions. `field` is one field, such as items[].amount,
    and `search` is text in the document's name or the values. `labels` and `docs` are paths, and default to the run's.
    """
    with _clear_errors():
        forget_users_modules()
        found = doceval.read_mistakes(run, field=field, search=search, start=start, labels=labels, docs=docs)
    reply, was_cut = _bounded(found)
    return {"truncated": was_cut, **reply}


def serve() -> None:
    # A schema's function may print; the server diverts that, but only once it is flushed.
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    # Cached bytecode goes by whole seconds, so it could hide a quick edit to a schema's code.
    sys.dont_write_bytecode = True
    server.run()
