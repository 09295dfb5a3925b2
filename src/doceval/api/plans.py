"""The steps of a run. All that can be refused is refused before the first call."""

import logging
import threading
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from doceval.api.reports import Reports
from doceval.core.comparison import Evaluation
from doceval.core.errors import InputError
from doceval.core.events import Listener, RunStarted
from doceval.core.files import PathLike
from doceval.core.units import FUNCTION_ADAPTER
from doceval.datasets.imports import unit_files
from doceval.reports.progress import ProgressBar
from doceval.runs.collecting import Run
from doceval.runs.comparing import compare_results
from doceval.runs.database import DATABASE
from doceval.runs.folder import open_to_write
from doceval.runs.history import models_folder, open_run, register
from doceval.runs.jobs import Job
from doceval.runs.project import Project
from doceval.runs.record import git_commit, new_info
from doceval.runs.reusing import in_saved_wording
from doceval.runs.sharedkeys import how_to_rescore, note_unshared_keys, require_shared_keys
from doceval.sources.ocr import require_ocr

log = logging.getLogger("doceval")


class Plan:
    """Call `describe`, then `race` if it is one, `call` and `report`."""

    def __init__(self, project: Project, jobs: list[Job], reports: Reports, *, with_labels: bool) -> None:
        self._project, self._jobs, self._reports, self._with_labels = project, jobs, reports, with_labels
        self._racing: tuple[bool, list[Any], bool] | None = None
        if project.inputs.ocr:
            require_ocr()
        if not with_labels and reports.gates:
            raise InputError("with no labels there is no score to gate; give --labels")
        if not with_labels and (reports.markdown or reports.html):
            log.warning("with no labels there is no score, so no Markdown or HTML report is written")
            reports.markdown = reports.html = None

    def describe(self, name: str | None, repeats: int, run_dir: PathLike | None, *, save: bool, fresh: bool) -> None:
        """Choose the run's folder, and make each variant's record."""
        project, folder = self._project, None if run_dir is None else Path(run_dir)
        self._reports.check(project, [str(folder / DATABASE)] if folder else [])
        if not folder and self._jobs[0].variant.adapter != FUNCTION_ADAPTER:
            folder = models_folder(project.inputs.paths)
        self._folder, self._save, self._fresh = folder if save else None, save, fresh
        self._jobs = jobs = self._jobs if fresh else [in_saved_wording(job, self._folder) for job in self._jobs]
        shared = {"commit": git_commit(), "repeats": tuple(range(1, repeats + 1))}
        names = [name] if name and len(jobs) == 1 else [job.variant.name for job in jobs]
        self._infos = [
            project.described(new_info(name, job.variant, template=job.template, settings=job.settings, **shared))
            for name, job in zip(names, jobs, strict=True)
        ]

    def race(self, is_race: bool, baseline: Any, allow_missing: bool) -> None:
        """Let the variants stop early: against each other if `is_race`, and against any `baseline`."""
        # Its statistics need numpy, which is slow to import.
        from doceval.runs.racing import baselines_for

        if not (self._with_labels and self._save):
            raise InputError("--race and --baseline need labels, and the answers must be saved")
        if is_race and len(self._jobs) < 2:
            raise InputError("a race needs at least two models or prompts")
        if is_race and self._reports.gates:
            raise InputError("--fail-under needs whole runs, so it can't be used with --race")
        self._infos = [replace(info, is_raced=True) for info in self._infos]
        records = [] if baseline is None else open_run(baseline, self._project.inputs.encoding)
        self._reports.check(self._project, [file for record in records for file in record.files])
        baselines = baselines_for(self._project, records, [info.name for info in self._infos]) if records else []
        self._racing = is_race, baselines, allow_missing

    def _register(self) -> Path:
        folder, infos = self._folder, self._infos
        if folder and not (folder / DATABASE).exists() and any(unit_files(folder)):
            raise InputError(
                f"{folder}: it holds structeval's answers, one to a file, which a run would pay for again. "
                f"Score them with `evaluate --results {folder}`, or copy them with "
                f"`import-results --input {folder} --output NEW`. For new answers, name another folder"
            )
        run_id, folder = register(infos[0].id, folder)
        ids = [f"{run_id}.{number}" for number in range(1, len(infos) + 1)] if len(infos) > 1 else [run_id]
        self._infos = [replace(info, id=one) for info, one in zip(infos, ids, strict=True)]
        return folder

    def call(
        self, progress: Listener | bool, cancel: threading.Event | None, max_cost: float | None, stack: ExitStack
    ) -> Evaluation:
        folder = stack.enter_context(open_to_write(self._register())) if self._save else None
        listener = stack.enter_context(closing(ProgressBar())) if progress is True else progress or None
        saved_in, names = str(folder.path) if folder else None, [info.name for info in self._infos]
        if listener:
            listener(RunStarted(names, len(self._project), len(self._infos[0].repeats), saved_in, self._with_labels))
        run = Run(self._project, folder, self._with_labels, listener, cancel, self._fresh)
        run.begin(self._jobs, self._infos, max_cost)
        if self._racing:
            from doceval.runs.racing import Racing

            results, race = Racing(run, *self._racing).run()
        else:
            results, race = run.collect(), None
        return Evaluation(results, None, saved_in, dict(run.counts), run.stop_reason, race=race)

    def report(self, evaluation: Evaluation) -> Evaluation:
        project, results = self._project, evaluation.results
        if self._with_labels and evaluation.run_dir and results and not evaluation.stop_reason:
            require_shared_keys(project, results, how_to_rescore(evaluation.run_dir))
        elif self._with_labels:
            # To refuse would lose answers that are saved nowhere, or hide why the run stopped.
            for problem in note_unshared_keys(project, results):
                log.warning("%s", problem)
        if self._with_labels and len(results) > 1:
            evaluation.comparison = compare_results(project, results)
        run_ids = [result.run_id for result in results if self._save]
        self._reports.write(project, results, evaluation.comparison, run_ids, evaluation.race)
        return evaluation
