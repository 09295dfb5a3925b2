"""Stop calling a model whose first units all fail alike."""

import re
from collections.abc import Iterator

from doceval.core.units import Answer, Task
from doceval.extractors.base import Deliver, Extractor, RunStopped

_ENOUGH_FAILURES = 5
# These say nothing of how the next document will fare.
_OF_ONE_DOCUMENT = re.compile(
    r"too (?:long|large)|context (?:length|size|window)|exceeds? .{0,40}maximum|HTTP 413|can't read a PDF", re.I
)
# Such as a request's id.
_PARTICULARS = re.compile(r"(?<!HTTP )(?<![\w-])[\w-]*\d[\w-]*")


class StoppingEarly:
    """Wraps an extractor. One good answer shows that it can work, and ends the watch."""

    def __init__(self, extractor: Extractor, notes: list[str]) -> None:
        self._extractor, self._notes = extractor, notes
        self.has_worked = False
        self._failed: dict[str, set[str]] = {}
        self._reason = self._note = ""

    def run(self, tasks: Iterator[Task], deliver: Deliver) -> None:
        is_held = True

        def while_hopeful() -> Iterator[Task]:
            nonlocal is_held
            while not (is_held := self._is_hopeless()) and (task := next(tasks, None)):
                yield task

        def watch(answers: list[Answer]) -> None:
            for answer in answers:
                self._see(answer)
            deliver(answers)

        # Failures come back sooner than answers, so the calls in flight are heard before the verdict.
        while is_held:
            is_held = False
            self._extractor.run(while_hopeful(), watch)
            if is_held and self._is_hopeless():
                self._failed = {}
                raise RunStopped(f"the first calls all failed alike ({self._reason})")

    def _is_hopeless(self) -> bool:
        return not self.has_worked and any(len(cases) >= _ENOUGH_FAILURES for cases in self._failed.values())

    def _see(self, answer: Answer) -> None:
        if self.has_worked:
            return
        if self._note:
            self._notes.remove(self._note)
        self.has_worked = answer.is_final
        if self.has_worked:
            return
        self._note = f"Every call of this run failed, the last with: {answer.error}"
        self._notes.append(self._note)
        if not _OF_ONE_DOCUMENT.search(answer.error):
            cases = self._failed.setdefault(_PARTICULARS.sub("", answer.error), set())
            cases.add(answer.case_id)
            if len(cases) >= _ENOUGH_FAILURES:
                self._reason = answer.error
