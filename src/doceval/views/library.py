"""The runs that `doceval view` shows. Each choice of them is scored when first asked for, and again if it changes."""

import datetime as dt
import os
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from doceval.core.errors import InputError
from doceval.core.figures import dollars, local_time, percent, seconds
from doceval.core.files import PathLike
from doceval.core.language import phrase
from doceval.core.results import PastRun, RunResult
from doceval.core.units import InputPaths, Object
from doceval.datasets.decisions import ReviewFile
from doceval.datasets.rows import is_path
from doceval.reports.tables import run_cells
from doceval.runs.comparing import Lineup, choose_project, compare_records, tell_apart
from doceval.runs.evaluating import score_record
from doceval.runs.folder import open_to_read
from doceval.runs.history import open_run, past_runs
from doceval.runs.project import Inputs
from doceval.runs.record import RunRecord
from doceval.runs.unlabelled import unlabelled_project
from doceval.views.group import Group

if TYPE_CHECKING:
    from doceval.views.review import ReviewPage

_GROUPS_KEPT = 3


class Library:
    def __init__(self, sources: Sequence[Any], given: Inputs) -> None:
        """With no `sources`, it holds the runs made from this folder."""
        self._given = given
        records = [record for source in sources for record in open_run(source, given.encoding, given.keys)]
        self._records = {str(number): record for number, record in enumerate(records, 1)}
        self._groups: dict[tuple[str, ...], tuple[Group, tuple[Any, ...]]] = {}
        self._reviews: dict[tuple[str, ...], ReviewPage | None] = {}
        if self._records:
            # So that bad input is refused at once.
            _ = self.review(list(self._records)) or self.group(list(self._records))

    def runs_view(self) -> Object:
        """Reads no answers, so it is quick, and safe beside any other call."""
        if self._records:
            rows = [{"run": key, "name": record.info.name} for key, record in self._records.items()]
            return {"rows": rows, "chosen": list(self._records)}
        runs = past_runs()
        trends = (("Accuracy", "accuracy", percent), ("Cost", "cost", dollars), ("Mean latency", "latency", seconds))
        return {
            "rows": [_history_row(run) for run in reversed(runs)],
            "trends": list(
                filter(
                    None,
                    (_trend(title, [(run, getattr(run, key)) for run in runs], show) for title, key, show in trends),
                )
            ),
            "isRunning": any(run.is_running for run in runs),
        }

    def summary(self, keys: Sequence[str]) -> RunResult | None:
        """A lone run's figures as it saved them, if its labels and rules are unchanged. Safe beside any other call."""
        if self._records or len(keys) > 1 or self._given != Inputs() or tuple(keys) in self._groups:
            return None
        with open_to_read(Path(self._past(keys[0]).folder)) as folder:
            result = folder.summary(keys[0])
        info = result and result.record
        if not info or ReviewFile(info.paths.labels or info.paths.dataset or "").path.exists():
            return None
        return result if _last_changes(info.paths)[0] < dt.datetime.fromisoformat(info.time).timestamp() else None

    def _past(self, key: str) -> PastRun:
        if found := next((run for run in past_runs() if run.id == key), None):
            return found
        raise InputError(f"there is no run {key!r} here")

    def review(self, keys: Sequence[str]) -> "ReviewPage | None":
        """For runs that have no label file. Unless one is named, it is to be in the working folder."""
        if tuple(keys) not in self._reviews:
            self._reviews[tuple(keys)] = (
                None if self._given.dataset is not None and self._given.labels is None else self._review(keys)
            )
        return self._reviews[tuple(keys)]

    def _review(self, keys: Sequence[str]) -> "ReviewPage | None":
        labels = self._given.labels
        if labels is None and not self._records and all(self._past(key).accuracy is not None for key in keys):
            return None
        if labels is not None and (not is_path(labels) or os.path.exists(labels)):
            return None
        records = self._open(keys)
        if labels is None:
            paths = records[-1].info.paths
            if any(one.labels or one.info.paths.labels for one in records) or not (
                named := self._given.docs or paths.docs or paths.dataset
            ):
                return None
            if paths.dataset and (
                not os.path.exists(paths.dataset) or unlabelled_project(records, self._given).dataset.has_labels
            ):
                return None
            labels = f"{Path(named).resolve().stem}-labels.jsonl"
        # Its statistics need numpy, which is slow to import.
        from doceval.runs.reviewing import Queue
        from doceval.views.review import ReviewPage

        return ReviewPage(Queue(records, replace(self._given, labels=labels)))

    def group(self, keys: Sequence[str], check: Literal["", "inputs", "all"] = "") -> Group:
        """It is scored again if what is checked has changed: its answers, labels and rules, or its corrections too."""
        group, stamped = self._groups.pop(tuple(keys), (None, ()))
        checked = {"": 0, "inputs": 2, "all": 3}[check]
        if group is None or (checked and stamped[:checked] != self._stamp(keys, group)[:checked]):
            started, answered = time.time(), self._answered(keys)
            group = self._score(keys)
            # What changed while it was being scored may have been missed.
            stamped = (
                answered,
                *(None if started <= one <= time.time() else one for one in self._stamp(keys, group)[1:]),
            )
        self._groups[tuple(keys)] = group, stamped
        for old in list(self._groups)[:-_GROUPS_KEPT]:
            del self._groups[old]
        return group

    def _answered(self, keys: Sequence[str]) -> object:
        return [] if self._records else [(run.documents, run.planned) for run in past_runs() if run.id in keys]

    def _stamp(self, keys: Sequence[str], group: Group) -> tuple[Any, ...]:
        return self._answered(keys), *_last_changes(group.project.inputs.paths)

    def _record(self, key: str) -> RunRecord:
        if key in self._records:
            return replace(self._records[key])
        with open_to_read(Path(self._past(key).folder)) as folder:
            return folder.record(key)

    def _open(self, keys: Sequence[str]) -> list[RunRecord]:
        if not keys or max(Counter(keys).values()) > 1:
            raise InputError("choose each run once")
        records = list(map(self._record, keys))
        tell_apart(records, list(keys))
        return records

    def _score(self, keys: Sequence[str]) -> Group:
        records = self._open(keys)
        project, whose = choose_project(records, self._given)
        if len(records) > 1:
            lineup = Lineup(records, [(0, at) for at in range(1, len(records))], [], [])
            comparison = compare_records(project, lineup, whose, allow_different=False, allow_missing=True)
            return Group(project, keys, comparison.results, comparison, records)
        (record,) = records
        partners = record.partners(project.dataset)
        chosen = [at for at, partner in enumerate(partners) if partner is not None or record.predictions]
        if not chosen:
            raise InputError(f"{record.info.name} has no answer yet to any document of {whose}")
        result = score_record(replace(project, chosen=chosen), record)[0]
        if lacking := len(partners) - len(chosen):
            result.left_out["not in this run"] = lacking
        return Group(project, keys, [result], None, records)


