"""Read answers that were got elsewhere: import rows, and structeval's folders of one file per unit."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from doceval.core.errors import InputError
from doceval.core.files import json_files, parse_json, read_text
from doceval.core.jsontext import encode
from doceval.core.units import ANSWERED, CONTENT_ERROR, Answer, Object, Variant
from doceval.datasets.rows import is_path, rows_of, take_id


class _Row(msgspec.Struct):
    prompt_id: str | int
    model: str | int
    response: Any
    repeat: int = 1
    adapter: str = "import"
    status: str = ANSWERED
    error_type: str = ""
    error_message: str = ""
    latency_s: float = 0
    cost_usd: float | None = None
    input_units: int | None = None
    output_units: int | None = None
    source_sha256: str = ""
    unpriced_attempts: int = 0


def _read_row(case_id: str, given: Object, where: str) -> tuple[Variant, Answer]:
    filled = {
        name: "" if value is None else value
        for key, value in given.items()
        if (name := key.strip().lower()) in ("response", "prompt_id") or value not in (None, "")
    }
    try:
        row = msgspec.convert(filled, _Row, strict=False)
        if not 1 <= row.repeat <= 10_000:
            raise ValueError("'repeat' must be from 1 to 10,000")
        amounts = row.latency_s, row.cost_usd or 0, row.input_units or 0, row.output_units or 0, row.unpriced_attempts
        if not (min(amounts) >= 0 and sum(amounts) < 1e15):
            raise ValueError("a latency, cost or token count is out of range")
    except (ValueError, msgspec.ValidationError) as error:
        raise InputError(f"{where}: {error}") from None
    response = row.response if type(row.response) is str else encode(row.response).decode()
    if row.status == ANSWERED and not response.strip():
        row.status, row.error_message = CONTENT_ERROR, "the answer is empty"
    length = len(response) if row.output_units is None and row.adapter == "import" else row.output_units
    answer = Answer(
        case_id, row.repeat, row.source_sha256, row.status, response, row.error_type, row.error_message,
        row.latency_s, row.cost_usd, row.input_units, length, unpriced_attempts=row.unpriced_attempts,
    )  # fmt: skip
    return Variant(row.adapter, str(row.model).strip(), str(row.prompt_id).strip()), answer


def import_rows(source: Any) -> Iterator[tuple[str, Object]]:
    """`source` is a folder of unit files, or rows in any form."""
    return unit_files(Path(source)) if is_path(source) and os.path.isdir(source) else rows_of(source, "id", "answers")


def read_import(rows: Iterable[tuple[str, Object]]) -> Iterator[tuple[Variant, Answer]]:
    seen: dict[tuple[Variant, str, int], tuple[str, int]] = {}
    for where, row in rows:
        names = {key.strip().lower() for key in row}
        id_column = next((name for name in ("id", "filename", "custom_id") if name in names), "id")
        variant, answer = _read_row(take_id(row, id_column, where), row, where)
        first, response = seen.setdefault((variant, answer.case_id, answer.repeat), (where, hash(answer.response)))
        if response != hash(answer.response):
            place = first.rpartition(", ")[2]
            raise InputError(f"{where}: {place} has a different answer for this id, prompt, model and repeat")
        yield variant, answer


def export_row(variant: Variant, answer: Answer) -> Object:
    """The row that `read_import` reads back as this answer."""
    row = _Row(
        variant.prompt_id, variant.model, answer.response, answer.repeat, variant.adapter, answer.status,
        answer.error_type, answer.error, answer.latency_s or 0, answer.cost_usd, answer.input_units,
        answer.output_units, answer.source_hash, answer.unpriced_attempts,
    )  # fmt: skip
    return {"id": answer.case_id} | msgspec.structs.asdict(row)


def unit_files(folder: Path) -> Iterator[tuple[str, Object]]:
    """Yield each file, and its unit as an import row."""
    for file in json_files(folder).values() if folder.is_dir() else ():
        text = read_text(file)
        unit = parse_json(text, file, 1) if '"record_id"' in text else None
        if isinstance(unit, dict) and "record_id" in unit:
            yield file, unit | {"id": unit["record_id"], "response": unit.get("response_text")}
