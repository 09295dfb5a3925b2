"""Run variants in rounds of a few documents, and stop paying for each once it is surely behind."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from doceval.core.comparison import Race, Racer
from doceval.core.errors import InputError
from doceval.core.results import RunResult
from doceval.runs.collecting import Run
from doceval.runs.comparing import Lineup, compare_records, tell_apart
from doceval.runs.evaluating import score_record
from doceval.runs.portable import record_of
from doceval.runs.project import Project
from doceval.runs.record import RunRecord
from doceval.scoring.walk import score_failure
from doceval.sources.text import source_hash
from doceval.stats.evidence import MARGIN, dropped, is_surely_worse, queue_key
from doceval.stats.totals import unit_credit

_SMALLEST_ROUND = 8
# Each round waits for its slowest call, so later ones are larger.
_GROWTH = 0.1


class Baseline:
    def __init__(self, project: Project, record: RunRecord) -> None:
        """Its credit is kept for the documents that it saw as they are now, by their place in the dataset."""
        self.record, partners = record, record.partners(project.dataset)
        shared = [
            index
            for index, case in zip(project.chosen, project, strict=True)
            if (at := partners[index]) is not None and record.source_hash(at) in ("", source_hash(case))
        ]
        self.credits = dict(
            zip(shared, _credits(score_record(replace(project, chosen=shared), record)[0]), strict=True)
        )
        if not shared:
            raise InputError(f"the baseline {record.info.name} has none of these documents")


def baselines_for(project: Project, records: Sequence[RunRecord], names: Sequence[str]) -> list[Baseline]:
    """Each variant is judged against its namesake, and a lone baseline serves any name."""
    by_name = {record.info.name: record for record in records}
    if len(records) == 1:
        return [Baseline(project, records[0])] * len(names)
    if lacking := [name for name in names if name not in by_name]:
        raise InputError(f"the baseline has no run named {lacking[0]!r}; it has {', '.join(by_name)}")
    return [Baseline(project, by_name[name]) for name in names]


def _credits(result: RunResult) -> list[float]:
    """Of each document: the mean of its repeats."""
    each = np.array([unit_credit(unit) for unit in result.documents], float)
    return list(each.reshape(-1, result.repeats).mean(1))


class Racing:
    def __init__(self, run: Run, is_race: bool, baselines: Sequence[Baseline], allow_missing: bool) -> None:
        self._run, self._is_race, self._baselines, self._allow_missing = run, is_race, baselines, allow_missing
        project, self._names = run.project, [info.name for _, info, _ in run.variants]
        sizes = {
            index: max(score_failure(project.matcher(case.id), case.label, "").fields_labelled, 1)
            for index, case in zip(project.chosen, project, strict=True)
        }
        self._queue = sorted(sizes, key=lambda index: queue_key(project.dataset.ids[index], sizes[index]))
        self._weights = np.array([sizes[index] for index in self._queue], float)
        self._credits: list[list[float]] = [[] for _ in self._names]
        self._costs: list[float | None] = [None] * len(self._names)
        self._stopped: dict[int, str] = {}
        self._failures: list[str] = []
        self._winner: int | None = None

    @property
    def _live(self) -> list[int]:
        return [at for at in range(len(self._names)) if at not in self._stopped]

    def run(self) -> tuple[list[RunResult], Race]:
        run, done, total = self._run, 0, len(self._queue)
        width = max(_SMALLEST_ROUND, *(job.width for job, _, _ in run.variants))
        while self._live and done < total:
            self._round(done, done := min(done + max(width, int(_GROWTH * done)), total))
            if run.stop_reason:
                self._stopped |= dict.fromkeys(self._live, run.stop_reason)
            elif done < total:
                self._judge()
        # Every answer is saved by now. With its stop reason set, a run only grades, so no failed call is made again.
        closing = replace(run, listener=None, counts=Counter(), stop_reason="the race is over")
        results = [closing.collect_variant(at) for at in self._live]
        run.note_reuse(results)
        for at, result in zip(self._live if self._baselines else (), results, strict=False):
            self._failures += self._gate(self._baselines[at], result)
        if self._is_race and results:
            best = max(result.overall_accuracy for result in results)
            leaders = [at for at, one in zip(self._live, results, strict=True) if one.overall_accuracy == best]
            self._winner = leaders[0] if len(leaders) == 1 else None
        return results, self._report()

    def _round(self, start: int, end: int) -> None:
        project = replace(self._run.project, chosen=self._queue[start:end])
        for at in self._live:
            part = replace(self._run, project=project, is_round=True)
            result = part.collect_variant(at, start * len(part.variants[at][1].repeats))
            if part.stop_reason:
                self._run.stop_reason = part.stop_reason
                return
            self._credits[at] += _credits(result)
            if result.total_cost_usd is not None:
                self._costs[at] = (self._costs[at] or 0) + result.total_cost_usd

    def _judge(self) -> None:
        for at in self._live if self._baselines else ():
            saved, own = self._baselines[at].credits, zip(self._queue, self._credits[at], strict=False)
            changes = np.array([credit - saved.get(index, credit) for index, credit in own])
            if is_surely_worse(changes, self._weights, len(self._names)):
                self._stopped[at] = f"it is surely worse than its baseline, {self._baselines[at].record.info.name}"
                self._failures.append(f"{self._names[at]}: {self._stopped[at]}")
        if self._is_race and self._live:
            credits = {at: self._credits[at] for at in self._live}
            for at, (rival, is_behind) in dropped(credits, self._weights, len(self._names)).items():
                place = "behind" if is_behind else f"at most {100 * MARGIN:g} point ahead of"
                self._stopped[at] = f"it would have finished {place} {self._names[rival]} (95% confidence)"
            if len(self._live) == 1:
                self._winner = self._live[0]
                # A gate is never passed early.
                self._stopped |= {} if self._baselines else {self._winner: "it had won"}

    def _gate(self, baseline: Baseline, result: RunResult) -> list[str]:
        records = [replace(baseline.record), record_of(result)]
        tell_apart(records, ["baseline", ""])
        lineup = Lineup(records, [(0, 1)], [], [])
        return compare_records(self._run.project, lineup, "its labels", False, self._allow_missing).failed_gates

    def _report(self) -> Race:
        repeats, total = len(self._run.variants[0][1].repeats), len(self._queue)
        counts = list(map(len, self._credits))
        racers = [
            Racer(name, counts[at], counts[at] * repeats, self._stopped.get(at, ""))
            for at, name in enumerate(self._names)
        ]
        saved = [
            cost * float(self._weights[count:].sum() / self._weights[:count].sum())
            for cost, count in zip(self._costs, counts, strict=True)
            if cost is not None
        ]
        winner = None if self._winner is None else self._names[self._winner]
        unmade = repeats * (total * len(counts) - sum(counts))
        return Race(winner, racers, total, unmade, sum(saved) if saved else None, self._failures)
