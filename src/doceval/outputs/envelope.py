"""Take values out of the value/status/evidence envelope."""

from doceval.core.rules import Schema
from doceval.core.units import Object

ENVELOPE_KEYS = {"value", "status", "evidence"}


def open_envelope(answer: Object, label: Object, schema: Schema) -> tuple[Object, Object]:
    """Return an answer's fields as given, and their bare values."""
    if dict not in map(type, answer.values()):
        return answer, answer
    if type(answer.get("fields")) is dict and "fields" not in label and "\0fields." not in "\0".join(["", *label]):
        answer = answer["fields"]
    values = answer.copy()
    for key, cell in answer.items():
        if (
            type(cell) is dict
            and (cell.keys() == ENVELOPE_KEYS or _is_loose_envelope(cell, schema))
            and not _owns_value(label, key)
        ):
            values[key] = cell.get("value")
    return answer, values


def _is_loose_envelope(cell: Object, schema: Schema) -> bool:
    has_status = cell.get("status") in ("stated", "not_stated")
    return ("value" in cell or has_status) if schema.fields else "value" in cell and (has_status or "evidence" in cell)


def _owns_value(label: Object, key: str) -> bool:
    """Whether the label itself has such an object there, so that the answer's is data and not wrapping."""
    return (type(own := label.get(key)) is dict and "value" in own) or (own is None and f"{key}.value" in label)
