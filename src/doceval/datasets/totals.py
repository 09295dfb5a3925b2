"""Tell a table's row of totals from a document that is called Total."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from typing import Any

from doceval.core.errors import InputError
from doceval.core.patterns import regex
from doceval.core.rules import Rule, Schema, fold_name
from doceval.core.units import Object
from doceval.values.readings import NUMBER, UNSETTLED, Reader, make_reader

_CAPTION = regex(
    r"\s*((grand|sub|sous)[ -]?)?(totals?|totaux|totale|totaal|sum|summe|suma|soma|somme|gesamt(summe|ergebnis)?"
    r"|zwischensumme|average|mean|итого|всего|[合总總小共]\s*[计計]|[汇匯彙][总總]|平均值?|[합총소]계)"
    r"( général| general| geral)?\s*[:\uff1a]?\s*",
    re.IGNORECASE,
)


def is_caption(cell: Any) -> bool:
    return type(cell) is str and bool(_CAPTION.fullmatch(cell))


def is_totals(caption: str, row: Object, above: Iterable[Object], where: str) -> bool:
    """Of a row that has a `caption` for its id. It is one of totals if it has only numbers, and one of them is the sum
    of the rows just above. It is a document's if neither holds. Anything between is refused. `above` runs upwards.
    """
    cells = {fold_name(key): cell for key, cell in row.items() if str(cell).strip() not in ("", "-", caption.strip())}
    numbers = {key: number for key, cell in cells.items() if (number := _number(cell)) is not None}
    adds_up = _adds_up(numbers, above)
    if adds_up != (len(numbers) == len(cells)):
        raise InputError(
            f"{where}: {caption.strip()!r} may be a row of totals. If so, delete it; "
            "if it is a document, name it more fully, such as with its extension"
        )
    return adds_up


def _adds_up(totals: dict[str, float], above: Iterable[Object]) -> bool:
    sums, counts = defaultdict[str, float](float), Counter[str]()
    for row in above:
        for key, cell in row.items():
            if totals.get(name := fold_name(key)) and (number := _number(cell)):
                sums[name] += number
                counts[name] += 1
                # One value that is repeated proves nothing.
                if counts[name] > 1 and math.isclose(sums[name], totals[name], abs_tol=0.005):
                    return True
    return False


def _number(cell: Any) -> float | None:
    if type(cell) not in (str, int, float):
        return None
    reading = _reader()(cell)
    reading = reading.key.get(None, reading) if reading.kind == UNSETTLED else reading
    if reading.kind != NUMBER:
        return None
    return float(reading.key[1] if type(reading.key) is tuple else reading.key)


@cache
def _reader() -> Reader:
    return make_reader(Rule(), Schema())
