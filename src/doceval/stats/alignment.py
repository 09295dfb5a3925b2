"""Line up the documents of several runs, and refuse runs that were not scored alike."""

from collections.abc import Iterator, Sequence

from doceval.errors import InputError
from doceval.types import DocResult, RunResult

_HINT = "Score them alike, or pass --allow-different to compare the documents that they share"


def shared_documents(
    runs: Sequence[RunResult], allow_different: bool, notes: list[str]
) -> Iterator[list[list[DocResult]]]:
    """Yield each shared document's repeats in every run. What differs is refused, or added to `notes`."""

    def differ(problem: str) -> None:
        if not allow_different:
            raise InputError(f"{problem}. {_HINT}.")
        notes.append(f"Warning: {problem}.")

    first = runs[0]
    for run in runs[1:]:
        if run.rules_digest != first.rules_digest:
            changed = sorted(set(run.rules) ^ set(first.rules)) or ["the fields that the schema declares"]
            differ(f"{first.extractor_name} and {run.extractor_name} were scored under different rules ({changed[0]})")
    finders = [_Finder(run) for run in runs[1:]]
    shared, unshared, relabelled = 0, list[str](), list[str]()
    for position in range(first.total_documents):
        baseline = _repeats(first, position)
        found = [baseline, *(finder.find(baseline[0].id, position) for finder in finders)]
        if not all(found):
            unshared.append(baseline[0].filename)
        elif not all(_same_label(baseline[0], repeats[0]) for repeats in found[1:]):
            relabelled.append(baseline[0].filename)
        else:
            shared += 1
            yield found
    if unshared or any(run.total_documents != first.total_documents for run in runs):
        sizes = ", ".join(f"{run.extractor_name} has {run.total_documents:,}" for run in runs)
        differ(f"the runs were scored on different documents ({sizes}; {shared + len(relabelled):,} are in all)")
    if relabelled:
        differ(f"{len(relabelled):,} documents, such as {relabelled[0]}, have different labels in the runs")
    if not shared:
        raise InputError("the runs have no document with the same label in common")


def _same_label(one: DocResult, other: DocResult) -> bool:
    first, second = ([(field.field, field.expected) for field in document.fields] for document in (one, other))
    if first == second:
        return True
    # An output can add fields that have no label, and can put rows in the place of an empty one.
    added = {field.field for field in (*one.fields, *other.fields) if field.failure_mode == "hallucination"}
    added |= {name[:at] for name in added for at, char in enumerate(name) if char == "["}
    return all(name in added and expected in ("", "[]") for name, expected in set(first) ^ set(second))


def _repeats(run: RunResult, position: int) -> list[DocResult]:
    return [run.documents[position * run.repeats + repeat] for repeat in range(run.repeats)]


class _Finder:
    """Runs usually list their documents in one order, so an index is built only when they don't."""

    def __init__(self, run: RunResult) -> None:
        self._run = run
        self._positions: dict[str, int] = {}

    def find(self, document_id: str, likely: int) -> list[DocResult]:
        if not self._positions:
            if likely < self._run.total_documents and (repeats := _repeats(self._run, likely))[0].id == document_id:
                return repeats
            self._positions = {unit.id: index // self._run.repeats for index, unit in enumerate(self._run.documents)}
        return _repeats(self._run, self._positions[document_id]) if document_id in self._positions else []
