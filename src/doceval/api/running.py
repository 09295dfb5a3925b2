"""Call an extractor on each case, keep what it says, and score that."""

import logging
import threading
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from doceval.core.comparison import Evaluation
from doceval.core.errors import InputError
from doceval.core.events import Event, Listener, UnitFinished, UnitStarted
from doceval.core.files import PathLike
from doceval.core.results import RunResult
from doceval.core.scorecard import DocResult
from doceval.outputs.parsers import Parser, name_parser
from doceval.runs.calling import Calling, start_function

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
    calling = Calling(concurrency, workers, timeout, network_retries, scheduler, max_cost)
    with ExitStack() as stack:
        function = None if extractor is None else start_function(extractor, calling, stack)
        # Its processes import the function while this one imports the engine and reads the labels.
        from doceval.api.plans import Plan
        from doceval.api.reports import Reports
        from doceval.datasets.keys import RowKeys
        from doceval.runs.jobs import function_job, model_jobs
        from doceval.runs.project import Inputs, load_project

        reports = Reports(output, json_out, html_out, fail_under, allow_missing, with_sources, language)
        reading = date_order, decimal, encoding, ocr, RowKeys(id_key, label_key), name_parser(parser), target_precision
        inputs = Inputs(docs, labels, dataset, schema, *reading)
        project = load_project(inputs, limit=limit, need_labels=False, allow_unlabelled=not score)
        if function:
            jobs = [function_job(project, extractor, function, stack if save else None)]
        else:
            jobs = model_jobs(project, adapter, adapter_config, prompts, language, calling, stack)
        plan = Plan(project, jobs, reports, with_labels=score and project.dataset.has_labels)
        plan.describe(name, repeats, run_dir, save=save, fresh=fresh)
        if race or baseline is not None:
            plan.race(race, baseline, allow_missing)
        evaluation = plan.call(progress, cancel, max_cost, stack)
    return plan.report(evaluation)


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
