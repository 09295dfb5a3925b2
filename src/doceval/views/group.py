"""Runs that were scored together, and every view of them."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from doceval.core.comparison import Comparison
from doceval.core.errors import InputError
from doceval.core.jsontext import encode
from doceval.core.results import RunResult
from doceval.core.scorecard import DocResult
from doceval.core.units import FUNCTION_ADAPTER, Case, Object
from doceval.datasets.corrections import CorrectedLabel
from doceval.outputs.parsers import Parser
from doceval.runs.correcting import Corrections
from doceval.runs.evaluating import rules_for
from doceval.runs.grading import grade
from doceval.runs.placing import Placer, Placing
from doceval.runs.project import Project
from doceval.runs.record import RunRecord
from doceval.sources.reading import source_of
from doceval.sources.source import Source
from doceval.views.correcting import Choice, decide, mark_decisions
from doceval.views.document import document_view
from doceval.views.indexed import IndexedRun, matching
from doceval.views.source import Marks, find_marks

if TYPE_CHECKING:
    from doceval.views.comparison import Pair


class Group:
    def __init__(
        self,
        project: Project,
        keys: Sequence[str],
        results: Sequence[RunResult],
        comparison: Comparison | None,
        records: Sequence[RunRecord] = (),
    ) -> None:
        """With the runs' `records`, labels can be corrected."""
        self._records, self._corrections = records, project.corrections if records else None
        self.project, self.comparison = project, comparison
        self.runs = {key: IndexedRun(key, result) for key, result in zip(keys, results, strict=True)}
        self._indexes = {case_id: at for at, case_id in enumerate(project.dataset.ids)}
        self._pairs: dict[tuple[str, str], Pair] = {}
        self.source = lru_cache(maxsize=8)(self._source)

    def run(self, key: str) -> IndexedRun:
        if key not in self.runs:
            raise InputError(f"there is no run {key!r} here")
        return self.runs[key]

    def case(self, case_id: str) -> Case:
        if case_id not in self._indexes:
            raise InputError(f"there is no document {case_id!r} here")
        case: Case = self.project.dataset.cases[self._indexes[case_id]]
        return case

    def unit(self, key: str, case_id: str, repeat: int) -> DocResult:
        if not (units := self.run(key).units(case_id)):
            raise InputError(f"this run has no document {case_id!r}")
        return next((unit for unit in units if unit.repeat == repeat), units[0])

    def _source(self, case_id: str) -> Source | None:
        return source_of(self.case(case_id), ocr=self.project.inputs.ocr, encoding=self.project.inputs.encoding)

    def marks(self, source: Source, unit: DocResult, field: str) -> tuple[Marks, str]:
        return find_marks(source, self.project.matcher(unit.id), unit, field)

    def document(self, case_id: str) -> Object:
        label = self._corrections and self._corrected(self._corrections, case_id)
        if (view := document_view(list(self.runs.values()), case_id)) is None:
            raise InputError(f"these runs have no document {case_id!r}")
        return mark_decisions(view, label) if label else view

    def decide(self, key: str, case_id: str, repeat: int, choice: Choice) -> Object:
        """Saves the decision, and returns the document's view."""
        if not self._corrections:
            raise InputError("These labels are not in a file, so there is nowhere to save a correction.")
        label = self._corrected(self._corrections, case_id)
        self._corrections.file.append(decide(label, self.unit(key, case_id, repeat), choice))
        return self.document(case_id)

    def _corrected(self, corrections: Corrections, case_id: str) -> CorrectedLabel:
        """Only this document is graded again, so that a decision shows at once in a run of any size."""
        before, label = self.case(case_id), corrections.refresh(self._indexes[case_id])
        if encode(case := label.case) != encode(before):
            for run, (project, parser, are_replies) in zip(self.runs.values(), self._rules, strict=True):
                placer = Placer(Placing(project), case)
                placer.source = self.source(case_id)
                answers = [unit.answer for unit in run.units(case_id)]
                run.regraded[case_id] = grade(project.matcher(case_id), case, answers, are_replies, placer, parser)
        return label

    @cached_property
    def _rules(self) -> list[tuple[Project, Parser | None, bool]]:
        return [(*rules_for(self.project, one), one.info.variant.adapter != FUNCTION_ADAPTER) for one in self._records]

    def overview(self) -> Object:
        # Its statistics need numpy, which is slow to import.
        from doceval.views.comparison import comparison_view

        if not self.comparison:
            raise InputError("a comparison needs at least two runs")
        return comparison_view(list(self.runs.values()), self.comparison)

    def pair(self, a: str, b: str) -> "Pair":
        from doceval.views.comparison import Pair

        if not self.comparison or a == b:
            raise InputError("choose two different runs")
        if (a, b) not in self._pairs:
            self._pairs[a, b] = Pair(self.run(a), self.run(b), self.comparison)
        return self._pairs[a, b]

    def listing(self, name: str, key: str, other: str, tags: Sequence[str], search: str, start: int) -> Object:
        """A page of a run's `values` or `documents`, or of the `changes` from the `other` run to it."""
        if name == "changes":
            entries, total = matching((pair := self.pair(other, key)).entries, tags, search, start)
            return {"rows": list(pair.rows(entries)), "total": total}
        run = self.run(key)
        entries, total = matching(run.entries["values" if name == "values" else "documents"], tags, search, start)
        return {"rows": list(run.rows(name, entries)), "total": total}
