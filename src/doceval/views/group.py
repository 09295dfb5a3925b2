"""Runs that were scored together, and every view of them."""

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from doceval.core.comparison import Comparison
from doceval.core.errors import InputError
from doceval.core.results import RunResult
from doceval.core.scorecard import DocResult
from doceval.core.units import Case, Object
from doceval.runs.project import Project
from doceval.sources.reading import source_of
from doceval.sources.source import Source
from doceval.views.document import document_view
from doceval.views.scored import Scored, matching
from doceval.views.source import Marks, find_marks

if TYPE_CHECKING:
    from doceval.views.comparison import Pair


class Group:
    def __init__(
        self, project: Project, keys: Sequence[str], results: Sequence[RunResult], comparison: Comparison | None
    ) -> None:
        self.project, self.comparison = project, comparison
        self.runs = {key: Scored(key, result) for key, result in zip(keys, results, strict=True)}
        self._indexes = {case_id: at for at, case_id in enumerate(project.dataset.ids)}
        self._pairs: dict[tuple[str, str], Pair] = {}
        self.source = lru_cache(maxsize=8)(self._source)

    def run(self, key: str) -> Scored:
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
        if (view := document_view(list(self.runs.values()), case_id)) is None:
            raise InputError(f"these runs have no document {case_id!r}")
        return view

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
