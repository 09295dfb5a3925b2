"""Get the answers that a run lacks. Each is saved as it arrives, and each case is graded once it has them all."""

import threading
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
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
from doceval.runs.background import Background, read_ahead
from doceval.runs.budget import Budget
from doceval.runs.converting import FILE, form_of
from doceval.runs.evaluating import Scoring
from doceval.runs.folder import RunFolder, Setup
from doceval.runs.jobs import Job
from doceval.runs.placing import SourceCache
from doceval.runs.project import Project
from doceval.runs.record import standing_answers
from doceval.runs.reusing import adopt_format_1, prompt_hash, prompts_now
from doceval.sources.text import is_text, source_bytes

_SMALL_BYTES = 20_000
# After a pause for a conversion, so that the calls start together and not one to a pause.
_SECONDS_TO_GATHER = 2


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
    source_cache: SourceCache | None = None
    variants: list[tuple[Job, RunInfo, Setup | None]] = field(default_factory=list)
    # Of each variant.
    units: int = 0
    # A round of a race does some of the documents, and finishes no variant.
    is_round: bool = False

    def begin(self, jobs: Sequence[Job], infos: Sequence[RunInfo], max_cost: float | None) -> None:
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
        self.source_cache = SourceCache() if len(jobs) > 1 else None
        self.variants = list(zip(jobs, infos, setups, strict=True))
        self.units = len(self.project) * len(infos[0].repeats)

    def collect(self) -> list[RunResult]:
        results = [self.collect_variant(at) for at in range(len(self.variants))]
        self.note_reuse(results)
        return results

    def collect_variant(self, at: int, units_done: int = 0) -> RunResult:
        return _Collector(
            self, *self.variants[at], at * self.units + units_done, len(self.variants) * self.units
        ).collect()

    def note_reuse(self, results: Sequence[RunResult]) -> None:
        if reused := self.counts["skipped"]:
            for result in results:
                result.notes.append(f"{reused:,} saved answers were reused in this run. --fresh asks again.")


class _OpenCase(Struct):
    """A case that is not graded yet."""

    position: int
    case: Case
    history: list[Answer]
    data: bytes
    source_hash: str
    awaited: list[int]
    called: list[int]
    content: Content
    prompt_hash: str
    # Why it can't be sent.
    problem: str
    converted: Future[Content | None] | None = None


def _is_small_text(one: _OpenCase) -> bool:
    """Such a case takes less time to grade than to hand to another thread."""
    return len(one.data) < _SMALL_BYTES and is_text(one.case)


