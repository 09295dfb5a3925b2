"""Take values out of their envelopes, at any depth, and keep what those said about them."""

from collections.abc import Collection, Sequence
from functools import cached_property, lru_cache
from typing import Any

from msgspec import Struct

from doceval.core.rules import Rule, Schema, fold_name
from doceval.core.units import Object
from doceval.core.verdict import FieldPath, Place
from doceval.outputs.claims import Claim, box_of, number, share
from doceval.outputs.vendors import MARKS, read_response

ENVELOPE_KEYS = {"value", "status", "evidence"}

_CONFIDENCES = ("confidence", "confidence_score", "confidenceScore", "conf", "probability", "score")
_QUOTES = ("evidence", "quote", "quotes", "citation", "citations", "source_text", "source_quote")
_BOXES = ("box", "bbox", "bounding_box", "boundingBox")
_PAGES = ("page", "page_number", "pageNumber")
# With one of these beside it, a `value` may be in an envelope.
_SIGNS = frozenset((*_CONFIDENCES, *_QUOTES, *_BOXES, *_PAGES))
_PLACES = frozenset((*_BOXES, *_PAGES))
_REMARKS = _SIGNS | {
    "value",
    "status",
    "type",
    "reason",
    "reasoning",
    "rationale",
    "explanation",
    "source",
    "note",
    "notes",
}
_NESTS = frozenset((dict, list))


class Opened(Struct):
    # The answer's fields as given, and their bare values.
    cells: Object
    values: Object
    # Each by its path in `values`.
    claims: Sequence[tuple[FieldPath, Claim]] = ()
    # The path, the value, and the quotes given for it.
    quotes: Sequence[tuple[FieldPath, Any, list[str]]] = ()


def open_envelope(answer: Object, label: Object, schema: Schema) -> Opened:
    """Raises ResponseError for a vendor's response that has no result."""
    is_marked = not MARKS.isdisjoint(answer)
    if not is_marked and _NESTS.isdisjoint(map(type, answer.values())):
        return Opened(answer, answer)
    # A label may itself have a key such as `entities`.
    if is_marked and MARKS.intersection(answer).isdisjoint(label) and (fields := read_response(answer)) is not None:
        opener = _Opener(label, schema)
        values = opener.open(fields, (), (), None)
        return Opened(values, values, opener.claims)
    if type(answer.get("fields")) is dict and "fields" not in label and "\0fields." not in "\0".join(["", *label]):
        answer = answer["fields"]
    if not _may_wrap([answer]):
        return Opened(answer, answer)
    opener = _Opener(label, schema)
    values = opener.open(answer, (), (), None)
    opener.settle_scale()
    return Opened(answer, values, opener.claims, opener.quotes)


def _may_wrap(items: Collection[Any]) -> bool:
    for item in items:
        if type(item) is dict:
            if "value" in item or item.get("status") in ("stated", "not_stated") or _may_wrap(item.values()):
                return True
        elif type(item) is list and _may_wrap(item):
            return True
    return False


Names = tuple[str, ...]


# Every answer of a run has much the same keys.
@lru_cache(maxsize=4096)
def _names(key: Any) -> Names:
    return tuple(fold_name(str(key)).split("."))


@lru_cache(maxsize=4096)
def _rule(root: Rule, names: Names) -> Rule | None:
    rule: Rule | None = root
    for name in names:
        rule = rule and rule.child(name)
    return rule


@lru_cache(maxsize=4096)
def _inside(root: Rule, names: Names, key: Any) -> Names:
    """An alias stands for its field."""
    for name in _names(key):
        rule = _rule(root, (*names, name))
        names = (*names, fold_name(rule.name) if rule and rule.aliases else name)
    return names


