"""The view of one document: its label beside each run's output."""

from collections import Counter
from collections.abc import Iterator, Sequence

import msgspec

from doceval.core.figures import percent
from doceval.core.jsontext import encode
from doceval.core.language import counted, phrase, sentences, translate
from doceval.core.scorecard import DocResult
from doceval.core.units import FUNCTION_ADAPTER, Object, slice_names
from doceval.core.verdict import INVENTED_ROW, MISSING_ROW, NO_ANSWER, FieldPath, Outcome, Verdict, path_text, row_of
from doceval.reports.words import capitalised, issue_words, part_of
from doceval.views.indexed import IndexedRun, failure_reason
from doceval.views.parts import diff, why

_LONG, _CONTEXT = 600, 80
# What became of a row in one output, by what all its cells have in common.
_WHOLE_ROW = {MISSING_ROW: "missing", NO_ANSWER: "missing", INVENTED_ROW: "invented"}
_ROW_COUNTS = {
    "wrong": ("{count} row wrong", "{count} rows wrong"),
    "missing": ("{count} row missing", "{count} rows missing"),
    "invented": ("{count} row invented", "{count} rows invented"),
}


def document_view(runs: Sequence[IndexedRun], case_id: str) -> Object | None:
    units = [(run, unit) for run in runs for unit in run.units(case_id)]
    if not units:
        return None
    first = units[0][1]
    # By its row's path; an invented row belongs to one output, so its unit's position follows.
    groups: dict[tuple[FieldPath, int | None], Object] = {((), None): {"table": None, "fields": {}, "states": {}}}
    for at, (_, unit) in enumerate(units):
        for verdict in unit.fields:
            row = row_of(verdict.path)
            is_invented = verdict.cause == INVENTED_ROW
            group = groups.setdefault((row, at if is_invented else None), _group(row))
            field = group["fields"].setdefault(verdict.field, _field(verdict, row))
            field["outputs"].append(_output(at, unit, verdict))
            if not verdict.match:
                state = "invented" if is_invented else "wrong"
                group["states"][at] = (
                    _WHOLE_ROW.get(verdict.cause or "", state) if verdict.output_row is None else state
                )
    return {
        "name": first.filename,
        "about": [f"{key}: {', '.join(slice_names(value))}" for key, value in first.metadata.items()],
        "units": [_unit(run, unit, at, list(groups.values())) for at, (run, unit) in enumerate(units)],
        "groups": [group | {"fields": list(group["fields"].values())} for group in _by_table(list(groups.values()))],
    }


def _group(row: FieldPath) -> Object:
    return {"table": str(row and row[0]), "title": path_text(row), "fields": {}, "states": {}}


def _by_table(groups: list[Object]) -> list[Object]:
    order = list(dict.fromkeys(group["table"] for group in groups))
    return sorted(groups, key=lambda group: order.index(group["table"]))


def _field(verdict: Verdict, row: FieldPath) -> Object:
    label = None if verdict.outcome == Outcome.INVENTED else verdict.expected
    return {"field": verdict.field, "name": path_text(verdict.path[len(row) :]), "label": label, "outputs": []}


def _output(at: int, unit: DocResult, verdict: Verdict) -> Object:
    shown: Object = {"unit": at}
    if not verdict.match:
        is_long = max(len(verdict.expected), len(verdict.actual)) > _LONG
        shown["label"], shown["output"] = diff(verdict.expected, verdict.actual, _CONTEXT if is_long else None)
        shown["why"] = why(verdict)
        if is_long:
            shown["whole"] = verdict.actual
    elif verdict.actual != verdict.expected:
        shown["text"] = verdict.actual
    if verdict.confidence is not None:
        shown["confidence"] = phrase("{share} sure", share=percent(verdict.confidence, 0))
    if remarks := list(_remarks(unit, verdict.field)):
        shown["remarks"] = remarks
    return shown


def _remarks(unit: DocResult, field: str) -> Iterator[tuple[str, bool]]:
    """On the field's structure and quotes, each with whether it is a fault."""
    check = unit.check and unit.error is None and unit.check.fields.get(field)
    # A false quote speaks for itself below.
    if issues := check and [issue for issue in check.issues if issue != "false_quote"]:
        yield capitalised(issue_words(issues)), True
    for quote in (quote for quote in unit.quotes if quote.field == field):
        faults = sentences(
            phrase("It is not in the document.") * (quote.in_source is False),
            phrase("It lacks the value.") * (quote.has_value is False),
        )
        yield sentences(phrase("Quote: “{text}”", text=quote.text[:_LONG]), faults), bool(faults)


def _unit(run: IndexedRun, unit: DocResult, at: int, groups: list[Object]) -> Object:
    rows = Counter(group["states"][at] for group in groups if group["table"] and at in group["states"])
    faults = [counted(rows[state], *words) for state, words in _ROW_COUNTS.items() if rows[state]]
    info = run.result.record
    return {
        "run": run.key,
        "repeat": unit.repeat,
        "name": run.result.extractor_name + f" #{unit.repeat}" * (run.result.repeats > 1),
        "score": " · ".join([phrase("{share} right", share=part_of(unit.fields_correct, unit.fields_total)), *faults]),
        "failure": unit.error and translate(failure_reason(unit.error)),
        "error": unit.error and translate(unit.error),
        "reply": _reply(unit, is_json=not info or info.variant.adapter == FUNCTION_ADAPTER),
        "template": info and info.template,
    }


def _reply(unit: DocResult, is_json: bool) -> str:
    response = unit.answer.response
    if isinstance(response, str) and not (is_json and response[:1] in ("{", "[")):
        return response
    try:
        return msgspec.json.format(response.encode() if isinstance(response, str) else encode(response)).decode()
    except msgspec.DecodeError:  # Predictions may be replies.
        return str(response)
