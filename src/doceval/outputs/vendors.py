"""Read the responses of Azure Document Intelligence, Amazon Textract and Google Document AI as fields."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from functools import cache
from typing import Any

from doceval.core.units import Object
from doceval.core.verdict import Place
from doceval.outputs.claims import Claim, box_around, box_of, share

# A field's name, with a claim, an object of them, or a list of those.
Fields = Iterator[tuple[str, Any]]

# Every response has one of these keys.
MARKS = frozenset({
    "analyzeResult", "modelId", "model_id", "createdDateTime", "ExpenseDocuments", "Blocks", "JobStatus", "entities",
    "document",
})  # fmt: skip
# Text that Textract could not name, or that its other fields repeat without saying whose it is.
_UNNAMED = {
    "OTHER", "EXPENSE_ROW", "NAME", "ADDRESS", "ADDRESS_BLOCK", "STREET", "CITY", "STATE", "COUNTRY", "ZIP_CODE",
}  # fmt: skip


class ResponseError(ValueError):
    """A vendor's response that holds no result."""


def read_response(response: Object) -> Object | None:
    """Its fields, with a claim for each value. None if no vendor wrote it."""
    if not (reader := reader_of(response)):
        return None
    try:
        return _gathered(reader(response))
    except (LookupError, TypeError, AttributeError, ArithmeticError) as error:
        raise ResponseError(f"the service's response is damaged ({type(error).__name__}: {error})") from None


def reader_of(response: Object) -> Callable[[Object], Fields] | None:
    if MARKS.isdisjoint(response):
        return None
    keys = response.keys()
    if "analyzeResult" in keys or keys >= {"status", "createdDateTime", "lastUpdatedDateTime"}:
        return _azure
    if _get(response, "modelId") and _get(response, "apiVersion") and not keys.isdisjoint(("pages", "documents")):
        return _azure
    is_job = response.get("JobStatus") in ("IN_PROGRESS", "SUCCEEDED", "FAILED", "PARTIAL_SUCCESS")
    if is_job or "ExpenseDocuments" in keys or _any_has(response.get("Blocks"), "BlockType"):
        return _textract
    document = _document(response)
    is_document = "text" in document and _any_has(document.get("pages"), "dimension", "layout")
    return _google if is_document or _any_has(document.get("entities"), "mentionText", "pageAnchor") else None


def _any_has(items: Any, *names: str) -> bool:
    return type(items) is list and any(type(one) is dict and _get(one, name) for one in items for name in names)


@cache
def _snake(name: str) -> str:
    return re.sub("(?=[A-Z])", "_", name).lower()


def _get(node: Object, name: str, default: Any = None) -> Any:
    """The services write camelCase, and their Python libraries snake_case."""
    found = node.get(name, node.get(_snake(name)))
    return default if found is None else found


def _gathered(fields: Iterable[tuple[str, Any]]) -> Object:
    """Of a repeated field, rows are joined, and the surest value stands for the rest."""
    groups = defaultdict(list)
    for name, field in fields:
        if not (type(field) is Claim and field.value in (None, "")):
            groups[str(name)].append(field)
    gathered: Object = {}
    for name, group in groups.items():
        if len(group) == 1:
            gathered[name] = group[0]
        elif all(type(one) is Claim for one in group):
            best = max(group, key=lambda claim: claim.confidence or 0)
            gathered[name] = Claim(best.value, best.confidence, best.place, best.parts, group)
        else:
            gathered[name] = [item for one in group for item in (one if type(one) is list else [one])]
    return gathered


def _place(page: Any, box: Any, text: Any) -> Place | None:
    return Place(page, box, str(text or "")) if type(page) is int and page > 0 else None


