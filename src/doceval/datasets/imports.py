"""Read answers that were got elsewhere: import rows, and structeval's folders of one file per unit."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

import msgspec

from doceval.core.errors import InputError
from doceval.core.files import json_files, parse_json, read_text
from doceval.core.jsontext import decode, decode_own, encode
from doceval.core.units import ANSWERED, CONTENT_ERROR, NETWORK_ERROR, Answer, Object, Variant
from doceval.datasets.rows import is_path, rows_of, take_id
from doceval.outputs.logprobs import token_spans

_WORD_GAP = re.compile(r"(?<=[a-z])(?=[A-Z])|[\s-]+")
_AMOUNTS = ("latency_s", "cost_usd", "input_units", "output_units")
# An empty list would say that there are no log-probabilities.
_ALL_CERTAIN = ((0, 0, 0),)
# Not 1,200, which has two readings.
_DECIMAL_COMMA = re.compile(r"(?![1-9]\d{0,2},\d{3}$)\d+,\d+")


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
    # These are written only in the rows that have them.
    attempts: int = 1
    logprobs: Any = None


def tidy_row(given: Object) -> Object:
    """With `Prompt ID` and `promptId` as `prompt_id`, and amounts as a spreadsheet or R writes them."""
    row = {_WORD_GAP.sub("_", key.strip()).lower(): value for key, value in given.items()}
    for key in _AMOUNTS:
        if type(row.get(key)) is str:
            amount = row[key].strip()
            amount = amount.replace(",", ".") if _DECIMAL_COMMA.fullmatch(amount) else amount
            row[key] = None if amount.lower() in ("nan", "na", "n/a", "null") else amount
    return row


def _read_row(case_id: str, given: Object, where: str) -> tuple[Variant, Answer]:
    filled = {
        key: "" if value is None else value
        for key, value in given.items()
        if key in ("response", "prompt_id") or value not in (None, "")
    }
    try:
        row = msgspec.convert(filled, _Row, strict=False)
        if not 1 <= row.repeat <= 10_000:
            raise ValueError("'repeat' must be from 1 to 10,000")
        amounts = row.latency_s, row.cost_usd or 0, row.input_units or 0, row.output_units or 0, row.unpriced_attempts
        if not (min(*amounts, row.attempts) >= 0 and sum(amounts) + row.attempts < 1e15):
            raise ValueError("a latency, cost or token count is out of range")
        row.status = row.status.strip().lower()
        if row.response and row.status not in (ANSWERED, CONTENT_ERROR, NETWORK_ERROR):
            raise ValueError(f"'status' must be answered, network_error or content_error, not {row.status!r}")
        logprobs = _read_logprobs(row.logprobs, row.response) if row.logprobs and row.response else ""
    except (ValueError, msgspec.ValidationError) as error:
        raise InputError(f"{where}: {error}") from None
    response = row.response if type(row.response) is str else encode(row.response).decode()
    if row.status == ANSWERED and not response.strip():
        row.status, row.error_message = CONTENT_ERROR, "the answer is empty"
    length = len(response) if row.output_units is None and row.adapter == "import" else row.output_units
    answer = Answer(
        case_id, row.repeat, row.source_sha256, row.status, response, row.error_type, row.error_message,
        row.latency_s, row.cost_usd, row.input_units, length, row.attempts,
        unpriced_attempts=row.unpriced_attempts, logprobs=logprobs,
    )  # fmt: skip
    return Variant(row.adapter, str(row.model).strip(), str(row.prompt_id).strip()), answer


def _read_logprobs(given: Any, response: Any) -> str:
    """From what `export_row` wrote, or from the tokens as OpenAI's API gives them. Raises ValueError."""
    if type(response) is not str:
        raise ValueError("'logprobs' needs the 'response' as text, as the model wrote it")
    tokens = given.get("content") if type(given) is dict else given
    if kept := token_spans(tokens, response):
        return kept
    with suppress(ValueError):
        spans = msgspec.convert(decode(given) if type(given) is str else given, list[tuple[int, int, float]])
        is_in_order = all(one[0] <= other[0] and one[1] <= other[1] for one, other in pairwise(spans))
        if is_in_order and all(start <= end and -1e15 < logprob <= 0 for start, end, logprob in spans):
            return encode(spans).decode()
    raise ValueError(
        "'logprobs' must be the [start, end, log-probability] of tokens in order, as export-results writes them, "
        "or an API's tokens that spell the response"
    )


def import_rows(source: Any) -> Iterator[tuple[str, Object]]:
    """`source` is a folder of unit files, or rows in any form."""
    return unit_files(Path(source)) if is_path(source) and os.path.isdir(source) else rows_of(source, "id", "answers")


def read_import(rows: Iterable[tuple[str, Object]]) -> Iterator[tuple[Variant, Answer]]:
    """Of rows that are tidy. A failed call may be there beside the answer that its retry got."""
    seen: dict[tuple[Variant, str, int, str], tuple[str, int]] = {}
    for where, row in rows:
        id_column = next((name for name in ("id", "filename", "file_name", "custom_id") if name in row), "id")
        variant, answer = _read_row(take_id(row, id_column, where), row, where)
        unit, own = (variant, answer.case_id, answer.repeat, answer.source_hash), (where, hash(answer.response))
        first, response = seen.setdefault(unit, own) if answer.is_final else own
        if response != hash(answer.response):
            place = first.rpartition(", ")[2]
            raise InputError(f"{where}: {place} has a different answer for this id, prompt, model and repeat")
        yield variant, answer


def export_row(variant: Variant, answer: Answer) -> Object:
    """The row that `read_import` reads back as this answer."""
    row = _Row(
        variant.prompt_id, variant.model, answer.response, answer.repeat, variant.adapter, answer.status,
        answer.error_type, answer.error, answer.latency_s or 0, answer.cost_usd, answer.input_units,
        answer.output_units, answer.source_hash, answer.unpriced_attempts, answer.attempts,
        (decode_own(answer.logprobs) or _ALL_CERTAIN) if answer.logprobs else None,
    )  # fmt: skip
    unsaid = (("attempts", 1), ("logprobs", None))
    return {"id": answer.case_id} | dict(item for item in msgspec.structs.asdict(row).items() if item not in unsaid)


def unit_files(folder: Path) -> Iterator[tuple[str, Object]]:
    """Yield each file, and its unit as an import row."""
    for file in json_files(folder).values() if folder.is_dir() else ():
        text = read_text(file)
        unit = parse_json(text, file, 1) if '"record_id"' in text else None
        if isinstance(unit, dict) and "record_id" in unit:
            yield file, unit | {"id": unit["record_id"], "response": unit.get("response_text")}
