"""Read a JSON report, or a result in memory, as the record of its run."""

import os
from collections.abc import Iterable
from dataclasses import astuple, replace
from itertools import groupby
from pathlib import Path
from typing import Any

import msgspec

from doceval.core.errors import InputError
from doceval.core.files import read_text
from doceval.core.formats import REPORT_FORMAT
from doceval.core.jsontext import decode_own, own_decoder
from doceval.core.results import RunResult
from doceval.core.scorecard import DocResult
from doceval.core.units import Answer, Case, InputPaths, Object, RunInfo
from doceval.datasets.cases import Dataset
from doceval.runs.record import RunRecord

_Keys = dict[str, msgspec.Raw]


class _Document(msgspec.Struct):
    """What is needed of a report's document. Its verdicts are not: they follow from these."""

    id: str
    filename: str
    metadata: Object
    label: Object | None
    answer: Object


def record_of(result: RunResult) -> RunRecord:
    if result.record is None:
        raise InputError(f"the result {result.extractor_name!r} has no record, so it can't be scored again")
    record = _record(replace(result.record, name=result.extractor_name), result.documents, "a result")
    return replace(record, left_out=result.left_out)


def read_report(path: Path) -> list[RunRecord]:
    """The runs in a report: one, or one for each variant. None if the file is other JSON."""
    text = read_text(path)
    if '"run_id"' not in text:
        return []
    try:
        keys = msgspec.json.decode(text, type=_Keys)
    except msgspec.MsgspecError as error:
        if '"extractor_name"' not in text:
            return []
        raise InputError(f"{path}: not a JSON report ({error})") from None
    del text
    if "run_id" not in keys:
        return []
    try:
        runs = msgspec.json.decode(keys["variants"], type=list[_Keys]) if "variants" in keys else [keys]
        if not runs:
            raise InputError(f"{path}: every variant stopped early, so none has a score or can be a baseline")
        return [_read_run(run, path) for run in runs]
    except InputError:
        raise
    except (msgspec.MsgspecError, LookupError, TypeError, ValueError, AttributeError, SyntaxError) as error:
        raise InputError(f"{path}: the report is damaged ({error})") from None


def _read_run(keys: _Keys, path: Path) -> RunRecord:
    lines = msgspec.json.decode(keys["documents"], type=list[msgspec.Raw])
    documents: Iterable[Any]
    if "format" not in keys:
        from doceval.runs.format1 import upgrade_document, upgrade_info

        if "rules_digest" not in keys:
            raise InputError(f"{path}: a report of doceval 0.5.1, which lacks the outputs; write one with --json-out")
        info = upgrade_info({key: decode_own(value) for key, value in keys.items() if key != "documents"})
        documents = (_Document(*upgrade_document(decode_own(line))) for line in lines)
    elif (version := decode_own(keys["format"])) > REPORT_FORMAT:
        raise InputError(f"{path}: written by a newer doceval (format {version}); upgrade to open it")
    else:
        info, documents = own_decoder(RunInfo)(keys["record"]), map(own_decoder(_Document), lines)
    paths = InputPaths(*(one and os.path.normpath(path.resolve().parent / one) for one in astuple(info.paths)))
    record = _record(replace(info, paths=paths, name=decode_own(keys["extractor_name"])), documents, str(path))
    record.left_out = own_decoder(dict[str, int])(keys.get("left_out", b"{}"))
    record.is_report, record.files = True, [str(path)]
    return record


def _record(info: RunInfo, documents: Iterable[DocResult | _Document], where: str) -> RunRecord:
    record, labels = RunRecord(info), Dataset(is_texts=info.paths.dataset is not None)
    for case_id, found in groupby(documents, lambda document: document.id):
        first, *_ = units = list(found)
        record.add(case_id, [_answer(unit.answer) for unit in units])
        if first.label is not None:
            labels.add([Case(case_id, first.filename, first.label, first.metadata, name=case_id, where=where)])
    record.labels = labels if labels.ids else None
    return record


def _answer(given: Answer | Object) -> Answer:
    if isinstance(given, Answer):
        return given
    return msgspec.convert(msgspec.structs.astuple(Answer(**given)), Answer)
