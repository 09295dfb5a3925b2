"""Find the id, the label and the prediction in a row."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from doceval.core.errors import InputError
from doceval.core.rules import fold_name
from doceval.core.units import LIST_KEY, REPLY_KEY, Object
from doceval.datasets.tables import BY_POSITION, read_cell

# The first of these that a file's first row has names its documents.
_USUAL_IDS = (
    "filename", "file_name", "id", "doc_id", "document_id", "record_id", "custom_id", "file", "file_path",
    "image", "image_path", "image_id", "path", "document", "doc", "uid",
)  # fmt: skip
_LABEL, _PREDICTION = "ground_truth", "prediction"
ABSENT: Any = object()


class RowKeys(NamedTuple):
    """Where a row has its id, its label and its prediction, if the user says. Each is a dotted path."""

    id: str | None = None
    label: str | None = None
    prediction: str | None = None

    def ids(self, usual: str) -> tuple[str, ...]:
        """The keys that may hold the id, the likeliest first."""
        spellings = (key.replace("_", gap) for key in _USUAL_IDS for gap in ("_", " ", ""))
        return tuple(dict.fromkeys([*([self.id.strip().casefold()] if self.id else []), usual, *spellings]))


def value_at(row: Any, path: str, where: str) -> Any:
    """What is at a dotted path, through JSON in a text and through dotted columns; or else ABSENT."""
    row = read_cell(row, where)
    if type(row) is list:
        row = {str(at): item for at, item in enumerate(row)}
    if type(row) is not dict:
        return ABSENT
    if path in row:
        return row[path]
    wanted, keys = fold_name(path), {fold_name(key): key for key in row}
    if wanted in keys:
        return row[keys[wanted]]
    depth = wanted.count(".") + 1
    if columns := {key.split(".", depth)[-1]: row[key] for name, key in keys.items() if name.startswith(f"{wanted}.")}:
        return columns
    head, dot, rest = wanted.partition(".")
    return value_at(row[keys[head]], rest, where) if dot and head in keys else ABSENT


def find_id_key(row: Object, ids: Iterable[str], where: str) -> str:
    for key in ids:
        if key == BY_POSITION or (
            (found := value_at(row, key, where)) is not ABSENT and type(found) not in (dict, list)
        ):
            return key
    keys = ", ".join(map(repr, list(row)[:12])) or "no keys"
    raise InputError(f"{where}: {next(iter(ids))!r} is missing, and the row has {keys}; name the id with --id-key")


def label_in(row: Object, key: str | None, where: str) -> Object:
    """`row` has lost its id and metadata."""
    if not (key := key or _usual_key(row, _LABEL, where)):
        return row
    label = read_cell(value_at(row, key, where), where)
    if type(label) not in (dict, list):
        cause = (
            f"is missing; the row has {', '.join(map(repr, row))}" if label is ABSENT else "must be an object or a list"
        )
        raise InputError(f"{where}: {key!r} {cause}")
    return _fields(label) if type(label) is dict else {LIST_KEY: label}


def prediction_in(row: Object, key: str | None, where: str) -> Object | None:
    """None if the row has none. Text that is no JSON is a raw reply."""
    if not (key := key or _usual_key(row, _PREDICTION, where)):
        return row
    found = ABSENT
    with suppress(InputError):
        found = value_at(row, key, where)
        found = read_cell(found, where)
    if found is ABSENT:
        return None
    return _fields(found) if type(found) is dict else {REPLY_KEY: found if type(found) in (list, str) else None}


def _usual_key(row: Object, wanted: str, where: str) -> str | None:
    """A row whose `ground_truth` is an object has its label there, so that is never part of its prediction."""
    if _LABEL not in row:
        return None
    label = read_cell(row[_LABEL], where)
    return wanted if type(label) is dict or (_PREDICTION in row and (type(label) is list or label is None)) else None


def _fields(found: Object) -> Object:
    """Donut keeps them under `gt_parse`, beside the words and boxes of the page."""
    return found["gt_parse"] if type(found.get("gt_parse")) is dict else found
