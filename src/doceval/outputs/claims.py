"""What an extractor says about a value: how sure it is, and where it read it."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from msgspec import Struct

from doceval.core.units import Object
from doceval.core.verdict import Box, Place


class Claim(Struct):
    value: Any
    confidence: float | None = None
    place: Place | None = None
    # The same value in parts, such as an address's, for a label that has those.
    parts: Object | None = None
    # Every value that was given for the field, this one too, for a label that is a list.
    repeats: Sequence["Claim"] = ()


def number(value: Any) -> float | None:
    """A number from 0 that may be written as text. One with a per cent sign is a share."""
    if type(value) not in (int, float, Decimal, str):
        return None
    try:
        text = str(value).strip()
        found = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        return None
    return found if 0 <= found < 1e9 else None


def share(value: Any, whole: int = 1) -> float | None:
    found = number(value)
    return None if found is None or found > whole else found / whole


def box_around(corners: Sequence[Any], width: Any = 1, height: Any = 1) -> Box | None:
    """`corners` are x, y, x, y and so on. None unless they lie on the page, give or take a little."""
    if len(corners) < 4 or not width or not height or any(type(one) not in (int, float, Decimal) for one in corners):
        return None
    xs, ys = [float(x) / float(width) for x in corners[::2]], [float(y) / float(height) for y in corners[1::2]]
    if not all(-0.05 <= one <= 1.05 for one in xs + ys):
        return None
    return max(min(xs), 0.0), max(min(ys), 0.0), min(max(xs), 1.0), min(max(ys), 1.0)


def box_of(given: Any) -> Box | None:
    """From corners, or from an object with a corner and a size. All are shares of the page."""
    if type(given) is not dict:
        return box_around(given) if type(given) is list else None
    sides = {str(key).lower(): number(value) for key, value in given.items()}
    left, top = sides.get("left", sides.get("x")), sides.get("top", sides.get("y"))
    if left is not None and top is not None and (width := sides.get("width")) and (height := sides.get("height")):
        return box_around([left, top, left + width, top + height])
    return box_around([left, top, sides.get("right"), sides.get("bottom")])
