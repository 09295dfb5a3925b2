"""Get the answers that a run lacks. Each is saved as it arrives, and each case is graded once it has them all."""

import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import repeat

from msgspec import Struct

from doceval.core.errors import InputError
from doceval.core.events import Listener, UnitFinished, UnitStarted
from doceval.core.files import sha256
from doceval.core.results import RunResult
from doceval.core.units import ANSWERED, CONTENT_ERROR, NETWORK_ERROR, NO_RESULT, Answer, Case, Content, RunInfo, Task
from doceval.extractors.base import RunStopped, failure
from doceval.extractors.hopeless import StoppingEarly
from doceval.outputs.parsers import find_parser
from doceval.runs.budget import Budget
from doceval.runs.evaluating import Scoring
from doceval.runs.folder import RunFolder, Setup
from doceval.runs.jobs import Job
from doceval.runs.placing import Shelf
from doceval.runs.project import Project
from doceval.runs.record import standing_answers
from doceval.runs.reusing import adopt_format_1, prompt_hash, prompts_now
from doceval.sources.text import source_bytes


@dataclass
class Run:
    """What the variants of one run share."""

    project: Project
    # With no folder, nothing is saved.
    folder: RunFolder | None
    with_labels: bool
    listener: Listener | None
    cancel: threading.Event | None
    fresh: bool = False
    counts: Counter[str] = field(
        default_factory=lambda: Counter(dict.fromkeys((ANSWERED, NETWORK_ERROR, CONTENT_ERROR, "skipped"), 0))
    )
    stop_reason: str = ""
    budget: Budget | None = None
    shelf: Shelf | None = None

    def collect(self, jobs: Sequence[Job], infos: Sequence[RunInfo], max_cost: float | None) -> list[RunResult]:
        setups: list[Setup | None] = [None] * len(jobs)
        spent = 0.0
        if self.folder:
            self.folder.retire_unanswered()
            for at, (job, info) in enumerate(zip(jobs, infos, strict=True)):
                files = job.files.hashes if job.files else None
                setup = self.folder.begin(job.variant, job.fingerprint, len(info.repeats), files, fresh=self.fresh)
                setups[at] = setup
                adopt_format_1(self.folder, setup, job, self.project)
                prompts = prompts_now(self.folder, setup, job, self.project)
                self.folder.start_run(setup, info, prompts, len(self.project))
                spent += self.folder.spent(setup, prompts)
        self.budget = None if max_cost is None else Budget(max_cost, spent)
        self.shelf = Shelf() if len(jobs) > 1 else None
        units = len(self.project) * len(infos[0].repeats)
        results = [
            _Collector(self, job, info, setup, at * units, len(jobs) * units).collect()
            for at, (job, info, setup) in enumerate(zip(jobs, infos, setups, strict=True))
        ]
        if reused := self.counts["skipped"]:
            for result in results:
                result.notes.append(f"{reused:,} saved answers were reused in this run. --fresh asks again.")
        return results


class _OpenCase(Struct):
    """A case that is not graded yet."""

    position: int
    case: Case
    history: list[Answer]
    data: bytes
    source_hash: str
    awaited: list[int]
    called: list[int]