def _azure(response: Object) -> Fields:
    if (status := response.get("status", "succeeded")) != "succeeded":
        raise ResponseError(f"Azure's status is {status!r}")
    result = response.get("analyzeResult", response)
    pages = _get(result, "pages") or _get(result, "readResults", [])
    sizes = {_get(page, "pageNumber", page.get("page")): (page.get("width"), page.get("height")) for page in pages}

    def read(field: Object) -> Any:
        kind = field.get("type") or field.get("value_type") or "string"
        value = _get(field, f"value{kind[0].upper()}{kind[1:]}", field.get("value"))
        if kind in ("array", "list"):
            return [read(item) for item in value or () if item]
        if kind in ("object", "dictionary"):
            return _gathered(members(value))
        text, parts = field.get("content", field.get("text")), value if type(value) is dict else None
        value = parts.get("amount") if parts else value
        region = (_get(field, "boundingRegions") or [field])[0]
        page, points = _get(region, "pageNumber", region.get("page")), region.get("polygon", region.get("boundingBox"))
        corners = [
            one for point in points or () for one in ((point["x"], point["y"]) if type(point) is dict else [point])
        ]
        place = _place(page, box_around(corners, *sizes.get(page, (0, 0))), text)
        return Claim(text if value is None else value, share(field.get("confidence")), place, parts)

    def members(fields: Object | None) -> Fields:
        return ((name, read(field)) for name, field in (fields or {}).items() if field)

    for document in _get(result, "documents") or _get(result, "documentResults", []):
        yield from members(document.get("fields"))


def _textract(response: Object) -> Fields:
    if (status := response.get("JobStatus", "SUCCEEDED")) not in ("SUCCEEDED", "PARTIAL_SUCCESS"):
        raise ResponseError(f"Textract's status is {status!r}")
    for document in response.get("ExpenseDocuments", ()):
        yield from _expense_fields(document.get("SummaryFields", ()))
        for group in document.get("LineItemGroups", ()):
            rows = (row.get("LineItemExpenseFields", ()) for row in group.get("LineItems", ()))
            yield "LineItems", [_gathered(_expense_fields(row)) for row in rows]
    blocks = {block["Id"]: block for block in response.get("Blocks", ())}
    for block in blocks.values():
        if block["BlockType"] == "QUERY":
            name, links = block["Query"].get("Alias") or block["Query"]["Text"], block.get("Relationships") or ()
            for answer in (blocks[one] for link in links if link["Type"] == "ANSWER" for one in link["Ids"]):
                yield name, _detection(answer, answer.get("Page", 1))


def _expense_fields(fields: Iterable[Object]) -> Fields:
    for field in fields:
        if (name := field.get("Type", {}).get("Text", "OTHER")) not in _UNNAMED:
            yield name, _detection(field.get("ValueDetection", {}), field.get("PageNumber", 1))


def _detection(found: Object, page: Any) -> Claim:
    box, text = box_of((found.get("Geometry") or {}).get("BoundingBox")), found.get("Text")
    return Claim(text, share(found.get("Confidence"), 100), _place(page, box, text))


def _document(response: Object) -> Object:
    return response["document"] if type(response.get("document")) is dict else response


def _google(response: Object) -> Fields:
    return map(_entity, _get(_document(response), "entities", []))


def _entity(entity: Object) -> tuple[str, Any]:
    """Google leaves out whatever is 0, and writes large integers as text."""
    name = (entity.get("type") or entity["type_"]).rpartition("/")[2]
    if entity.get("properties"):
        return name, [_gathered(map(_entity, entity["properties"]))]
    text, normal = _get(entity, "mentionText"), _get(entity, "normalizedValue", {})
    value = _get(normal, "booleanValue", normal.get("text") or text)
    if (money := _get(normal, "moneyValue")) is not None:
        value = Decimal(money.get("units", 0)) + Decimal(money.get("nanos", 0)) / 10**9
    elif (date := _get(normal, "dateValue")) and all(map(date.get, ("year", "month", "day"))):
        value = f"{date['year']:0>4}-{date['month']:0>2}-{date['day']:0>2}"
    elif _get(normal, "addressValue"):
        value = text or value
    place = None
    for anchor in _get(_get(entity, "pageAnchor", {}), "pageRefs", [])[:1]:
        points = _get(_get(anchor, "boundingPoly", {}), "normalizedVertices", [])
        box = box_around([point.get(axis, 0) for point in points for axis in "xy"])
        place = _place(int(Decimal(anchor.get("page", 0))) + 1, box, text)
    return name, Claim(value, share(entity.get("confidence")), place)
