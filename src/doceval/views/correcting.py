"""Turn what a person chose on the page into a decision about the label."""

from contextlib import suppress
from typing import Any, Literal

from msgspec import Struct

from doceval.core.errors import InputError, LimitError
from doceval.core.files import sha256
from doceval.core.jsontext import decode, encode, plain
from doceval.core.language import phrase
from doceval.core.scorecard import DocResult
from doceval.core.units import Object
from doceval.core.verdict import INVENTED_ROW, MISSING_ROW, FieldPath, Verdict, path_text, row_of, show
from doceval.datasets.corrections import CorrectedLabel
from doceval.datasets.decisions import Decision, new_decision, user_name
from doceval.scoring.columns import is_table


class Choice(Struct):
    """About the field `at`, as one unit's output has it."""

    kind: Literal["label", "output", "both", "type", "add_row", "remove_row", "undo"]
    # Of the label that the page showed.
    version: str
    at: str = ""
    # What was typed, by the field's name.
    typed: dict[str, str] = {}


def version(label: CorrectedLabel) -> str:
    return sha256(encode([label.label, [decision.id for decision in label.applied]]))[:16]


def mark_decisions(view: Object, label: CorrectedLabel) -> Object:
    """A document's view, with what was decided about each field."""
    fields = {field["field"]: field for group in view["groups"] for field in group["fields"]}
    for path, decision in label.standing():
        if field := fields.get(path_text(path)):
            was, value = show(decision.was), show(decision.value)
            words = {
                "confirm": phrase("Checked, by {name}", name=decision.by),
                "set": phrase("Corrected from “{value}”, by {name}", value=was[:200], name=decision.by),
                "accept": phrase("“{value}” accepted too, by {name}", value=value[:200], name=decision.by),
            }
            field.setdefault("decided", []).append(words[decision.action])
            if decision.action == "accept":
                field["label"] = was
    last = _last_own(label)
    return view | {"version": version(label), "undo": last and last.field}


def _last_own(label: CorrectedLabel) -> Decision | None:
    return next((decision for decision in reversed(label.applied) if decision.by == user_name()), None)


def decide(label: CorrectedLabel, unit: DocResult, choice: Choice) -> Decision:
    if choice.version != version(label):
        raise InputError("This label has changed since the page showed it, so nothing was saved. Here it is now.")
    if choice.kind == "undo":
        if not (last := _last_own(label)):
            raise InputError("You have made no decision about this document.")
        return new_decision(unit.id, last.document_hash, "undo", field=last.field, undoes=last.id)
    if not (verdict := next((one for one in unit.fields if one.field == choice.at), None)):
        raise InputError("Choose a field first.")
    kind, row = choice.kind, row_of(verdict.path)
    if kind == "output" and verdict.cause == INVENTED_ROW:
        cells = {_name(one): one.output for one in unit.fields if one.cause == INVENTED_ROW and row_of(one.path) == row}
        return label.decision("add_row", row[:-1], dict.fromkeys(_examples(unit, row)) | plain(cells))
    if kind in ("add_row", "remove_row") and not row:
        raise InputError("Choose a field in a row first.")
    if kind == "add_row":
        examples = _examples(unit, row)
        typed = {name: typed_value(text, examples.get(name)) for name, text in choice.typed.items()}
        if all(value is None for value in typed.values()):
            raise InputError("A row needs at least one value.")
        return label.decision("add_row", row[:-1], dict.fromkeys(examples) | typed)
    if kind == "remove_row" or (kind == "output" and verdict.cause == MISSING_ROW):
        return label.decision("remove_row", row)
    if verdict.cause == INVENTED_ROW:
        raise InputError("The label has no such row. If the output is right, say so, and the row is added.")
    if kind == "label":
        return label.decision("confirm", verdict.path)
    if kind == "type":
        like = verdict.output if verdict.label is None else verdict.label
        return label.decision("set", verdict.path, typed_value(choice.typed.get(_name(verdict), ""), like))
    if verdict.match:
        raise InputError("This output is right already.")
    if verdict.output_row is None or type(verdict.output) is dict or is_table(verdict.output):
        raise InputError("This output has no single value for the field. Type the value, or choose another output.")
    return label.decision("set" if kind == "output" else "accept", verdict.path, plain(verdict.output))


def _name(verdict: Verdict) -> str:
    return path_text(verdict.path[len(row_of(verdict.path)) :])


def _examples(unit: DocResult, row: FieldPath) -> Object:
    """The columns of this row's table in the label, each with one of its values."""
    examples: Object = {}
    for one in unit.fields:
        if one.cause != INVENTED_ROW and row_of(one.path)[:-1] == row[:-1] and examples.get(_name(one)) is None:
            examples[_name(one)] = one.label
    return examples


def typed_value(text: str, like: Any) -> Any:
    """It stays text unless the field holds numbers, booleans or lists, so that a code keeps its zeros."""
    if like is not None and type(like) is not str:
        with suppress(ValueError, LimitError):
            if type(value := decode(text)) is not dict:
                return value
    return text.strip() or None
