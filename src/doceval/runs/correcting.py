"""A dataset with its review file applied."""

from collections.abc import Callable, Iterator
from typing import Protocol

from doceval.core.results import Finding, SuspectLabel
from doceval.core.units import Case
from doceval.datasets.cases import Dataset
from doceval.datasets.corrections import CorrectedLabel
from doceval.datasets.decisions import REVIEW_ACTIONS, Decision, ReviewFile, fits_document
from doceval.datasets.entries import Entry
from doceval.sources.text import source_hash


class _HasSuspects(Protocol):
    suspect_labels: list[SuspectLabel]
    suspect_label_count: int


def with_audits(load: Callable[..., Dataset], file: ReviewFile | None) -> Dataset:
    """The labels, and those that were audited in a review, unless their documents have changed since."""
    if not (file and (audits := file.labels())):
        return load()
    where = f"{file.path}"
    entries = [Entry(name, where, one.value, {}) for name, one in audits.items()]
    dataset = load(audited=entries)
    own = [case for case in dataset.cases if case.where == where]
    stale = {case.name for case in own if not fits_document(audits[case.name], source_hash(case))}
    if stale:
        dataset = load(audited=[entry for entry in entries if entry.name not in stale])
        dataset.notes.append(f"{len(stale):,} audited labels in {where} lapsed, as their documents have changed.")
    dataset.audited = len(own) - len(stale)
    return dataset


class Corrections:
    def __init__(self, file: ReviewFile, dataset: Dataset) -> None:
        """The dataset's cases are corrected in place."""
        self.file, self._dataset = file, dataset
        self._as_given: dict[int, Case] = {}
        self._labels: dict[str, CorrectedLabel] = {}
        self._strays = decisions = file.read()
        for index, case_id in enumerate(dataset.ids if decisions else ()):
            if case_id in decisions:
                self._correct(index, decisions.pop(case_id))

    def _correct(self, index: int, decisions: list[tuple[int, Decision]]) -> CorrectedLabel:
        case = self._as_given.setdefault(index, self._dataset.cases[index])
        self._labels[case.id] = label = CorrectedLabel(case, source_hash(case), decisions)
        self._dataset.cases.put(index, label.case)
        return label

    def refresh(self, index: int) -> CorrectedLabel:
        """One case, under the review file as it is now."""
        return self._correct(index, self.file.read().get(self._dataset.ids[index], []))

    @property
    def notes(self) -> list[str]:
        applied, lapsed = sum(len(label.applied) for label in self._labels.values()), len(list(self.findings()))
        count = self._dataset.audited
        audited = [f"{count:,} labels were audited in {self.file.path.name}."] if count else []
        if not (applied or lapsed):
            return audited
        note = f"The labels are corrected by {applied:,} decision{'s' * (applied != 1)} in {self.file.path.name}."
        return [*audited, note + f" {lapsed:,} more lapsed, which `doceval check` lists." * bool(lapsed)]

    def findings(self) -> Iterator[Finding]:
        lapsed = [one for label in self._labels.values() for one in label.lapsed]
        reason = "the document is not in the dataset"
        lapsed += [
            (line, decision, reason)
            for found in self._strays.values()
            for line, decision in found
            if decision.action not in REVIEW_ACTIONS
        ]
        for line, one, reason in sorted(lapsed, key=lambda one: one[0]):
            message = f"{one.document}, {one.field}: {one.by}'s decision ({one.action}) is not applied, as {reason}"
            yield Finding("lapsed", False, f"{self.file.path}, line {line}", message)

    def drop_settled(self, holder: _HasSuspects) -> None:
        """A label that a person has looked at is no longer a suspect."""
        settled = {(case_id, path) for case_id, label in self._labels.items() for path, _ in label.standing()}
        kept = [one for one in holder.suspect_labels if (one.id, tuple(one.path)) not in settled]
        holder.suspect_label_count -= len(holder.suspect_labels) - len(kept)
        holder.suspect_labels = kept
