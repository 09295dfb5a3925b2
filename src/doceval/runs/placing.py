"""Look for wrong values, their labels and quotes in their document."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from doceval.core.results import RunResult
from doceval.core.scorecard import Scorecard
from doceval.core.units import Case
from doceval.core.verdict import MISSED_FIELD, FieldPath, Place, Verdict
from doceval.runs.project import Project
from doceval.scoring.columns import Column
from doceval.sources.ocr import require_ocr
from doceval.sources.reading import source_of
from doceval.sources.source import Source

# In bytes. A character comes with its box.
_MOST_KEPT, _BYTES_A_CHARACTER, _BYTES_A_DOCUMENT = 200 << 20, 24, 8192
_MOST_NEAR = 12


class SourceCache:
    """Keeps the documents that one run opened for the others, as far as memory allows."""

    def __init__(self) -> None:
        self._sources: dict[str, Source] = {}
        self._room = _MOST_KEPT

    def get(self, case: Case) -> Source | None:
        return self._sources.get(case.id)

    def keep(self, case: Case, source: Source) -> None:
        # Each run goes through the documents in one order, so dropping the oldest would save no reading.
        if case.path and os.path.isfile(case.path):
            size = os.path.getsize(case.path) + _BYTES_A_CHARACTER * len(source.text) + _BYTES_A_DOCUMENT
            if size <= self._room:
                self._sources[case.id], self._room = source, self._room - size


class Placing:
    """For one run. Counts the documents that were needed and could not be read."""

    def __init__(self, project: Project, source_cache: SourceCache | None = None) -> None:
        if project.inputs.ocr:
            require_ocr()
        self.project, self._source_cache = project, source_cache
        self._unread = self._needing_ocr = 0

    def open(self, case: Case, data: bytes | None) -> Source | None:
        inputs = self.project.inputs
        source = self._source_cache.get(case) if self._source_cache else None
        if source is None:
            source = source_of(case, data, ocr=inputs.ocr, encoding=inputs.encoding)
            if source and self._source_cache:
                self._source_cache.keep(case, source)
        if source and unread_part(source, inputs.ocr):
            self._unread += 1
            self._needing_ocr += _needs_ocr(source, inputs.ocr)
        return source

    def report(self, result: RunResult) -> None:
        result.unread_documents, result.documents_needing_ocr = self._unread, self._needing_ocr


def unread_part(source: Source, ocr: bool) -> str:
    """What could not be read, in words. Empty if all was."""
    if not (unread := sum(not page.is_known for page in source.pages)):
        return source.problem or ""
    remedy = "; --ocr would read them" * _needs_ocr(source, ocr)
    return f"{unread:,} of its {len(source.pages):,} pages could not be read whole{remedy}"


def _needs_ocr(source: Source, ocr: bool) -> bool:
    return not ocr and not all(page.is_known for page in source.pages)


class Placer:
    """For one case. Its document is read only if something is looked for."""

    def __init__(self, placing: Placing, case: Case, data: bytes | None = None) -> None:
        """`data` is the document, if it has been read."""
        self._placing, self._case, self._data = placing, case, data
        self._matcher = placing.project.matcher(case.id)

    @cached_property
    def source(self) -> Source | None:
        return self._placing.open(self._case, self._data)

    def has_quote(self, quote: str) -> bool | None:
        """None if that can't be told."""
        return self.source.has_quote(quote) if self.source else None

    def has_value(self, column: Column, value: Any) -> bool | None:
        if not self.source or self._matcher.is_empty(column, value):
            return None
        return self.source.has_value(value, column.read)

    def _locate(self, column: Column, value: Any, near: Sequence[Any]) -> list[Place] | None:
        if not self.source or self._matcher.is_empty(column, value):
            return None
        return self.source.locate(value, column.name, near, column.read)

    def place(self, card: Scorecard) -> None:
        given = [verdict for verdict in card.fields if verdict.failure_mode not in (None, MISSED_FIELD)]
        # No document spells a boolean out, so none is opened for one.
        given = [verdict for verdict in given if type(verdict.output) is not bool]
        if not given or not self.source:
            return
        rows = _rows(card.fields, {verdict.output_row for verdict in given if verdict.output_row})
        for verdict in given:
            column = self._matcher.columns.at(verdict.path)
            near = [one.output for one in rows.get(verdict.output_row, ()) if one is not verdict]
            if (places := self._locate(column, verdict.output, near)) is not None:
                verdict.in_source, verdict.place = bool(places), verdict.place or next(iter(places), None)
            if not column.rule.any_of:
                verdict.label_in_source = self.has_value(column, verdict.label)
            verdict.cause = verdict.cause or _cause(verdict)


def _rows(verdicts: Iterable[Verdict], wanted: set[FieldPath]) -> dict[FieldPath | None, list[Verdict]]:
    rows: dict[FieldPath | None, list[Verdict]] = defaultdict(list)
    for verdict in verdicts if wanted else ():
        if verdict.output_row in wanted and verdict.actual and len(row := rows[verdict.output_row]) < _MOST_NEAR:
            row.append(verdict)
    return rows


def _cause(verdict: Verdict) -> str | None:
    if verdict.in_source is False:
        return "not_in_source"
    # A lone character is on any page. And if the document lacks the label, the value's place may be the right one.
    is_misplaced = verdict.in_source and len(verdict.actual.removesuffix(".0")) > 1
    return "elsewhere_in_source" if is_misplaced and verdict.label_in_source is not False else None
