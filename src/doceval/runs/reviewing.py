"""Lead a person through the documents of runs that have no labels, and say what the decisions so far show."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from doceval.core.errors import MAX_TABLE_ROWS, InputError
from doceval.core.jsontext import plain
from doceval.core.units import Object
from doceval.core.verdict import FieldPath, path_text
from doceval.datasets.corrections import digest
from doceval.datasets.decisions import REVIEW_ACTIONS, Decision, ReviewFile, fits_document, new_decision, user_name
from doceval.datasets.names import pair_names
from doceval.runs.drafts import Draft
from doceval.runs.project import Inputs, load_project
from doceval.runs.record import RunRecord
from doceval.runs.unlabelled import make_drafts, unlabelled_project
from doceval.sources.text import source_hash
from doceval.stats.evidence import queue_key, surely_ahead
from doceval.stats.sampling import Estimate, reviewed_accuracy

_AUDIT_EVERY = 4


@dataclass
class ReviewTask:
    """What to decide about one document."""

    document: str
    # Their paths, such as "total" or "items[0].amount".
    fields: list[str]
    # For each field, the different values that the runs give. None is an empty one.
    options: dict[str, list[Any]]
    # Whether the whole label is being checked. Fields and rows that no run gave may then be added.
    is_audit: bool
    # Every value and row that any run gives, which shows what a row's number stands for.
    draft: Object


@dataclass
class Progress:
    documents: int
    # Those at the start of the queue whose disputes are all settled, and those that have a whole label.
    passed: int
    audited: int
    cells: int
    cells_decided: int


class _Item:
    """A document in the queue, with what has been decided about it."""

    def __init__(self, draft: Draft, given_label: Object | None) -> None:
        self.draft, self.given_label = draft, given_label
        self.hash, self.digest, self.weight = source_hash(draft.case), digest(draft.values), max(len(draft.disputed), 1)
        self.key = queue_key(draft.case.id, self.weight)
        self.paths = {path_text(path): path for path in draft.cells}
        self._ids: list[str] | None = None

    def follow(self, decisions: list[Decision]) -> None:
        if self._ids == (ids := [one.id for one in decisions]):
            return
        self._ids = ids
        decisions = [one for one in decisions if fits_document(one, self.hash) and type(one.value) is dict]
        # Under other runs the draft is another, and its rows may have other numbers.
        settled = [one.value for one in decisions if one.action == "settle" and one.was == self.digest]
        self.decided = {self.paths[name]: value for one in settled for name, value in one.items() if name in self.paths}
        audits = [one.value for one in decisions if one.action == "label"]
        self.label: Object | None = self.given_label or next(reversed(audits), None)
        self.is_settled = self.label is not None or self.decided.keys() >= set(self.draft.disputed)
        if self.is_settled:
            self.losses = self.draft.losses(self.draft.label(self.decided) if self.label is None else self.label)


class Queue:
    def __init__(self, records: Sequence[RunRecord], inputs: Inputs) -> None:
        self.names, self.file = [record.info.name for record in records], ReviewFile(inputs.labels)
        self.project = unlabelled_project(records, inputs)
        drafts = [draft for draft in make_drafts(self.project, records) if draft.cells]
        items = map(_Item, drafts, _given_labels(drafts, inputs))
        self._items = sorted(items, key=lambda item: item.key)
        self._positions = {item.draft.case.id: at for at, item in enumerate(self._items)}
        self.refresh()

    def refresh(self) -> None:
        """Another tab or person may have decided meanwhile."""
        self._decisions = self.file.read()
        for item in self._items:
            item.follow([decision for _, decision in self._decisions.get(item.draft.case.id, ())])

    def draft(self, document: str) -> Draft:
        return self._items[self._position(document)].draft

    def _position(self, document: str) -> int:
        if document not in self._positions:
            raise InputError(f"the review has no document {document!r}")
        return self._positions[document]

    def _is_due(self, at: int) -> bool:
        """On the first pass."""
        item = self._items[at]
        return not item.is_settled or (item.label is None and self._is_sampled(at))

    def _is_sampled(self, at: int) -> bool:
        return at % _AUDIT_EVERY == 0 or len(self.names) == 1

    def _passed(self) -> int:
        """Only the unbroken start of the queue counts, as skipping hard documents would bias it."""
        return next(filter(self._is_due, range(len(self._items))), len(self._items))

    def next(self) -> ReviewTask | None:
        if (at := self._passed()) < len(self._items):
            return self._task(at)
        return next((self._task(at) for at, item in enumerate(self._items) if item.label is None), None)

    def _task(self, at: int) -> ReviewTask:
        item = self._items[at]
        is_audit = self._is_sampled(at) or (item.is_settled and self._passed() == len(self._items))
        paths = [path for path in (item.draft.cells if is_audit else item.draft.disputed) if path not in item.decided]
        options = {path_text(path): item.draft.cells[path].options for path in paths}
        return ReviewTask(item.draft.case.id, list(options), options, is_audit, item.draft.values)

    def decide(self, document: str, values: Mapping[Any, Any]) -> None:
        at = self._position(document)
        item, task = self._items[at], self._task(at)
        if item.label is not None or (item.is_settled and not task.is_audit):
            raise InputError(f"{document} has been decided already, so nothing was saved")
        named = {name if isinstance(name, str) else path_text(name): plain(value) for name, value in values.items()}
        if lacking := [name for name in task.fields if name not in named]:
            raise InputError(f"{document}: give a value, or None, for {', '.join(lacking[:5])}")
        if task.is_audit:
            paths = {item.paths.get(name) or _path(name): value for name, value in named.items()}
            decision = new_decision(document, item.hash, "label", value=item.draft.label(item.decided | paths))
        elif unknown := named.keys() - item.paths.keys():
            raise InputError(f"{document}: {min(unknown)} is not in the draft, and only an audit adds fields")
        else:
            decision = new_decision(document, item.hash, "settle", was=item.digest, value=named)
        self.file.append(decision)

    def last_own(self) -> Decision | None:
        own = (one for found in self._decisions.values() for one in found if one[1].by == user_name())
        own = (one for one in own if one[1].action in REVIEW_ACTIONS and one[1].document in self._positions)
        return max(own, key=lambda one: one[0], default=(0, None))[1]

    def undo(self) -> None:
        if not (last := self.last_own()):
            raise InputError("there is no decision of yours to undo")
        self.file.append(new_decision(last.document, last.document_hash, "undo", undoes=last.id))

    def winner(self) -> str | None:
        seen = self._items[: self._passed()]
        losses = np.array([item.losses[0] for item in seen]).reshape(len(seen), len(self.names))
        found = surely_ahead(losses, [item.weight for item in self._items])
        return None if found is None else self.names[found]

    def accuracy(self, name: str) -> Estimate:
        if name not in self.names:
            raise InputError(f"the review has no run {name!r}; it has {', '.join(self.names)}")
        run, items, passed = self.names.index(name), self._items, self._passed()
        # The second pass audits the rest in order.
        second = next((at for at, item in enumerate(items) if item.label is None), len(items)) * (passed == len(items))
        audited = [at for at in range(passed) if self._is_sampled(at) or at < second]
        disputed, cells, keys = np.array([(len(one.draft.disputed), len(one.draft.cells), one.key) for one in items]).T
        lost = np.array([item.losses[0][run] for item in items[:passed]])
        lost_agreed = np.array([items[at].losses[1][run] for at in audited])
        estimate, low, high = reviewed_accuracy(
            disputed, cells - disputed, keys, lost, np.array(audited, int), lost_agreed
        )
        if len(audited) == len(items):
            earned, labelled = np.array([item.draft.earned(item.label or {})[run] for item in items]).sum(0)
            estimate = float(earned / max(labelled, 1))
        return estimate, min(low, estimate), max(high, estimate)

    def progress(self) -> Progress:
        items = self._items
        decided = sum(len(item.decided if item.label is None else item.draft.cells) for item in items)
        audited, cells = sum(item.label is not None for item in items), sum(len(item.draft.cells) for item in items)
        return Progress(len(items), self._passed(), audited, cells, decided)


def _given_labels(drafts: Sequence[Draft], inputs: Inputs) -> list[Object | None]:
    """A document that the label file has already needs no review."""
    if not os.path.exists(inputs.labels):
        return [None] * len(drafts)
    dataset = load_project(replace(inputs, dataset=None), need_documents=False).dataset
    partners = pair_names([draft.case.name for draft in drafts], dataset.names, str, dataset.where)
    cases = [None if at is None else dataset.cases[at] for at in partners]
    return [case.label if case and case.where != str(ReviewFile(inputs.labels).path) else None for case in cases]


def _path(name: str) -> FieldPath:
    path = tuple(int(row) if row else key for row, key in re.findall(r"\[(\d{1,9})\]|([^.\[]+)", name))
    is_cell = path and isinstance(path[0], str) and isinstance(path[-1], str)
    if not is_cell or path_text(path) != name or any(isinstance(part, int) and part > MAX_TABLE_ROWS for part in path):
        raise InputError(f"{name!r} is not the path of a field, such as total or items[0].amount")
    return path