class _Collector:
    def __init__(self, run: Run, job: Job, info: RunInfo, setup: Setup | None, before: int, total: int) -> None:
        """`before` of the run's `total` units belong to earlier variants."""
        self._run, self._job, self._info, self._setup, self._before, self._total = run, job, info, setup, before, total
        self._scoring = Scoring(
            run.project, info, find_parser(info.parser), with_labels=run.with_labels, shelf=run.shelf
        )
        self._open: dict[str, _OpenCase] = {}
        self._source_hashes: dict[str, str] = {}
        self._unanswered, self._has_more = 0, True

    def collect(self) -> RunResult:
        run, tasks = self._run, self._tasks()
        try:
            if run.budget:
                run.budget.start_job()
            # The extractor ends its calls in flight at each pause, and is then started on the rest.
            while self._has_more and not run.stop_reason:
                self._has_more = False
                self._job.extractor.run(iter(tasks.__next__, None), self._deliver)
        except RunStopped as stop:
            run.stop_reason = str(stop)
        # After a stop, this yields nothing, and grades the cases that were not reached.
        next(tasks, None)
        for one in list(self._open.values()):
            self._grade(one)
        result = self._scoring.result(run.project.dataset.unpaired)
        result.notes += self._job.notes
        if self._unanswered:
            result.notes.append(f"{self._info.name}: {self._unanswered:,} units have no answer, and count as wrong.")
        if run.folder:
            run.folder.finish_run(result, self._source_hashes)
        return result

    def _tasks(self) -> Iterator[Task | None]:
        """None is a pause, until the cost of the calls in flight is known."""
        run, folder = self._run, self._run.folder
        histories = folder.histories(self._setup, run.project.ids) if folder and self._setup else repeat([])
        for position, (case, history) in enumerate(zip(run.project, histories, strict=False)):
            data, source_hash, problem = b"", "unreadable", ""
            content = Content(None)
            try:
                source_hash = sha256(data := source_bytes(case))
                content = self._job.render(case, data)
            except InputError as error:
                problem = str(error)
            self._source_hashes[case.id] = source_hash
            asked = prompt_hash(content)
            history = [old for old in history if old.source_hash == source_hash and old.prompt_hash == asked]
            done = {answer.repeat for answer in history if answer.is_final}
            if done and isinstance(self._job.extractor, StoppingEarly):
                # A rerun starts with the documents that failed, which say nothing of the rest.
                self._job.extractor.has_worked = True
            wanted = [number for number in self._info.repeats if number not in done]
            run.counts["skipped"] += len(self._info.repeats) - len(wanted)
            one = self._open[case.id] = _OpenCase(position, case, history, data, source_hash, wanted.copy(), [])
            if wanted and not problem and not run.stop_reason:
                try:
                    content = self._job.convert(case, data) or content
                except InputError as error:
                    problem = str(error)
            for number in wanted:
                task = Task(
                    case.id,
                    number,
                    source_hash,
                    case.path or case.id,
                    content.data,
                    content.prompt,
                    bool(case.path),
                    asked,
                    content.turns,
                    content.shared,
                    content.pages,
                )
                if run.budget and not run.stop_reason and run.budget.must_wait(task):
                    self._has_more = True
                    yield None
                if self._must_stop(task):
                    one.awaited.remove(number)
                    continue
                if run.budget:
                    run.budget.start(task)
                if run.listener:
                    run.listener(UnitStarted(self._position(one, number), self._total, case.filename))
                if problem:
                    self._deliver([failure(task, "unreadable_document", problem, CONTENT_ERROR)])
                else:
                    yield task
            if not one.awaited and case.id in self._open:
                self._grade(one)

    def _must_stop(self, task: Task) -> bool:
        run = self._run
        if run.cancel and run.cancel.is_set():
            run.stop_reason = run.stop_reason or "the run was cancelled"
        if run.budget:
            run.stop_reason = run.stop_reason or run.budget.refusal(task)
        return bool(run.stop_reason)

    def _deliver(self, answers: list[Answer]) -> None:
        run = self._run
        if run.folder and self._setup:
            if self._job.files and (written := self._job.files.newly_written()):
                run.folder.mark_written(self._setup, written)
            run.folder.save(self._setup, answers)
        for answer in answers:
            run.counts[answer.status] += 1
            if run.budget:
                run.budget.add(answer)
            one = self._open[answer.case_id]
            one.history.append(answer)
            one.called.append(answer.repeat)
            one.awaited.remove(answer.repeat)
            if not one.awaited:
                self._grade(one)

    def _grade(self, one: _OpenCase) -> None:
        del self._open[one.case.id]
        answers = standing_answers(one.history, one.case.id, self._info.repeats, one.source_hash)
        for unit in self._scoring.add(one.position, one.case, answers, one.data):
            self._unanswered += unit.answer.status == NO_RESULT
            if listener := self._run.listener:
                position = self._position(one, unit.repeat)
                listener(UnitFinished(position, self._total, self._info.name, unit, unit.repeat in one.called))

    def _position(self, one: _OpenCase, number: int) -> int:
        return self._before + one.position * len(self._info.repeats) + number
