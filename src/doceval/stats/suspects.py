"""Labels that look wrong, ranked by the independent runs that agree against them and by what the document says."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from math import log2

from msgspec import Struct

from doceval.core.results import FieldStats, SuspectLabel
from doceval.core.scorecard import DocResult
from doceval.core.spool import Spool
from doceval.core.verdict import INVENTED_ROW, MEANINGS, MISSED_FIELD, NO_ANSWER, Verdict
from doceval.stats.voices import Voices
from doceval.values.text import fold
from doceval.values.wording import letters_of

# Whether two outputs for one field of a document are the same value.
Agree = Callable[[DocResult, Verdict, Verdict], bool]
# The runs that gave one value, by their positions.
Camp = dict[int, Verdict]

MOST_LISTED = 500
# What the document is worth, in voices, by whether it has the label and the runs' value.
_DOCUMENT: dict[tuple[bool | None, bool | None], tuple[float, str]] = {
    (False, True): (1.5, "The document has that value, and not the label."),
    (False, False): (0.5, "The document has neither that value nor the label."),
    (False, None): (0.5, "The document does not have the label."),
    (None, True): (0, "The document has that value."),
    (None, None): (0, ""),
    (True, True): (-0.5, "The document has both that value and the label."),
    (True, None): (-0.5, "The document has the label."),
    (None, False): (-1, "The document does not have that value."),
    (True, False): (-2, "The document has the label, and not that value."),
}
_SEVERAL_VOICES, _LEAST_LEAD = 1.5, 0.5
# A column's labels are taken to be reworded if over this share of them, and a few, are not in their documents.
_REWORDED_SHARE, _FEW = 0.2, 3
# Slips of the hand are the commonest wrong labels, and a label's punctuation matters least.
_SLIP, _COSMETIC, _LONGEST_SLIP = 1.5, -2, 2
_COSMETIC_CAUSES = ("punctuation", "letter_case", "ambiguous")
# These come from a habit, of the labeller's or of the runs'.
_HABITS = (
    *_COSMETIC_CAUSES, "day_month_swapped", "power_of_ten", "sign", "rounding", "currency_or_unit", "partial_value",
)  # fmt: skip


class _Candidate(Struct, gc=False, array_like=True):
    """One cell, and the values that runs gave in place of its label."""

    doc: str
    id: str
    camps: list[tuple[Verdict, list[int]]]
    # The runs that match the label, and how many runs answered.
    backers: list[int]
    answered: int


def wrong_cells(repeats: Sequence[DocResult]) -> dict[Hashable, list[Verdict]]:
    """The wrong verdicts on one document, under keys that are the same in every run."""
    wrong: dict[Hashable, list[Verdict]] = {}
    for unit in repeats:
        seen: dict[Hashable, int] = {}
        for verdict in unit.fields:
            if not verdict.match:
                key: Hashable = verdict.path
                if verdict.cause == INVENTED_ROW:
                    # It has no place in the label, so it is known by its value, and by which such cell it is.
                    key = verdict.column, verdict.actual
                    seen[key] = seen.get(key, 0) + 1
                    key = key, seen[key]
                wrong.setdefault(key, []).append(verdict)
    return wrong


class Suspects:
    """Takes a document at a time, as one run or several saw it. Repeats of one run are one voice."""

    def __init__(self, agree: Agree = lambda unit, one, other: one.output == other.output) -> None:
        self._agree, self._voices = agree, Voices()
        self._candidates: Spool[_Candidate] = Spool(_Candidate)
        self._absent = Counter[str]()

    def add(self, unit: DocResult, wrong: Sequence[Mapping[Hashable, list[Verdict]]]) -> None:
        """`wrong` has each run's `wrong_cells`."""
        cells: dict[Hashable, list[Camp]] = defaultdict(list)
        for run, its_wrong in enumerate(wrong):
            for key, verdicts in its_wrong.items():
                for verdict in verdicts:
                    if verdict.failure_mode != MISSED_FIELD:
                        self._join(unit, cells[key], run, verdict)
        if not cells:
            return
        answered = [run for run, its_wrong in enumerate(wrong) if not _has_failed(its_wrong)]
        # One habit down a table's column is one mistake.
        mistakes = set()
        for key, camps in cells.items():
            backers = [run for run in answered if key not in wrong[run]]
            given = [(max(camp.values(), key=lambda one: one.in_source is True), list(camp)) for camp in camps]
            first = given[0][0]
            self._absent[first.column] += first.label_in_source is False
            is_vouched = bool(backers or first.label_in_source)
            mistakes |= {(tuple(runs), is_vouched, one.column, one.expected, one.actual) for one, runs in given}
            if given := [(one, runs) for one, runs in given if len(runs) > 1 or _is_refuted(one)]:
                self._candidates.append(_Candidate(unit.filename, unit.id, given, backers, len(answered)))
        for mistake in mistakes:
            self._voices.add(*mistake[:2])

    def _join(self, unit: DocResult, camps: list[Camp], run: int, verdict: Verdict) -> None:
        for camp in camps:
            other = next(iter(camp.values()))
            if self._agree(unit, other, verdict) or _is_same_wording(other.output, verdict.output):
                camp.setdefault(run, verdict)
                return
        camps.append({run: verdict})

    def ranked(self, names: Sequence[str], by_field: Mapping[str, FieldStats]) -> tuple[int, list[SuspectLabel]]:
        """How many there are, and the likeliest."""
        reworded = {
            column
            for column, absent in self._absent.items()
            if absent >= _FEW and column in by_field and absent > _REWORDED_SHARE * by_field[column].total
        }

        def suspects() -> Iterator[SuspectLabel]:
            for cell in self._candidates:
                found = (self._suspect(cell, one, runs, names, one.column in reworded) for one, runs in cell.camps)
                if best := max(filter(None, found), key=lambda one: one.score, default=None):
                    yield best

        return likeliest(Spool(SuspectLabel, suspects()))

    def _suspect(
        self, cell: _Candidate, verdict: Verdict, runs: list[int], names: Sequence[str], is_reworded: bool
    ) -> SuspectLabel | None:
        likeness = _likeness(verdict)
        is_moot = is_reworded and likeness != _SLIP and verdict.label_in_source is False
        weight, evidence = _DOCUMENT[None if is_moot else verdict.label_in_source, verdict.in_source]
        voices = self._voices.count(runs)
        lead = voices - self._voices.count(cell.backers)
        is_agreed = voices >= _SEVERAL_VOICES and 2 * len(runs) >= cell.answered and lead + weight >= _LEAST_LEAD
        is_refuted = _is_refuted(verdict) and not is_moot and lead >= 0
        if not (is_agreed and lead > 0) and not is_refuted:
            return None
        said = {names[run]: one.actual for one, camp in cell.camps for run in camp}
        return SuspectLabel(
            cell.doc, verdict.field, verdict.expected, verdict.actual, [names[run] for run in runs], verdict.column,
            id=cell.id,
            path=verdict.path,
            outputs=said | {names[run]: verdict.expected for run in cell.backers},
            label_in_source=verdict.label_in_source,
            value_in_source=verdict.in_source,
            place=verdict.place,
            reason=f"{_agreement(len(runs), voices, len(cell.backers))} {evidence}".strip(),
            pattern=_pattern(verdict),
            score=lead + weight + likeness,
        )  # fmt: skip


