"""Call an extractor on each case, keep what it says, and score that."""

import logging
import threading
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from doceval.api.reports import Reports
from doceval.core.comparison import Evaluation
from doceval.core.errors import InputError
from doceval.core.events import Event, Listener, RunStarted, UnitFinished, UnitStarted
from doceval.core.files import PathLike
from doceval.core.results import RunResult
from doceval.core.scorecard import DocResult
from doceval.core.units import RunInfo
from doceval.datasets.imports import unit_files
from doceval.datasets.rows import RowKeys
from doceval.outputs.parsers import Parser, name_parser
from doceval.reports.progress import ProgressBar
from doceval.runs.collecting import Run
from doceval.runs.comparing import compare_results
from doceval.runs.database import DATABASE
from doceval.runs.folder import open_to_write
from doceval.runs.history import models_folder, open_run, register
from doceval.runs.jobs import Job, function_job, model_jobs, start_function
from doceval.runs.models import Calling
from doceval.runs.project import Inputs, Project, load_project
from doceval.runs.record import git_commit, new_info
from doceval.runs.reusing import in_saved_wording
from doceval.runs.sharedkeys import how_to_rescore, note_unshared_keys, require_shared_keys

log = logging.getLogger("doceval")


def run(
    extractor: Callable[[bytes, str], Any] | str | None = None,
    *,
    docs: PathLike | None = None,
    labels: Any = None,
    dataset: Any = None,
    schema: Any = None,
    adapter: Any = None,
    adapter_config: Any = None,
    prompts: Any = None,
    name: str | None = None,
    repeats: int = 1,
    limit: int | None = None,
    concurrency: int | None = None,
    workers: int = 1,
    timeout: float | None = None,
    network_retries: int = 2,
    max_cost: float | None = None,
    scheduler: str | None = None,
    language: str = "en",
    date_order: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    ocr: bool = False,
    id_key: str | None = None,
    label_key: str | None = None,
    parser: Parser | str | None = None,
    target_precision: float | None = None,
    race: bool = False,
    baseline: Any = None,
    run_dir: PathLike | None = None,
    fresh: bool = False,
    save: bool = True,
    score: bool = True,
    output: PathLike | None = None,
    json_out: PathLike | None = None,
    html_out: PathLike | None = None,
    with_sources: bool = False,
    fail_under: Any = None,
    allow_missing: bool = False,
    progress: Listener | bool = False,
    cancel: threading.Event | None = None,
) -> Evaluation:
    """Run a function, a command or models, as `doceval run` does. The keywords are the command's options.

    `extractor` is a function, which is called in this process, or its name as "module:function", which is called in
    another. In its place, `adapter` is "openai", "anthropic", "command", or a function of your own that takes a
    `Request` and returns the reply. `adapter_config` and `prompts` are paths or dicts. `labels` and `dataset` are
    paths, lists of rows, dicts by id, or DataFrames.

    With no labels, or with `score=False`, the answers are only saved. With `save=False` they are only scored.
    With `fresh=True` no saved answer is reused, and none is destroyed.
    With `race=True`, variants stop once they are surely behind; with a `baseline` run, once they are surely worse.
    `progress` is True for a bar, or a function that gets each event. Once `cancel` is set, no new call starts.
    """
    if (extractor is None) == (adapter is None) or (adapter is None and (adapter_config or prompts)):
        raise InputError("give either --extractor, or --adapter with its --adapter-config and --prompts")
    if min(repeats, workers, 1 if concurrency is None else concurrency, 1 if limit is None else limit) < 1:
        raise InputError("repeats, workers, concurrency and limit must be at least 1")
    reports = Reports(output, json_out, html_out, fail_under, allow_missing, with_sources)
    calling = Calling(concurrency, workers, timeout, network_retries, scheduler, max_cost)
    with ExitStack() as stack:
        # Its processes import the function while the labels are read.
        function = None if extractor is None else start_function(extractor, calling, stack)
        inputs = Inputs(
            docs,
            labels,
            dataset,
            schema,
            date_order,
            decimal,
            encoding,
            ocr,
            RowKeys(id_key, label_key),
            name_parser(parser),
            target_precision,
        )
        project = load_project(inputs, limit=limit, need_labels=False, allow_unlabelled=not score)
        with_labels = score and project.dataset.has_labels
        if not with_labels and reports.gates:
            raise InputError("with no labels there is no score to gate; give --labels")
        if not with_labels and (output or html_out):
            log.warning("with no labels there is no score, so no Markdown or HTML report is written")
            reports.markdown = reports.html = None
        if function:
            jobs = [function_job(project, extractor, function, stack if save else None)]
        else:
            jobs = model_jobs(project, adapter, adapter_config, prompts, language, calling, stack)
        folder = None if run_dir is None else Path(run_dir)
        reports.check(project, [str(folder / DATABASE)] if folder else [])
        folder = (folder or (None if function else models_folder(inputs.paths))) if save else None
        jobs = jobs if fresh else [in_saved_wording(job, folder) for job in jobs]
        infos, is_raced = _infos(project, jobs, name, repeats), race or baseline is not None
        if is_raced:
            # Its statistics need numpy, which is slow to import.
            from doceval.runs.racing import Racing, baselines_for

            _check_race(race, len(jobs), with_labels and save, bool(reports.gates))
            infos, names = [replace(info, is_raced=True) for info in infos], [info.name for info in infos]
            records = [] if baseline is None else open_run(baseline, encoding)
            reports.check(project, [file for record in records for file in record.files])
            baselines = baselines_for(project, records, names) if records else []
        if save:
            infos, folder = _registered(infos, folder)
        listener = stack.enter_context(closing(ProgressBar())) if progress is True else progress or None
        opened = stack.enter_context(open_to_write(folder)) if save and folder else None
        saved_in = str(opened.path) if opened else None
        if listener:
            listener(RunStarted([info.name for info in infos], len(project), repeats, saved_in, with_labels))
        running = Run(project, opened, with_labels, listener, cancel, fresh)
        running.begin(jobs, infos, max_cost)
        results, raced = (
            Racing(running, race, baselines, allow_missing).run() if is_raced else (running.collect(), None)
        )
    if with_labels and saved_in and results and not running.stop_reason:
        require_shared_keys(project, results, how_to_rescore(saved_in))
    elif with_labels:
        # To refuse would lose answers that are saved nowhere, or hide why the run stopped.
        for problem in note_unshared_keys(project, results):
            log.warning("%s", problem)
    comparison = compare_results(project, results) if with_labels and len(results) > 1 else None
    reports.write(project, results, comparison, [result.run_id for result in results if save], raced)
    return Evaluation(results, comparison, saved_in, dict(running.counts), running.stop_reason, race=raced)


