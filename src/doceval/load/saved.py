"""Read answers that were got elsewhere: import rows, and structeval's folders of one file per unit."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from doceval.errors import InputError
from doceval.jsontext import encode
from doceval.load.records import read_rows, take_id
from doceval.load.text import json_files, parse_json, read_text
from doceval.model import ANSWERED, CONTENT_ERROR, Answer, Record, Variant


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


def _read_row(case_id: str, given: Record, where: str) -> tuple[Variant, Answer]:
    filled = {
        name: "" if value is None else value
        for key, value in given.items()
        if (name := key.strip().lower()) in ("response", "prompt_id") or value not in (None, "")
    }
    try:
        row = msgspec.convert(filled, _Row, strict=False)
        if not 1 <= row.repeat <= 10_000:
            raise ValueError("'repeat' must be from 1 to 10,000")
        amounts = row.latency_s, row.cost_usd or 0, row.input_units or 0, row.output_units or 0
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
        row.latency_s, row.cost_usd, row.input_units, length,
    )  # fmt: skip
    return Variant(row.adapter, str(row.model).strip(), str(row.prompt_id).strip()), answer


def read_import(path: Path) -> Iterator[tuple[Variant, Answer]]:
    seen: dict[tuple[Variant, str, int], tuple[int, int]] = {}
    for line, row in read_rows(path, "id"):
        where = f"{path}, line {line}"
        variant, answer = _read_row(take_id(row, "id", where), row, where)
        first_line, first = seen.setdefault((variant, answer.case_id, answer.repeat), (line, hash(answer.response)))
        if first != hash(answer.response):
            raise InputError(f"{where}: line {first_line} has a different answer for this id, prompt, model and repeat")
        yield variant, answer
    if not seen:
        raise InputError(f"{path}: no answers found")


def export_row(variant: Variant, answer: Answer) -> Record:
    """The row that `read_import` reads back as this answer."""
    row = _Row(
        variant.prompt_id, variant.model, answer.response, answer.repeat, variant.adapter, answer.status,
        answer.error_type, answer.error, answer.latency_s or 0, answer.cost_usd, answer.input_units,
        answer.output_units, answer.source_hash,
    )  # fmt: skip
    return {"id": answer.case_id} | msgspec.structs.asdict(row)


def read_unit_files(folder: Path) -> Iterator[tuple[Variant, Answer, str]]:
    """Yield each unit with the hash of its rendered prompt."""
    for file in json_files(folder).values() if folder.is_dir() else ():
        text = read_text(file)
        unit = parse_json(text, file, 1) if '"record_id"' in text else None
        if isinstance(unit, dict) and "record_id" in unit:
            variant, answer = _read_row(
                str(unit["record_id"]).strip(), unit | {"response": unit.get("response_text")}, file
            )
            yield variant, answer, str(unit.get("prompt_sha256", ""))
