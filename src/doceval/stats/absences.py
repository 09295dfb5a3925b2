"""Suspect labels with no run: those that their documents lack, where that is unusual or looks like a slip."""

from collections import Counter
from collections.abc import Iterator

from msgspec import Struct

from doceval.core.results import Finding, SuspectLabel
from doceval.core.spool import Spool
from doceval.core.verdict import FieldPath, path_text
from doceval.stats.suspects import likeliest
from doceval.values.wording import letters_of

# A column is copied from the documents if they have this share of its labels, and a few. Under half, it is reworded.
_COPIED_SHARE, _FEW, _MANY = 0.75, 3, 10


class Absence(Struct, gc=False, array_like=True):
    """A label's value that is not in its document."""

    doc: str
    id: str
    where: str
    path: FieldPath
    column: str
    label: str
    # What the document has that is a slip away, if anything.
    nearest: str
    # Whether the document has all its words, though not together.
    is_scattered: bool


class Absences:
    def __init__(self) -> None:
        # By column.
        self.found, self._absent = Counter[str](), Counter[str]()
        # By the label's hash.
        self._repeats = Counter[int]()
        self._all: Spool[Absence] = Spool(Absence)

    def add(self, absence: Absence) -> None:
        self._absent[absence.column] += 1
        self._repeats[hash(absence.label)] += 1
        self._all.append(absence)

    def findings(self) -> Iterator[Finding]:
        """A column that is reworded as a rule gets one finding, and so does a label that recurs."""
        told = set()
        for one in self._all:
            absent, found = self._absent[one.column], self.found[one.column]
            message = f"{one.column}: {one.label!r} is not in the text"
            group: tuple[str, str] | None = None
            if absent >= _MANY and absent > found:
                group = "column", one.column
                message += f", nor are {absent - 1:,} more of the field's {absent + found:,} values"
            elif (repeats := self._repeats[hash(one.label)]) >= _MANY:
                group = "label", one.label
                message += f", here or in {repeats - 1:,} other cells"
            if group is None or group not in told:
                told.add(group)
                yield Finding("not_in_text", False, one.where, message)

    def ranked(self) -> tuple[int, list[SuspectLabel]]:
        return likeliest(Spool(SuspectLabel, filter(None, map(self._suspect, self._all))))

    def _suspect(self, one: Absence) -> SuspectLabel | None:
        found, others = self.found[one.column], self.found[one.column] + self._absent[one.column] - 1
        is_copied = found >= max(_FEW, _COPIED_SHARE * others)
        is_slip = bool(one.nearest) and letters_of(one.nearest.casefold()) != letters_of(one.label.casefold())
        # A label that recurs is one of the labeller's own words, such as a code or a placeholder.
        is_meant = self._repeats[hash(one.label)] >= _FEW
        if not is_slip and (is_meant or one.is_scattered or not is_copied):
            return None
        reason = "The document does not have the label" + (", but has nearly the same." if one.nearest else ".")
        usual = f" Of the field's {others:,} other labels, {found:,} are in their documents." * is_copied
        return SuspectLabel(
            one.doc, path_text(one.path), one.label, one.nearest, [], one.column,
            id=one.id,
            path=one.path,
            outputs={},
            label_in_source=False,
            value_in_source=True if one.nearest else None,
            place=None,
            reason=reason + usual,
            pattern=f"{one.column}: {one.label} is not in the document",
            score=is_slip + 2 * (found + 1) / (others + 2),
        )  # fmt: skip
