"""A page of a document, with a field's label and output marked on it."""

import base64
import io
import math
from collections.abc import Iterator

from doceval.core.language import phrase, sentences, translate
from doceval.core.scorecard import DocResult
from doceval.core.units import Object
from doceval.core.verdict import Place, Verdict
from doceval.scoring.matching import Matcher
from doceval.sources.pages import around
from doceval.sources.source import Source

_MOST_TEXT, _EXCERPT = 100_000, 240
# The share of a page that a crop shows above and below its marks.
_CROP_MARGIN = 0.06
# A role is "label", "output", "both" for a right value, or "value" for one that is not judged yet.
Marks = dict[str, Place]


def find_marks(source: Source, matcher: Matcher, unit: DocResult, field: str) -> tuple[Marks, str]:
    """Where the field's two values are, and what to say of any that is not found."""
    verdict = next((one for one in unit.fields if one.field == field), None)
    if verdict is None:
        return {}, ""
    marks, unfound = {}, []
    for role, name in (("both", "value"),) if verdict.match else (("output", "output"), ("label", "label")):
        is_label = role == "label"
        text, value = (verdict.expected, verdict.label) if is_label else (verdict.actual, verdict.output)
        if type(value) is bool or matcher.is_empty(matcher.columns.at(verdict.path), value):
            continue
        # A wrong value of one character is on any page, and its place would be a guess.
        if role == "output" and len(text.removesuffix(".0")) == 1:
            continue
        places = (
            [verdict.place] if verdict.place and not is_label else _locate(source, matcher, unit, verdict, is_label)
        )
        if places:
            marks[role] = places[0]
        else:
            unfound.append((name, places))
    return marks, unfound_note(source, unfound)


def unfound_note(source: Source, unfound: list[tuple[str, list[Place] | None]]) -> str:
    """For each of the "label", "output" or "value" that has no place, what `locate` gave."""
    notes = [
        phrase("The {what} is not in the document.", what=phrase(name))
        if places == []
        else phrase("The {what} could not be located.", what=phrase(name))
        for name, places in unfound
    ]
    is_unread = bool(notes) and not all(page.is_known for page in source.pages)
    return sentences(*notes, phrase("Pages that are images need --ocr.") * is_unread)


def _without_pages(source: Source) -> Object:
    return {"note": translate(source.problem or "") or phrase("The document is empty.")}


def _locate(source: Source, matcher: Matcher, unit: DocResult, verdict: Verdict, is_label: bool) -> list[Place] | None:
    row = verdict.path[:-1]
    beside = (
        (one for one in unit.fields if one is not verdict and one.path[:-1] == row) if "[]" in verdict.column else ()
    )
    near = [one.label if is_label else one.output for one in beside]
    column = matcher.columns.at(verdict.path)
    return source.locate(verdict.label if is_label else verdict.output, column.name, near, column.read)


def source_view(source: Source, marks: Marks, note: str, page: int | None) -> Object:
    """One whole page: the one asked for, or else that of the label."""
    if not source.pages:
        return _without_pages(source)
    page = min(max(page or _first_page(marks), 1), len(source.pages))
    view = {"page": page, "pages": len(source.pages), "note": note} | _elsewhere(marks, page)
    if source.has_page_images:
        return view | {"image": True, "boxes": _boxes(marks, page, 0, 1)}
    return view | {"pieces": list(_pieces(source.pages[page - 1].text, marks, page, _MOST_TEXT))}


def excerpt_view(source: Source, marks: Marks, note: str) -> Object:
    """Only the part of one page that holds the marks, to be embedded. With none, it is the document's start."""
    page = _first_page(marks)
    if page > len(source.pages):
        return _without_pages(source)
    view: Object = {"caption": phrase("From page {page} of {total}", page=page, total=len(source.pages)), "note": note}
    if not source.has_page_images:
        reach = _EXCERPT if marks else 5 * _EXCERPT
        return view | {"pieces": list(_pieces(source.pages[page - 1].text, marks, page, reach))}
    boxes = [place.box for place in marks.values() if place.page == page and place.box]
    _, top, _, bottom = around(boxes) if boxes else (0, 0, 1, 1)
    top, bottom = max(top - _CROP_MARGIN, 0), min(bottom + _CROP_MARGIN, 1)
    return view | {"image": _crop(source, page, top, bottom), "boxes": _boxes(marks, page, top, bottom)}


def _crop(source: Source, page: int, top: float, bottom: float) -> str:
    from PIL import Image

    image, data = Image.open(io.BytesIO(source.page_image(page, 900))), io.BytesIO()
    band = image.crop((0, int(top * image.height), image.width, math.ceil(bottom * image.height)))
    band.save(data, "JPEG", quality=55)
    return f"data:image/jpeg;base64,{base64.b64encode(data.getvalue()).decode()}"


def _first_page(marks: Marks) -> int:
    return next((marks[role].page for role in ("label", "both", "value", "output") if role in marks), 1)


def _elsewhere(marks: Marks, page: int) -> Object:
    names = {"both": "value"}
    return {
        "elsewhere": [
            (place.page, phrase("The {what} is on page {page}", what=phrase(names.get(role, role)), page=place.page))
            for role, place in marks.items()
            if place.page != page
        ]
    }


def _boxes(marks: Marks, page: int, top: float, bottom: float) -> list[Object]:
    """In shares of the band of the page that is shown."""
    height = bottom - top
    return [
        {
            "role": role,
            "left": box[0],
            "top": (box[1] - top) / height,
            "width": box[2] - box[0],
            "height": (box[3] - box[1]) / height,
        }
        for role, place in marks.items()
        if place.page == page and (box := place.box)
    ]


def _pieces(text: str, marks: Marks, page: int, reach: int) -> Iterator[tuple[str, str | None]]:
    """The text within `reach` of the marks, each piece with its role."""
    done = 0
    for (start, end), role in sorted(
        (place.span, role) for role, place in marks.items() if place.page == page and place.span
    ):
        between = text[done:start]
        if len(between) > 2 * reach:
            between = f"{between[:reach] if done else ''}…{between[-reach:]}"
        yield from ((between, None), (text[max(start, done) : end], role))
        done = max(done, end)
    yield text[done : done + reach] + "…" * (len(text) > done + reach), None
