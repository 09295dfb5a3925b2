"""Carry out a `run` command."""

import json
import os
import shlex
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from doceval.cli.common import say, warn
from doceval.cli.progress import Progress
from doceval.cli.reporting import Reports, say_paths
from doceval.errors import InputError
from doceval.harness.batches import all_cores
from doceval.harness.collecting import Collected, Job, collect, function_job, sha256
from doceval.harness.comparing import compare_results
from doceval.harness.evaluating import evaluate_setup
from doceval.harness.gates import Gate
from doceval.harness.jobs import Calling, model_jobs, start_function
from doceval.harness.project import Project, load_project
from doceval.harness.saved import reusable_unit_files
from doceval.jsontext import scrub
from doceval.model import CONTENT_ERROR, NETWORK_ERROR
from doceval.report.layout import visible
from doceval.store.folder import DATABASE, RunFolder, open_for_writing, runs_home


@dataclass
class RunOptions:
    dataset: Path | None
    schema: str | None
    adapter: str | None
    adapter_config: Path | None
    prompts: Path | None
    repeats: int
    limit: int | None
    concurrency: int | None
    timeout: float | None
    network_retries: int
    max_cost: float | None
    language: str
    run_dir: Path | None
    docs: Path | None = None
    labels: Path | None = None
    extractor: str | None = None
    name: str | None = None
    workers: int = 1
    scheduler: str | None = None
    date_order: str | None = None
    decimal: str | None = None
    output: Path | None = None
    json_out: Path | None = None
    html_out: Path | None = None
    gates: Sequence[Gate] = ()
    quiet: bool = False


def run_only(options: RunOptions) -> int:
    assert options.run_dir
    with ExitStack() as stack:
        project, jobs = _prepare(options, stack, need_labels=False)
        folder = stack.enter_context(_resumable(options, options.run_dir))
        collected = _collect(options, project, jobs, folder, options.run_dir, show_lines=False)
    say(json.dumps(collected.counts))
    if collected.first_error and not collected.stop_reason:
        warn(f"some calls failed, and a rerun will try them again. The first: {collected.first_error}")
    return int(bool(collected.stop_reason or collected.counts[NETWORK_ERROR] or collected.counts[CONTENT_ERROR]))


def run_and_score(options: RunOptions) -> int:
    with ExitStack() as stack:
        project, jobs = _prepare(options, stack, need_labels=True)
        markdown = options.output or next(
            path for name in _numbered(project.run_id) if not (path := Path(f"eval-report-{name}.md")).exists()
        )
        reports = Reports(markdown, options.json_out, options.html_out, options.gates)
        project.files += [str(options.run_dir / DATABASE)] if options.run_dir else []
        reports.check(project, [options.labels])
        run_dir = options.run_dir or _default_folder(project, is_new=bool(options.extractor))
        folder = stack.enter_context(_resumable(options, run_dir))
        if not options.quiet:
            sources = (
                {"dataset": options.dataset} if options.dataset else {"docs": options.docs, "labels": options.labels}
            )
            facts = sources | {
                "extractor": options.name or ", ".join(job.variant.name for job in jobs),
                "documents": f"{len(project.dataset)} found",
            }
            say(["doceval run", *(visible(f"  {f'{name}:':<11}{value}") for name, value in facts.items()), ""])
        collected = _collect(options, project, jobs, folder, run_dir, show_lines=not options.quiet)
        repeats = range(1, options.repeats + 1)
        results = [evaluate_setup(project, folder, setup, repeats)[0] for setup in collected.setups]
        if not options.quiet:
            say(f"{skipped:,} saved answers were reused.\n" if (skipped := collected.counts["skipped"]) else "")
        if options.name and len(results) == 1:
            results[0].extractor_name = scrub(options.name)
        passed = reports.finish(results, compare_results(results) if len(results) > 1 else None)
    say_paths({"Saved": run_dir})
    unanswered = any(
        metrics["units"]["answered"] < metrics["units"]["total"] if (metrics := result.reply_metrics) else result.failed
        for result in results
    )
    return int(unanswered or not passed)


def _prepare(options: RunOptions, stack: ExitStack, need_labels: bool) -> tuple[Project, list[Job]]:
    calling = Calling(
        options.concurrency,
        options.workers,
        options.timeout,
        options.network_retries,
        options.scheduler,
        options.max_cost,
    )
    function = start_function(options.extractor, calling, stack) if options.extractor else None
    batches = stack.enter_context(all_cores(options.labels, options.dataset)) if need_labels else None
    project = load_project(
        docs=options.docs, labels=options.labels, dataset=options.dataset, schema=options.schema, batches=batches,
        date_order=options.date_order, decimal=options.decimal, limit=options.limit, need_labels=need_labels,
    )  # fmt: skip
    if function and options.extractor:
        function.wait_until_ready()
        module = options.extractor.rpartition(":")[0]
        project.files.append(module if module.endswith(".py") else f"{module.replace('.', os.sep)}.py")
        return project, [function_job(options.extractor, options.extractor, function)]
    assert options.adapter and options.adapter_config
    return project, model_jobs(
        project, options.adapter, options.adapter_config, options.prompts, options.language, calling, stack
    )


def _numbered(name: str) -> Iterator[str]:
    return (f"{name}-{number}" if number > 1 else name for number in count(1))


def _default_folder(project: Project, is_new: bool) -> Path:
    """A function may have changed, so it starts afresh. A model's answers are fingerprinted, so they share a folder."""
    try:
        home = runs_home()
        if not is_new:
            return home / f"models-{sha256(os.fsencode(Path(project.files[0]).name))[:8]}"
        for name in _numbered(project.run_id):
            with suppress(FileExistsError):
                (home / name).mkdir()
                break
    except OSError as error:
        raise InputError(
            f"{error.filename}: cannot save answers here ({error.strerror}); name a folder with --run-dir"
        ) from None
    return home / name


@contextmanager
def _resumable(options: RunOptions, run_dir: Path) -> Iterator[RunFolder]:
    """Open the run folder, and say how to go on if the run is cut short."""
    with open_for_writing(run_dir) as folder:
        try:
            yield folder
        except (KeyboardInterrupt, InputError, OSError):
            _say_how_to_resume(options, run_dir)
            raise


def _say_how_to_resume(options: RunOptions, run_dir: Path) -> None:
    arguments = [*_invocation(), *sys.argv[1:], *([] if options.run_dir else ["--run-dir", str(run_dir)])]
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    say(["The answers so far are saved. To resume:", f"  {join(arguments)}"], err=True)


def _collect(
    options: RunOptions, project: Project, jobs: list[Job], folder: RunFolder, run_dir: Path, show_lines: bool
) -> Collected:
    total = len(project.dataset) * options.repeats * len(jobs)
    progress = Progress(
        project, total, show_lines=show_lines, show_bar=not options.quiet, repeats=options.repeats, variants=len(jobs)
    )
    with closing(progress):
        collected = collect(
            project, jobs, folder, options.repeats, progress, options.max_cost, reusable_unit_files(run_dir)
        )
    if collected.stop_reason:
        warn(collected.stop_reason, "Stopped")
        _say_how_to_resume(options, run_dir)
    return collected


def _invocation() -> list[str]:
    program = Path(sys.argv[0])
    return [sys.executable, "-m", program.parent.name] if program.name == "__main__.py" else [program.stem]
