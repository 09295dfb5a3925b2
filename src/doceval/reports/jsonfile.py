"""The JSON reports. A run's report is also its record in portable form."""

import json
import math
import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import astuple, replace
from pathlib import Path
from typing import Any

import msgspec

from doceval.core.comparison import Comparison, Race
from doceval.core.formats import REPORT_FORMAT
from doceval.core.jsontext import encode, plain
from doceval.core.results import RunResult
from doceval.core.scorecard import DocResult
from doceval.core.units import FUNCTION_ADAPTER, InputPaths, Object
from doceval.core.verdict import Verdict, show
from doceval.reports.files import replacing

# Decimal places, by key. Any other figure gets four.
_PLACES = {"total_cost_usd": 6, "avg_cost_per_doc_usd": 6, "difference": 6, "points": 2}
_UNROUNDED = ("p_value", "adjusted_p_value", "reply_metrics", "record", "confidence")


class _Field(msgspec.Struct, gc=False):
    field: str
    expected: str
    actual: str
    match: bool
    failure_mode: str | None
    cause: str | None
    in_source: bool | None
    confidence: float | None
    page: int | None
    box: list[float] | None
    place_text: str | None
    label_in_source: bool | None


def _rounded(value: Any, key: str = "") -> Any:
    if key in _UNROUNDED:
        return value
    if isinstance(value, dict):
        # Below these, the keys are the user's own.
        return {
            name: _rounded(item, "" if key in ("by_field", "by_list", "slices", "unreadable_reasons") else name)
            for name, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [_rounded(item, key) for item in value]
    return round(value, _PLACES.get(key, 4)) if type(value) is float and math.isfinite(value) else value


def field_objects(unit_fields: list[Verdict]) -> list[_Field]:
    return [
        _Field(
            one.field, show(one.label), show(one.output), one.match, one.failure_mode, one.cause, one.in_source,
            one.confidence, one.place.page if one.place else None,
            [round(side, 4) for side in one.place.box] if one.place and one.place.box else None,
            (one.place.text or None) if one.place else None, one.label_in_source,
        )
        for one in unit_fields
    ]  # fmt: skip


def document_object(unit: DocResult, is_function: bool) -> Object:
    answer = msgspec.structs.asdict(unit.answer)
    if is_function and type(unit.answer.response) is str and unit.answer.response:
        answer["response"] = msgspec.Raw(unit.answer.response)
    return {
        "filename": unit.filename,
        "fields": field_objects(unit.fields),
        "fields_correct": unit.fields_correct,
        "fields_total": unit.fields_total,
        "fields_invented": unit.fields_total - unit.fields_labelled,
        "accuracy": round(unit.accuracy, 4),
        "duration_s": round(unit.duration_s, 2),
        "cost_usd": unit.cost_usd,
        "error": unit.error,
        "metadata": unit.metadata,
        "id": unit.id,
        "repeat": unit.repeat,
        "path": unit.path,
        "quotes": unit.quotes,
        "label": unit.label,
        "answer": answer,
    }


def run_object(result: RunResult, folder: Path) -> Object:
    """A run's report without its documents. Paths are given from `folder`, so that a project can move."""
    assert result.record
    paths = InputPaths(*(path and _relative(path, folder) for path in astuple(result.record.paths)))
    keys: Object = _rounded(msgspec.to_builtins(replace(result, documents=[], record=None)))
    return keys | {"record": plain(replace(result.record, paths=paths)), "format": REPORT_FORMAT}


def _relative(path: str, folder: Path) -> str:
    with suppress(ValueError):  # On Windows, the two may be on different drives.
        path = os.path.relpath(os.path.realpath(path), folder)
    return Path(path).as_posix()


def comparison_object(comparison: Comparison) -> Object:
    keys: Object = _rounded(msgspec.to_builtins(replace(comparison, results=[])))
    del keys["results"]
    if confidences := {run.extractor_name: run.confidence for run in comparison.results if run.confidence}:
        keys["confidence"] = msgspec.to_builtins(confidences)
    return keys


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


def write_comparison(path: Path, comparison: Comparison) -> None:
    write_json(path, comparison_object(comparison))


def write_runs(path: Path, results: list[RunResult], comparison: Comparison | None, race: Race | None = None) -> None:
    """One run is the whole report. Several go under `variants`, with their comparison, as do those of a race."""
    folder = path.resolve().parent
    race = race if race and (len(race.variants) > 1 or not results) else None
    with replacing(path) as file:
        if is_list := len(results) > 1 or race:
            run_id = results[0].run_id.partition(".")[0] if results else time.strftime("%Y-%m-%dT%H-%M-%S")
            opening = {"run_id": run_id, "comparison": comparison and comparison_object(comparison)}
            file.write(_escaped(encode(opening | ({"race": race} if race else {}))[:-1]) + b',\n"variants": [\n')
        for index, result in enumerate(results):
            file.write(b",\n" * bool(index))
            file.writelines(map(_escaped, _run(result, folder)))
        file.write(b"]}\n" if is_list else b"\n")


def _run(result: RunResult, folder: Path) -> Iterator[bytes]:
    """Documents are streamed, one to a line."""
    whole = msgspec.json.format(encode(run_object(result, folder)), indent=2)
    before, key, after = whole.partition(b'\n  "documents": [')
    yield before + key
    is_function = bool(result.record and result.record.variant.adapter == FUNCTION_ADAPTER)
    for position, unit in enumerate(result.documents):
        yield (b",\n    " if position else b"\n    ") + encode(document_object(unit, is_function))
    yield b"\n  " + after
