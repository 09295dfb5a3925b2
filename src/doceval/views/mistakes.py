"""A run's mistakes with their places, as data for an agent."""

from doceval.core.units import Object
from doceval.core.verdict import Place
from doceval.sources.source import Source
from doceval.views.group import Group
from doceval.views.indexed import matching
from doceval.views.parts import why

_MOST, _CONTEXT = 20, 120


def mistakes(group: Group, key: str, field: str | None, search: str, start: int) -> Object:
    run, rows = group.run(key), []
    entries, total = matching(run.entries["values"], [f"field: {field}"] if field else [], search, start)
    for entry in entries[:_MOST]:
        verdict = (unit := run.result.documents[entry.unit]).fields[entry.verdict]
        row = {"document": unit.filename, "repeat": unit.repeat, "field": verdict.field, "label": verdict.expected}
        row |= {"output": verdict.actual, "why": why(verdict), "error": unit.error}
        if source := group.source(unit.id):
            marks, row["note"] = group.marks(source, unit, verdict.field)
            row |= {f"{role}_place": _place(source, place) for role, place in marks.items()}
        rows.append(row)
    return {"run": run.result.extractor_name, "total": total, "mistakes": rows}


def _place(source: Source, place: Place) -> Object:
    found: Object = {
        "page": place.page,
        "box": place.box and [round(side, 4) for side in place.box],
        "text": place.text,
    }
    if place.span:
        found["context"] = source.pages[place.page - 1].text[
            max(place.span[0] - _CONTEXT, 0) : place.span[1] + _CONTEXT
        ]
    return found