class _Opener:
    """`path` is a place in the answer, and `names` the same place by folded keys alone, as in the label's shape."""

    def __init__(self, label: Object, schema: Schema) -> None:
        self._label, self._schema, self._root = label, schema, schema.root
        self._is_label_flat = _NESTS.isdisjoint(map(type, label.values())) and "." not in "".join(map(str, label))
        self.claims: list[tuple[FieldPath, Claim]] = []
        self.quotes: list[tuple[FieldPath, Any, list[str]]] = []

    @cached_property
    def _shape(self) -> dict[Names, set[Any]]:
        """For each place that the label fills: its keys there, and `list` if it is one."""
        shape: dict[Names, set[Any]] = {}

        def add(value: Any, names: Names) -> None:
            if value not in (None, ""):
                shape.setdefault(names, set())
            if type(value) is list:
                shape[names].add(list)
                for item in value:
                    add(item, names)
            elif type(value) is dict:
                for key, item in value.items():
                    inner = names
                    for name in _names(key):
                        shape.setdefault(inner, set()).add(name)
                        inner = _inside(self._root, inner, name)
                    add(item, inner)

        add(self._label, ())
        return shape

    def open(self, node: Any, path: FieldPath, names: Names, outer: Claim | None) -> Any:
        """What is said of an object or a list holds for each value in it that says nothing itself."""
        if type(node) is Claim:
            keys = self._shape.get(names, set())
            if list in keys and node.repeats:
                return self.open(list(node.repeats), path, names, None)
            parts = {key: part for key, part in (node.parts or {}).items() if fold_name(key) in keys}
            return self.open(parts or node.value, path, names, node)
        if type(node) is list:
            return [self.open(item, (*path, at), names, outer) for at, item in enumerate(node)] or self._kept(
                node, path, outer
            )
        if type(node) is not dict or not node:
            return self._kept(node, path, outer)
        if not self._is_envelope(node, path, names):
            return {
                key: self.open(item, (*path, key), _inside(self._root, names, key), outer) for key, item in node.items()
            }
        claim, quotes = _read_envelope(node)
        if claim.confidence is None and outer:
            claim.confidence = outer.confidence
        value = self.open(claim.value, path, names, claim)
        if quotes:
            self.quotes.append((path, value, quotes))
        return value

    def _kept(self, value: Any, path: FieldPath, claim: Claim | None) -> Any:
        if claim and (claim.place or claim.confidence is not None):
            self.claims.append((path, Claim(value, claim.confidence, claim.place)))
        return value

    def _is_envelope(self, cell: Object, path: FieldPath, names: Names) -> bool:
        has_status, value = cell.get("status") in ("stated", "not_stated"), cell.get("value")
        # A fields.json asks for each of its fields in an envelope.
        is_asked = len(path) == 1 and bool(self._schema.fields)
        if not (
            (is_asked or has_status or not _SIGNS.isdisjoint(cell)) if "value" in cell else is_asked and has_status
        ):
            return False
        if not path and type(value) is not dict:
            return False
        rule, is_sure = _rule(self._root, names), is_asked or has_status or value is not None
        keys = None if is_sure and names and self._is_label_flat else self._shape.get(names)
        if (keys and not keys.isdisjoint(fold_name(str(key)) for key in cell)) or (rule and rule.child("value")):
            # The label's own object has such keys, so this is data, unless that object is inside it.
            inner = value[0] if type(value) is list and value else value
            is_inside = type(inner) is dict and _is_plain_envelope(cell) and not _is_plain_envelope(inner)
            return is_inside and not self._shape.get((*names, "value"))
        if keys is not None or is_sure:
            return True
        # An empty `value` must not hide something else that was made up beside it.
        return "evidence" in cell or all(item in (None, "") for key, item in cell.items() if key not in _REMARKS)

    def settle_scale(self) -> None:
        """One confidence above 1 shows that the answer gives them all from 0 to 100."""
        whole = 100 if any(1 < (claim.confidence or 0) <= 100 for _, claim in self.claims) else 1
        for _, claim in self.claims:
            claim.confidence = share(claim.confidence, whole)


def _is_plain_envelope(cell: Object) -> bool:
    return "value" in cell and cell.keys() <= _REMARKS and not _SIGNS.isdisjoint(cell)


def _first(cell: Object, keys: Sequence[str]) -> Any:
    for key in keys:
        if cell.get(key) is not None:
            return cell[key]
    return None


def _read_envelope(cell: Object) -> tuple[Claim, list[str]]:
    """A quote may be an object, with its own page and box."""
    quotes, sources = [], [cell]
    for key in filter(cell.__contains__, _QUOTES):
        for text in cell[key] if type(cell[key]) is list else [cell[key]]:
            if type(text) is dict:
                sources.append(text)
                text = _first(text, ("text", "quote", "content", "matching_text"))
            if type(text) is str and text.strip():
                quotes.append(text)
    place, value = None, cell.get("value")
    for source in sources:
        if place or _PLACES.isdisjoint(source):
            continue
        page, box = number(_first(source, _PAGES)), box_of(_first(source, _BOXES))
        if box if page is None else page >= 1:
            place = Place(int(page or 1), box, quotes[0] if quotes else "" if value is None else str(value))
    return Claim(value, number(_first(cell, _CONFIDENCES)), place), quotes
