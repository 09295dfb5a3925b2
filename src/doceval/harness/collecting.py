"""Get the answers that a run folder lacks, saving each as it arrives."""

import hashlib
import logging
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

from doceval.errors import InputError
from doceval.extract.base import Extractor, RunStopped, failure
from doceval.harness.project import Project
from doceval.load.datasets import source_bytes
from doceval.model import ANSWERED, CONTENT_ERROR, FUNCTION_ADAPTER, NETWORK_ERROR, Answer, Case, Task, Variant
from doceval.store.folder import RunFolder, Setup

log = logging.getLogger("doceval")

# Answers in structeval's unit files, by variant, case id, repeat and the hash of the rendered prompt.
UnitFiles = Mapping[tuple[Variant, str, int, str], Answer]


@dataclass
class Job:
    variant: Variant
    # Of all that shapes an answer but the document.
    fingerprint: str
    extractor: Extractor
    # Gives a case's attachment, or for a function its document, and its prompt.
    render: Callable[[Case, bytes], tuple[bytes | None, str]]


@dataclass
class Collected:
    setups: list[Setup]
    counts: Counter[str] = field(
        default_factory=lambda: Counter(dict.fromkeys((ANSWERED, NETWORK_ERROR, CONTENT_ERROR, "skipped"), 0))
    )
    stop_reason: str = ""
    first_error: str = ""


class Watcher:
    """Follows a run. A position counts units from 1, through all variants; an index is a case's in the dataset."""

    def starting(self, position: int, total: int, index: int) -> None:
        pass

    def skipping(self) -> None:
        pass

    def finished(self, variant: Variant, total: int, units: list[tuple[int, int, Answer]]) -> None:
        pass


def function_job(name: str, identity: str, extractor: Extractor) -> Job:
    return Job(Variant(FUNCTION_ADAPTER, name), identity, extractor, lambda case, data: (data, ""))


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


class _Budget:
    """Stops a run before the calls in flight, at the mean cost so far, would pass the limit."""

    def __init__(self, limit: float, spent: float) -> None:
        self._limit, self._spent = limit, spent
        self._job_cost, self._job_answers = 0.0, 0
        self._unpriced = 0

    def start_job(self) -> None:
        self._job_cost, self._job_answers = 0.0, 0

    def add(self, answer: Answer) -> None:
        if answer.cost_usd is not None:
            self._spent += answer.cost_usd
            self._job_cost += answer.cost_usd
            self._job_answers += 1
        self._unpriced += answer.cost_usd is None and answer.status == ANSWERED

    @property
    def has_estimate(self) -> bool:
        return self._job_answers > 0

    def refusal(self, in_flight: int) -> str:
        if self._unpriced:
            return "an answer came with no cost, so --max-cost can't be kept"
        expected = self._spent + (in_flight + 1) * self._job_cost / max(self._job_answers, 1)
        is_over = expected > self._limit * (1 + 1e-9) or self._spent >= self._limit
        return f"the next call would pass --max-cost ${self._limit:g}" if is_over else ""


class _Collector:
    def __init__(
        self,
        project: Project,
        folder: RunFolder,
        repeats: int,
        watcher: Watcher,
        collected: Collected,
        unit_files: UnitFiles,
    ) -> None:
        self._project, self._folder, self._repeats, self._watcher = project, folder, repeats, watcher
        self._collected = collected
        self._total = len(project.dataset) * repeats * len(collected.setups)
        self._position = 0
        self._in_flight: dict[tuple[str, int], tuple[int, int]] = {}
        self.budget: _Budget | None = None
        self._unit_files = unit_files
        self._unwarned = {key[0] for key in unit_files}

    def run(self, job: Job, setup: Setup) -> None:
        tasks, deliver = self._tasks(job, setup), partial(self._deliver, setup)
        if self.budget:
            self.budget.start_job()
            # One call at a time until there is a price to plan with.
            while not self.budget.has_estimate and (first := list(islice(tasks, 1))):
                job.extractor.run(iter(first), deliver)
        job.extractor.run(tasks, deliver)

    def _deliver(self, setup: Setup, answers: list[Answer]) -> None:
        self._folder.save(setup, answers)
        for answer in answers:
            self._collected.counts[answer.status] += 1
            if not self._collected.first_error and answer.status != ANSWERED:
                self._collected.first_error = answer.error
            if self.budget:
                self.budget.add(answer)
        units = [(*self._in_flight.pop((answer.case_id, answer.repeat)), answer) for answer in answers]
        self._watcher.finished(setup.variant, self._total, units)

    def _tasks(self, job: Job, setup: Setup) -> Iterator[Task]:
        dataset = self._project.dataset
        histories = self._folder.histories(setup, dataset.ids)
        for index, (case, history) in enumerate(zip(dataset.unlabelled(), histories, strict=False)):
            source_hash, problem = "unreadable", ""
            content: tuple[bytes | None, str] = None, ""
            try:
                source_hash = sha256(data := source_bytes(case))
                content = job.render(case, data)
            except InputError as error:
                problem = str(error)
            self._project.source_hashes[case.id] = source_hash
            done = [answer.repeat for answer in history if answer.is_final and answer.source_hash == source_hash]
            for repeat in range(1, self._repeats + 1):
                self._position += 1
                task = Task(case.id, repeat, source_hash, case.path or case.id, *content, bool(case.path))
                if repeat in done or (self._unit_files and self._adopt(setup, task)):
                    self._collected.counts["skipped"] += 1
                    self._watcher.skipping()
                    continue
                if self.budget and (refusal := self.budget.refusal(len(self._in_flight))):
                    self._collected.stop_reason = refusal
                    return
                self._in_flight[case.id, repeat] = self._position, index
                self._watcher.starting(self._position, self._total, index)
                if problem:
                    self._deliver(setup, [failure(task, "unreadable_document", problem, CONTENT_ERROR)])
                else:
                    yield task

    def _adopt(self, setup: Setup, task: Task) -> bool:
        answer = self._unit_files.get((setup.variant, task.case_id, task.repeat, sha256(task.prompt.encode())))
        if answer:
            self._folder.save(setup, [answer])
        elif setup.variant in self._unwarned:
            self._unwarned.remove(setup.variant)
            log.warning(
                "%s has answers in unit files; those whose rendered prompt differs from today's will be asked again",
                setup.variant.name,
            )
        return answer is not None


def collect(
    project: Project,
    jobs: Sequence[Job],
    folder: RunFolder,
    repeats: int,
    watcher: Watcher,
    max_cost: float | None = None,
    unit_files: UnitFiles | None = None,
) -> Collected:
    # Unit files don't record settings, so they serve only the first settings that a variant is run with here.
    known = {setup.variant: setup.fingerprint for setup in folder.current() if setup.repeats}
    changed = {job.variant for job in jobs if known.get(job.variant, job.fingerprint) != job.fingerprint}
    folder.retire_unanswered()
    collected = Collected([folder.begin(job.variant, job.fingerprint, repeats) for job in jobs])
    reusable = {key: answer for key, answer in (unit_files or {}).items() if key[0] not in changed}
    collector = _Collector(project, folder, repeats, watcher, collected, reusable)
    if max_cost is not None:
        collector.budget = _Budget(max_cost, sum(map(folder.spent, collected.setups)))
    for job, setup in zip(jobs, collected.setups, strict=True):
        try:
            if not collected.stop_reason:
                collector.run(job, setup)
        except RunStopped as stop:
            collected.stop_reason = str(stop)
    return collected