def likeliest(suspects: Sequence[SuspectLabel]) -> tuple[int, list[SuspectLabel]]:
    """How many there are, and the first few hundred. The more often a pattern recurs, the likelier it was meant."""
    patterns = Counter(one.pattern for one in suspects)

    def weighed() -> Iterator[SuspectLabel]:
        for one in suspects:
            one.pattern_count = patterns[one.pattern]
            one.score = round(one.score - log2(one.pattern_count) / 4, 2)
            yield one

    return len(suspects), heapq.nsmallest(MOST_LISTED, weighed(), key=lambda one: (-one.score, one.id))


def _has_failed(wrong: Mapping[Hashable, list[Verdict]]) -> bool:
    return bool(wrong) and all(one.cause == NO_ANSWER for verdicts in wrong.values() for one in verdicts)


def _is_refuted(verdict: Verdict) -> bool:
    """A value that is only the label cut short is as likely to have missed the rest, on another line."""
    is_cut = verdict.cause == "partial_value" and len(verdict.actual) < len(verdict.expected)
    return verdict.label_in_source is False and verdict.in_source is True and not is_cut


def _letters(text: str) -> str:
    return letters_of(fold(text))


def _is_same_wording(one: object, other: object) -> bool:
    """Runs that punctuate a phrase differently still read the same words. In a number or a code, marks matter."""
    if type(one) is not str or type(other) is not str or " " not in one:
        return False
    return (letters := _letters(one)) == _letters(other) and 2 * sum(map(str.isalpha, letters)) > len(letters)


def _likeness(verdict: Verdict) -> float:
    from rapidfuzz.distance import OSA

    if verdict.cause in _COSMETIC_CAUSES or _is_same_wording(verdict.label, verdict.output):
        return _COSMETIC
    label, value = _letters(verdict.expected), _letters(verdict.actual)
    allowed = min(_LONGEST_SLIP, (len(label) + 5) // 8)
    is_slip = verdict.cause == "near_miss" and type(verdict.output) is not str
    return _SLIP if is_slip or 0 < OSA.distance(label, value, score_cutoff=allowed) <= allowed else 0


def _agreement(runs: int, voices: float, backers: int) -> str:
    shared = f" (about {voices:.0f} independent)" * (round(voices) < runs)
    agreement = "One run gives another value" if runs == 1 else f"{runs} runs{shared} agree on another value"
    return agreement + (f", and {backers} {'gives' if backers == 1 else 'give'} the label." if backers else ".")


def _pattern(verdict: Verdict) -> str:
    if verdict.cause == INVENTED_ROW:
        return f"{verdict.column.rpartition('[]')[0] or verdict.column}: {MEANINGS[INVENTED_ROW]}"
    if verdict.cause in _HABITS:
        return f"{verdict.column}: {MEANINGS[verdict.cause]}"
    return f"{verdict.column}: {verdict.expected or 'a blank'} is read as {verdict.actual}"