def _last_changes(paths: InputPaths) -> tuple[float, float]:
    """When the labels or the schema last changed, and when their corrections did."""
    labels = paths.labels or paths.dataset
    return max(_last_change(labels), _last_change(paths.schema)), _last_change(labels and ReviewFile(labels).path)


def _last_change(path: PathLike | None) -> float:
    """A file that is moved into place keeps its modification time, but not its ctime."""
    if not path or not os.path.exists(path):
        return 0
    files = [os.path.join(folder, name) for folder, _, names in os.walk(path) for name in (".", *names)] or [str(path)]
    return max(max((status := os.stat(file)).st_mtime, status.st_ctime) for file in files if os.path.exists(file))


def _history_row(run: PastRun) -> Object:
    state = ""
    if run.planned:
        counts = {"count": min(run.documents, run.planned), "total": run.planned}
        running = phrase("Running: {count} of {total} answered", **counts)
        state = running if run.is_running else phrase("Stopped: {count} of {total} answered", **counts)
    return {"run": run.id, "name": run.name, "state": state, "cells": (*run_cells(run), seconds(run.latency))}


def _trend(title: str, amounts: list[tuple[PastRun, float | None]], show: Any) -> Object | None:
    known = [(run, amount) for run, amount in amounts if amount is not None]
    low, high = (pick((amount for _, amount in known), default=0) for pick in (min, max))
    if len(known) < 2 or show(high) == show(0):
        return None
    marks = [
        {
            "run": run.id,
            "name": f"{run.name}, {show(amount)}",
            "x": at / (len(known) - 1),
            "y": (amount - low) / (high - low) if high > low else 0.5,
        }
        for at, (run, amount) in enumerate(known)
    ]
    ends = [local_time(run.time) for run, _ in (known[0], known[-1])]
    return {
        "title": phrase(title),
        "latest": show(known[-1][1]),
        "low": show(low),
        "high": show(high),
        "ends": ends,
        "marks": marks,
    }
