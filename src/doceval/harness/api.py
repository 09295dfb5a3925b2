"""The Python API."""

import copy
import logging
import os
from collections.abc import Callable
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import Any

from doceval.errors import InputError
from doceval.extract.functions import ExtractFunction, FunctionExtractor
from doceval.harness.batches import grade
from doceval.harness.collecting import Watcher, collect, function_job
from doceval.harness.comparing import compare_results, load_runs
from doceval.harness.evaluating import evaluate_predictions, evaluate_setup
from doceval.harness.project import Project, load_project
from doceval.jsontext import plain
from doceval.load.schemas import load_schema
from doceval.model import Answer, Record, Variant
from doceval.scoring.columns import Columns
from doceval.scoring.equality import Judge
from doceval.scoring.scorer import Scorecard, score_record
from doceval.store.folder import open_for_writing
from doceval.types import Comparison, DocResult, RunResult

log = logging.getLogger("doceval")
log.addHandler(logging.NullHandler())

PathLike = str | os.PathLike[str]
ProgressCallback = Callable[[int, int, str, DocResult | None], object]


def score(expected: Any, actual: Any, schema: Any = None) -> Scorecard:
    """Score one output against its label. Each is a dict or a Pydantic model; an output of None is a failure.

    `schema` is a path, a dict in either format, or a Pydantic model.
    """
    columns = _DEFAULT_COLUMNS if schema is None else _columns_for(schema)
    if type(expected) is not dict:
        expected = _as_record(expected, "expected")
    if "__meta__" in expected:
        expected = {key: value for key, value in expected.items() if key != "__meta__"}
    if type(actual) is not dict and actual is not None:
        actual = _as_record(actual, "actual")
    return score_record(Judge(columns, (expected,)), expected, actual)


def _as_record(value: Any, name: str) -> Record:
    record = plain(value)
    if type(record) is not dict:
        raise InputError(f"{name} must be a dict or a Pydantic model, not {type(value).__name__}")
    return record


@lru_cache(maxsize=64)
def _compile(source: Any, _version: object = None) -> Columns:
    schema = load_schema(source)
    return Columns(schema, schema.root)


_DEFAULT_COLUMNS = _compile(None)
_recent_dicts: list[tuple[Record, Columns]] = []


def _columns_for(source: Any) -> Columns:
    """Callers pass one schema for many documents, so it is read once, and again if it changes."""
    if not isinstance(source, dict):
        is_file = isinstance(source, str | os.PathLike) and os.path.exists(source)
        return _compile(source, _file_version(os.stat(source)) if is_file else None)
    for known, columns in _recent_dicts:
        if known == source:
            return columns
    known = copy.deepcopy(source)
    columns = _compile.__wrapped__(known)
    _recent_dicts[:] = [(known, columns), *_recent_dicts[:63]]
    return columns


def _file_version(info: os.stat_result) -> tuple[int, ...]:
    """Without the access time, which reading the file changes."""
    return info.st_dev, info.st_ino, info.st_size, info.st_mtime_ns, info.st_ctime_ns


class _CallbackWatcher(Watcher):
    def __init__(self, project: Project, callback: ProgressCallback | None) -> None:
        self._project, self._callback = project, callback

    def starting(self, position: int, total: int, index: int) -> None:
        if self._callback:
            self._callback(position, total, self._project.dataset.case(index).filename, None)

    def finished(self, variant: Variant, total: int, units: list[tuple[int, int, Answer]]) -> None:
        for position, index, answer in units:
            if not answer.error and not self._callback:
                continue
            case = self._project.dataset.case(index)
            if answer.error:
                log.error("extractor failed on %s: %s", case.filename, answer.error)
            if self._callback:
                self._callback(
                    position, total, case.filename, grade(self._project.grader, variant, case, [answer])[0].result
                )


def run_eval(
    docs_dir: PathLike,
    labels_dir: PathLike,
    extract_fn: ExtractFunction,
    extractor_name: str = "extractor",
    progress_callback: ProgressCallback | None = None,
    *,
    schema: Any = None,
    concurrency: int = 1,
    timeout: float | None = None,
    repeats: int = 1,
    run_dir: PathLike | None = None,
    date_order: str | None = None,
    decimal: str | None = None,
) -> RunResult:
    """Run `extract_fn(doc_bytes, filepath)` on each labelled document, in this process, and score what it returns.

    Nothing is written unless `run_dir` is given; then answers are saved there, and a second call resumes.
    """
    if concurrency < 1 or repeats < 1 or not callable(extract_fn):
        raise InputError("extract_fn must be callable, and concurrency and repeats at least 1")
    project = load_project(
        docs=Path(docs_dir), labels=Path(labels_dir), schema=schema, date_order=date_order, decimal=decimal
    )
    identity = f"{getattr(extract_fn, '__module__', '')}:{getattr(extract_fn, '__qualname__', '')}"
    with (
        open_for_writing(Path(run_dir) if run_dir else None) as folder,
        closing(FunctionExtractor(extract_fn, concurrency, timeout)) as extractor,
    ):
        job = function_job(extractor_name, identity, extractor)
        collected = collect(project, [job], folder, repeats, _CallbackWatcher(project, progress_callback))
        return _in_memory(evaluate_setup(project, folder, collected.setups[0], range(1, repeats + 1))[0])


def score_predictions(
    labels: PathLike,
    predictions: PathLike,
    *,
    schema: Any = None,
    docs_dir: PathLike | None = None,
    name: str | None = None,
    date_order: str | None = None,
    decimal: str | None = None,
) -> RunResult:
    """Score predictions that already exist, in any form that labels take."""
    docs = Path(docs_dir) if docs_dir else None
    project = load_project(
        docs=docs, labels=Path(labels), schema=schema, date_order=date_order, decimal=decimal, need_documents=False
    )
    return _in_memory(evaluate_predictions(project, project.read_predictions(Path(predictions)), name))


def _in_memory(result: RunResult) -> RunResult:
    result.documents = list(result.documents)
    return result


def compare_runs(*runs: RunResult | PathLike, allow_different: bool = False) -> Comparison:
    """Compare results, or JSON reports, paired by document. The first is the baseline."""
    return compare_results(load_runs(runs), allow_different)
