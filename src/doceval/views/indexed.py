"""A scored run, indexed so that any document or wrong value can be listed and found."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from msgspec import Struct

from doceval.core.figures import percent
from doceval.core.language import translate
from doceval.core.results import RunResult
from doceval.core.scorecard import DocResult
from doceval.core.units import ANSWERED, UNREADABLE, Object, slice_names
from doceval.core.verdict import GIVEN, Outcome, Verdict
from doceval.reports.words import part_of
from doceval.views.parts import diff, why

PAGE_ROWS = 100
_CONTEXT = 40
_PARTICULARS = re.compile(r"(?<!HTTP )(?<![\w.])\d[\w.]*|'[^']*'")


class Listed(Struct, gc=False):
    """A row of a list, as far as finding it goes."""

    # The position of its unit, and of its verdict there.
    unit: int
    verdict: int
    tags: tuple[str, ...]
    # What a search looks in.
    text: str


def failure_reason(error: str) -> str:
    """Errors that differ only in a number or a quoted value are one reason."""
    if error.startswith((UNREADABLE, "truncated", "refusal")):
        kind, _, detail = error.partition(": ")
        known = {"truncated": "The reply was cut off at the token limit", "refusal": "The model refused"}
        return known.get(kind) or f"The reply could not be read: {detail.partition(':')[0]}"
    return _PARTICULARS.sub("…", error[:160])


def unit_name(unit: DocResult, repeats: int) -> str:
    return unit.filename + (f" #{unit.repeat}" if repeats > 1 else "")


def search_text(*texts: str) -> str:
    return "\n".join(texts).lower()


def matching(entries: Sequence[Any], tags: Sequence[str], search: str, start: int) -> tuple[list[Any], int]:
    """One page of the entries that have all the tags and the text, and how many there are in all."""
    for tag in tags:
        entries = [entry for entry in entries if tag in entry.tags]
    if search := search.strip().lower():
        entries = [entry for entry in entries if search in entry.text]
    return list(entries[start : start + PAGE_ROWS]), len(entries)


@dataclass
class IndexedRun:
    # What addresses call it.
    key: str
    result: RunResult

    def __post_init__(self) -> None:
        self.positions: dict[str, int] = {}
        self.entries: dict[str, list[Listed]] = {"documents": [], "values": []}
        self.latencies: list[float] = []
        self.costed = 0
        # Documents whose labels were corrected since the run was scored.
        self.regraded: dict[str, Sequence[DocResult]] = {}
        accuracies, shared = [], dict[tuple[str, ...], tuple[str, ...]]()
        for at, unit in enumerate(self.result.documents):
            self.positions.setdefault(unit.id, at)
            accuracies.append((unit.accuracy, unit.error is None))
            self.costed += unit.cost_usd is not None
            if unit.error is None and unit.answer.latency_s is not None:
                self.latencies.append(unit.answer.latency_s)
            slices = [
                f"{key}={name}"
                for key in unit.metadata
                if key in self.result.slices
                for name in slice_names(unit.metadata[key])
            ]
            tags = (*slices, *_unit_tags(unit))
            self.entries["documents"].append(
                Listed(at, 0, shared.setdefault(tags, tags), search_text(unit.filename, unit.error or ""))
            )
            for index, verdict in enumerate(unit.fields if unit.fields_correct < unit.fields_total else ()):
                if not verdict.match:
                    tags = (*slices, *_value_tags(verdict, unit))
                    text = search_text(unit.filename, verdict.field, verdict.expected, verdict.actual)
                    self.entries["values"].append(Listed(at, index, shared.setdefault(tags, tags), text))
        self.entries["documents"].sort(key=lambda entry: accuracies[entry.unit])

    def units(self, case_id: str) -> Sequence[DocResult]:
        at = self.positions.get(case_id)
        if at is None:
            return ()
        return self.regraded.get(case_id) or self.result.documents[at : at + self.result.repeats]

    def rows(self, listing: str, entries: Sequence[Listed]) -> Iterator[Object]:
        unit, position = None, -1
        for entry in entries:
            if unit is None or entry.unit != position:
                unit, position = self.result.documents[entry.unit], entry.unit
            row = {"doc": unit.id, "repeat": unit.repeat, "name": unit_name(unit, self.result.repeats)}
            if listing == "values":
                verdict = unit.fields[entry.verdict]
                label, output = diff(verdict.expected, verdict.actual, _CONTEXT)
                yield row | {"field": verdict.field, "label": label, "output": output, "why": why(verdict)}
            else:
                score = f"{part_of(unit.fields_correct, unit.fields_total)} ({percent(unit.accuracy, 0)})"
                yield row | {"score": score, "error": unit.error and translate(failure_reason(unit.error))}


def _unit_tags(unit: DocResult) -> Iterator[str]:
    if unit.error is not None:
        yield from ("failed", f"failure: {failure_reason(unit.error)}")
    yield "all right" if unit.fields_correct == unit.fields_total and unit.error is None else "with mistakes"
    if check := unit.check:
        faults = {
            "is unreadable": unit.answer.status == ANSWERED and unit.error is not None,
            "fails structure": check.structure_ok is False and unit.answer.status == ANSWERED,
            "fails evidence": check.evidence_ok is False,
            "quote lacks its value": any(quote.has_value is False for quote in unit.quotes),
            "differs between repeats": check.agreement is not None and check.agreement < 1,
        }
        yield from (tag for tag, holds in faults.items() if holds)


def _value_tags(verdict: Verdict, unit: DocResult) -> Iterator[str]:
    yield from (f"field: {verdict.column}", f"cause: {verdict.cause or verdict.failure_mode}")
    yield from (
        f"list: {name}" for name in {one[0] for one in unit.lists} if f"{verdict.column}[]".startswith(f"{name}[]")
    )
    if unit.error is None:
        yield "answered"
    if verdict.outcome in GIVEN:
        yield "given"
    if verdict.outcome in (Outcome.WRONG, Outcome.MISSED):
        yield "labelled"
    if verdict.outcome == Outcome.FILLED:
        yield "label is empty"
    if verdict.in_source is False:
        yield "not in the document"