class _Collector:
    def __init__(self, run: Run, job: Job, info: RunInfo, setup: Setup | None, before: int, total: int) -> None:
        """`before` of the run's `total` units belong to earlier variants."""
        self._run, self._job, self._info, self._setup, self._before, self._total = run, job, info, setup, before, total
        self._scoring = Scoring(
            run.project, info, find_parser(info.parser), with_labels=run.with_labels, source_cache=run.source_cache
        )
        self._open: dict[str, _OpenCase] = {}
        self._source_hashes: dict[str, str] = {}
        self._unanswered, self._has_more = 0, True
        # The folder and the budget are used only from the extractor's thread. The listener hears one at a time.
        self._converter, self._grader, self._telling = Background(), Background(), threading.Lock()
        self._grading = deque[Future[None]]()
        # The conversions that a pause is for.
        self._coming: list[Future[Content | None]] = []

    def collect(self) -> RunResult:
        # The rules are inferred from all the labels, which the grader's thread may not read while this one does.
        _ = self._run.project.rules
        with closing(self._converter), closing(self._grader):
            return self._collect()

    def _collect(self) -> RunResult:
        run, tasks = self._run, self._tasks()
        try:
            if run.budget:
                run.budget.start_job()
            # The extractor ends its calls in flight at each pause, and is then started on the rest.
            while self._has_more and not run.stop_reason:
                self._has_more = False
                self._job.extractor.run(iter(tasks.__next__, None), self._deliver)
                if self._coming and not self._is_stopped():
                    wait(self._coming[:1])
                    wait(self._coming[: self._job.width], _SECONDS_TO_GATHER)
                self._coming = []
        except RunStopped as stop:
            run.stop_reason = str(stop)
        self._converter.close()
        # After a stop, this yields nothing, and grades the cases that were not reached.
        next(tasks, None)
        for one in list(self._open.values()):
            self._grade(one)
        for graded in self._grading:
            graded.result()
        result = self._scoring.result(run.project.dataset.unpaired)
        result.notes += self._job.notes
        if self._unanswered:
            result.notes.append(f"{self._info.name}: {self._unanswered:,} units have no answer, and count as wrong.")
        if run.folder and not run.is_round:
            run.folder.finish_run(result, self._source_hashes)
        return result

    def _cases(self) -> Iterator[_OpenCase]:
        run, folder, job = self._run, self._run.folder, self._job
        histories = folder.histories(self._setup, run.project.ids) if folder and self._setup else repeat([])
        for position, (case, history) in enumerate(zip(run.project, histories, strict=False)):
            data, source_hash, problem = b"", "unreadable", ""
            content = Content(None)
            try:
                source_hash = sha256(data := source_bytes(case))
                run.project.encodings.see(case, data)
                content = job.render(case, data)
            except InputError as error:
                problem = str(error)
            self._source_hashes[case.id] = source_hash
            asked = prompt_hash(content)
            history = [old for old in history if old.source_hash == source_hash and old.prompt_hash == asked]
            done = {answer.repeat for answer in history if answer.is_final}
            wanted = [number for number in self._info.repeats if number not in done]
            one = _OpenCase(position, case, history, data, source_hash, wanted, [], content, asked, problem)
            if wanted and not problem and not run.stop_reason and form_of(case, job.document) != FILE:
                one.converted = self._converter.submit(partial(job.convert, case, data))
            yield one

    def _tasks(self) -> Iterator[Task | None]:
        """None is a pause, until the calls in flight have ended."""
        run = self._run
        for window in read_ahead(self._cases(), 0 if self._job.document == FILE else 2 * self._job.width):
            one = window[0]
            case, wanted = one.case, one.awaited.copy()
            if isinstance(self._job.extractor, StoppingEarly) and any(old.is_final for old in one.history):
                # A rerun starts with the documents that failed, which say nothing of the rest.
                self._job.extractor.has_worked = True
            run.counts["skipped"] += len(self._info.repeats) - len(wanted)
            self._open[case.id] = one
            if one.converted and not one.converted.done() and not self._is_stopped():
                # To wait here would hold up the replies to the calls in flight.
                self._has_more, self._coming = True, [other.converted for other in window if other.converted]
                yield None
            if one.converted and not self._is_stopped():
                try:
                    one.content = one.converted.result() or one.content
                except InputError as error:
                    one.problem = str(error)
            content, one.content, one.converted = one.content, Content(None), None
            for number in wanted:
                task = Task(
                    case.id,
                    number,
                    one.source_hash,
                    case.path or case.id,
                    content.data,
                    content.prompt,
                    bool(case.path),
                    one.prompt_hash,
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
                    with self._telling:
                        run.listener(UnitStarted(self._position(one, number), self._total, case.filename))
                if one.problem:
                    self._deliver([failure(task, "unreadable_document", one.problem, CONTENT_ERROR)])
                else:
                    yield task
            if not one.awaited and case.id in self._open:
                self._grade(one)

    def _is_stopped(self) -> bool:
        run = self._run
        if run.cancel and run.cancel.is_set():
            run.stop_reason = run.stop_reason or "the run was cancelled"
        return bool(run.stop_reason)

    def _must_stop(self, task: Task) -> bool:
        run = self._run
        if not self._is_stopped() and run.budget:
            run.stop_reason = run.budget.refusal(task)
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
        """Cases are graded one at a time and in this order, in whichever thread."""
        del self._open[one.case.id]
        while self._grading and self._grading[0].done():
            self._grading.popleft().result()
        if not self._grading and (self._job.width == 1 or _is_small_text(one)):
            self._score(one)
            return
        if len(self._grading) > self._job.width:
            # A long queue would fill the memory, so its files are read again.
            one.data = b""
        self._grading.append(self._grader.submit(partial(self._score, one)))

    def _score(self, one: _OpenCase) -> None:
        answers = standing_answers(one.history, one.case.id, self._info.repeats, one.source_hash)
        for unit in self._scoring.add(one.position, one.case, answers, one.data):
            self._unanswered += unit.answer.status == NO_RESULT
            if listener := self._run.listener:
                position = self._position(one, unit.repeat)
                with self._telling:
                    listener(UnitFinished(position, self._total, self._info.name, unit, unit.repeat in one.called))

    def _position(self, one: _OpenCase, number: int) -> int:
        return self._before + one.position * len(self._info.repeats) + number