def _check_race(race: bool, variants: int, is_scored_and_saved: bool, has_gates: bool) -> None:
    if not is_scored_and_saved:
        raise InputError("--race and --baseline need labels, and the answers must be saved")
    if race and variants < 2:
        raise InputError("a race needs at least two models or prompts")
    if race and has_gates:
        raise InputError("--fail-under needs whole runs, so it can't be used with --race")


def _infos(project: Project, jobs: list[Job], name: str | None, repeats: int) -> list[RunInfo]:
    shared = {"commit": git_commit(), "repeats": tuple(range(1, repeats + 1))}
    names = [name] if name and len(jobs) == 1 else [job.variant.name for job in jobs]
    return [
        project.described(new_info(name, job.variant, template=job.template, settings=job.settings, **shared))
        for name, job in zip(names, jobs, strict=True)
    ]


def _registered(infos: list[RunInfo], folder: Path | None) -> tuple[list[RunInfo], Path]:
    if folder and not (folder / DATABASE).exists() and any(unit_files(folder)):
        raise InputError(
            f"{folder}: it holds structeval's answers, one to a file, which a run would pay for again. Score them with "
            f"`evaluate --results {folder}`, or copy them with `import-results --input {folder} --output NEW`. "
            "For new answers, name another folder"
        )
    run_id, folder = register(infos[0].id, folder)
    ids = [f"{run_id}.{number}" for number in range(1, len(infos) + 1)] if len(infos) > 1 else [run_id]
    return [replace(info, id=one) for info, one in zip(infos, ids, strict=True)], folder


def run_eval(
    docs_dir: PathLike,
    labels_dir: Any,
    extract_fn: Callable[[bytes, str], Any],
    extractor_name: str = "extractor",
    progress_callback: Callable[[int, int, str, DocResult | None], object] | None = None,
    **options: Any,
) -> RunResult:
    """Run `extract_fn(doc_bytes, filepath)` on each labelled document, in this process, and score what it returns.

    `options` are those of `run`. Nothing is written unless `run_dir` is given; then a second call resumes.
    """

    def listen(event: Event) -> None:
        if type(event) is UnitFinished and event.was_called:
            if event.result.answer.error:
                log.error("extractor failed on %s: %s", event.result.filename, event.result.error)
            if progress_callback:
                progress_callback(event.position, event.total, event.result.filename, event.result)
        elif type(event) is UnitStarted and progress_callback:
            progress_callback(event.position, event.total, event.filename, None)

    options.setdefault("save", options.get("run_dir") is not None)
    options.setdefault("progress", listen)
    return run(extract_fn, docs=docs_dir, labels=labels_dir, name=extractor_name, **options).results[0]
