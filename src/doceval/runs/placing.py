"""Look for wrong values and quotes in their document."""

from functools import cached_property

from doceval.core.results import Scorecard
from doceval.core.units import Case
from doceval.core.verdict import MISSED_FIELD
from doceval.runs.project import Project
from doceval.scoring.search import occurs
from doceval.sources.text import source_text
from doceval.values.text import fold


class Placer:
    """For one case. Its document is read only if something is looked for."""

    def __init__(self, project: Project, case: Case, data: bytes | None) -> None:
        """`data` is the document, if it has been read."""
        self._project, self._case, self._data = project, case, data

    @cached_property
    def _text(self) -> str | None:
        return source_text(self._case, self._data, self._project.inputs.encoding)

    def has_quote(self, quote: str) -> bool | None:
        """None if that can't be told."""
        return None if self._text is None else quote in self._text

    def place(self, card: Scorecard) -> None:
        given = [verdict for verdict in card.fields if verdict.failure_mode not in (None, MISSED_FIELD)]
        if given and self._text is not None:
            matcher, text = self._project.matcher(self._case.id), fold(self._text)
            for verdict in given:
                verdict.in_source = occurs(matcher, matcher.columns.at(verdict.path), verdict.output, text)
                if verdict.in_source is False and not verdict.cause:
                    verdict.cause = "not_in_source"
