"""Labels that look wrong."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator

from doceval.core.results import DocResult, SuspectLabel
from doceval.core.verdict import MISSED_FIELD, Verdict
from doceval.stats.changes import MOST_LISTED, Document

# Whether two outputs for one field of a document are the same value.
Agree = Callable[[DocResult, Verdict, Verdict], bool]


def suspect_labels(views: list[Document], names: list[str], agree: Agree) -> Iterator[SuspectLabel]:
    """Values that most runs, and at least two, agree on against the label. Repeats of one run are one voice."""
    if sum(bool(view.wrong) for view in views) < 2:
        return
    camps: dict[Hashable, list[tuple[Verdict, dict[str, None]]]] = defaultdict(list)
    for name, view in zip(names, views, strict=True):
        for key, fields in view.wrong.items():
            for field in (one for one in fields if one.failure_mode != MISSED_FIELD):
                camp = next((runs for first, runs in camps[key] if agree(view.repeats[0], first, field)), None)
                if camp is None:
                    camps[key].append((field, {name: None}))
                else:
                    camp[name] = None
    for field, agreeing in (camp for found in camps.values() for camp in found):
        if len(agreeing) >= 2 and 2 * len(agreeing) > len(views):
            yield SuspectLabel(views[0].name, field.field, field.expected, field.actual, list(agreeing), field.column)


def most_agreed(suspects: list[SuspectLabel]) -> list[SuspectLabel]:
    return sorted(suspects, key=lambda suspect: -len(suspect.runs))[:MOST_LISTED]
