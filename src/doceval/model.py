"""What passes between the stages."""

import json
import re
from typing import Any

from msgspec import Struct

from doceval.types import DocResult

Record = dict[str, Any]

# A unit's status. Only `NO_RESULT` is never stored: it stands for a unit that has no row.
ANSWERED = "answered"
NETWORK_ERROR = "network_error"
CONTENT_ERROR = "content_error"
NO_RESULT = "no_result"

# Replies that were paid for and are final, though they hold no whole answer.
REFUSAL = "refusal"
TRUNCATED = "truncated"

# The error types of other failed calls to a model.
NETWORK_FAULT = "AdapterNetworkError"
CONTENT_FAULT = "AdapterContentError"

FUNCTION_ADAPTER = "function"

_ROW_INDEX = re.compile(r"\[\d+\]")


def column_of(field: str) -> str:
    """`items[3].amount` adds up under `items[].amount`."""
    return _ROW_INDEX.sub("[]", field) if "[" in field else field


def slice_names(value: object) -> list[str]:
    """The groups that a metadata value puts its document in. A list, such as tags, gives several."""
    items = value if isinstance(value, list) else [value]
    names = (item if isinstance(item, str) else json.dumps(item, ensure_ascii=False, default=float) for item in items)
    return list(dict.fromkeys(names))


class Case(Struct):
    """A document, as a file or a text, with its label."""

    id: str
    filename: str
    label: Record
    metadata: Record
    path: str | None = None
    text: str | None = None


class Variant(Struct, frozen=True):
    """A model and a prompt, or one function."""

    adapter: str
    model: str
    prompt_id: str = ""

    @property
    def name(self) -> str:
        return f"{self.model} × {self.prompt_id}" if self.prompt_id else self.model


class Task(Struct, array_like=True):
    """A unit to extract. It carries its document, so it can travel to another machine."""

    case_id: str
    repeat: int
    source_hash: str
    path: str
    # The document for a function, or the attachment for a model.
    data: bytes | None
    prompt: str = ""
    # False for a text from a dataset, whose `path` is its id.
    is_file: bool = True


class Answer(Struct, array_like=True):
    """What came back for a unit. A function's response is its result as JSON."""

    case_id: str
    repeat: int
    source_hash: str
    status: str = ANSWERED
    response: str = ""
    error_type: str = ""
    error: str = ""
    latency_s: float | None = None
    cost_usd: float | None = None
    input_units: int | None = None
    output_units: int | None = None
    attempts: int = 1

    @property
    def is_final(self) -> bool:
        return self.status == ANSWERED or self.error_type in (REFUSAL, TRUNCATED)


class Outcome:
    """What became of one field, as far as the totals care."""

    RIGHT = 0
    RIGHT_EMPTY = 1
    WRONG = 2
    MISSED = 3
    # An empty label in a failed document or a missing row.
    MISSED_EMPTY = 4
    FILLED = 5
    # A value that has no label at all: in an invented row, or under a key that only the schema declares.
    INVENTED = 6


class FieldCheck(Struct, gc=False):
    """Whether one field of a reply keeps to the envelope."""

    issues: tuple[str, ...]
    evidence_supported: bool
    quote_has_value: bool | None


class ReplyCheck(Struct):
    """Whether a model's reply is readable, well formed and backed by its quotes."""

    parse_error: str = ""
    structure_ok: bool | None = None
    evidence_ok: bool | None = None
    fields: dict[str, FieldCheck] = {}
    # The share of values that equal those of the case's first readable repeat.
    agreement: float | None = None


class Graded(Struct):
    """One scored unit. Every figure in every report derives from these."""

    result: DocResult
    answer: Answer
    # Per field of `result`: its column and `Outcome`.
    outcomes: list[tuple[str, int]]
    # The scorer's records, which hold the values as they were given.
    parts: list[Any]
    unscored: list[str]
    # How many fields the label has, and how many of them an extractor that returns {} gets right.
    label_fields: int
    free_fields: int
    check: ReplyCheck | None = None

    def given_values(self) -> list[tuple[Any, Any]]:
        """Per field of `result`: its label and output, before they became text."""
        return [(expected, part.output[key]) for part in self.parts for key, expected in part.label.items()]


class Prices(Struct, forbid_unknown_fields=True):
    """US dollars per million tokens."""

    input: float
    output: float
    cached_input: float | None = None
    cache_write: float | None = None


class ModelConfig(Struct, kw_only=True):
    """How to call one model."""

    adapter: str = ""
    model: str = ""
    name: str = ""
    timeout_s: float = 180
    concurrency: int | None = None
    command: list[str] = []
    cwd: str | None = None
    base_url: str = ""
    api_key_env: str | None = None
    temperature: float | None = None
    max_tokens: int | None = None
    structured_output: bool = False
    extra_headers: dict[str, str] = {}
    extra_body: dict[str, Any] = {}
    prices: Prices | None = None
