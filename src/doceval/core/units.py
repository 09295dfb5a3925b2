"""What passes between the stages. A unit is one case, one variant and one repeat."""

import json
from dataclasses import dataclass, field
from typing import Any

from msgspec import Struct

Object = dict[str, Any]
Output = Object | list[Any]

# The field that holds a label which is itself a list.
LIST_KEY = "items"
# The key of a prediction that holds a raw reply, or a bare list.
REPLY_KEY = "response"
# How the error of a unit starts if it got an answer that could not be read.
UNREADABLE = "unreadable reply: "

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


def slice_names(value: object) -> list[str]:
    """The groups that a metadata value puts its document in. A list, such as tags, gives several."""
    items = value if isinstance(value, list) else [value]
    names = (item if isinstance(item, str) else json.dumps(item, ensure_ascii=False, default=float) for item in items)
    return list(dict.fromkeys(names))


class Case(Struct, array_like=True):
    """A document, as a file or a text, with its label."""

    id: str
    filename: str
    label: Object
    metadata: Object
    path: str | None = None
    text: str | None = None
    # As the labels spell it, for pairing with predictions and schemas.
    name: str = ""
    # The file and line of its label.
    where: str = ""
    # A dataset's other columns, which a prompt may use.
    columns: Object = {}
    # Values that a person accepted beside the label's own, by their paths.
    accepted: list[tuple[tuple[str | int, ...], Any]] = []


@dataclass(frozen=True)
class Variant:
    """A model and a prompt, or one function."""

    adapter: str
    model: str
    prompt_id: str = ""

    @property
    def name(self) -> str:
        return f"{self.model} × {self.prompt_id}" if self.prompt_id else self.model


# A message before the last: its role, which is system, user or assistant, and its text.
Turn = tuple[str, str]


class Content(Struct):
    """What an extractor is given for one case."""

    data: bytes | None
    prompt: str = ""
    turns: tuple[Turn, ...] = ()
    # How many characters at the start of the prompt are the same for every document.
    shared: int = 0
    # Images of the document's pages, in place of `data`.
    pages: tuple[bytes, ...] = ()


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
    prompt_hash: str = ""
    # As in `Content`.
    turns: tuple[Turn, ...] = ()
    shared: int = 0
    pages: tuple[bytes, ...] = ()

    @property
    def file_bytes(self) -> int:
        return len(self.data or b"") + sum(map(len, self.pages))

    def answer(self, **facts: Any) -> "Answer":
        return Answer(self.case_id, self.repeat, self.source_hash, prompt_hash=self.prompt_hash, **facts)


@dataclass(frozen=True)
class Request:
    """What an adapter of the user's own is asked."""

    prompt: str
    model: str
    # The config's `extra_body`.
    options: Object
    # The document's file, if it has one, and its content where that is not text and so not in the prompt.
    path: str | None
    attachment: bytes | None
    # The system message and the examples that come before the prompt, each as its role and its text.
    turns: tuple[Turn, ...] = ()


class Answer(Struct, array_like=True):
    """What came back for a unit. A function's response is its result, as an object or as JSON."""

    case_id: str
    repeat: int
    source_hash: str
    status: str = ANSWERED
    response: str | Output = ""
    error_type: str = ""
    error: str = ""
    latency_s: float | None = None
    cost_usd: float | None = None
    input_units: int | None = None
    output_units: int | None = None
    attempts: int = 1
    # Of the prompt as it was sent. Empty for a function, an import, and format 1.
    prompt_hash: str = ""
    # Attempts that may have been billed, and are not in `cost_usd`.
    unpriced_attempts: int = 0
    # If they were asked for, as JSON: the start, end and log-probability of each token that was not certain.
    logprobs: str = ""

    @property
    def is_final(self) -> bool:
        return self.status == ANSWERED or self.error_type in (REFUSAL, TRUNCATED)


class FieldCheck(Struct, gc=False, array_like=True):
    """Whether one field of a reply keeps to the envelope."""

    issues: tuple[str, ...]
    evidence_supported: bool
    quote_has_value: bool | None


class ReplyCheck(Struct, array_like=True):
    """Whether a model's reply is readable, well formed and backed by its quotes."""

    parse_error: str = ""
    structure_ok: bool | None = None
    evidence_ok: bool | None = None
    fields: dict[str, FieldCheck] = {}
    # The share of values that equal those of the case's first readable repeat.
    agreement: float | None = None


@dataclass(frozen=True)
class InputPaths:
    """Where a run's cases and rules were, so that it can be scored on them as they are now."""

    docs: str | None = None
    labels: str | None = None
    dataset: str | None = None
    schema: str | None = None


@dataclass(frozen=True, kw_only=True)
class RunInfo:
    """All that a run's record holds but its answers."""

    id: str
    name: str
    # In UTC, as ISO 8601.
    time: str
    variant: Variant
    commit: str | None = None
    repeats: tuple[int, ...] = (1,)
    template: str | None = None
    # How the extractor was called. Never a key.
    settings: Object = field(default_factory=dict)
    paths: InputPaths = InputPaths()
    # A copy of the schema, or of each case's by its id.
    schema: Object | None = None
    schemas: dict[str, Object] | None = None
    date_order: str | None = None
    decimal: str | None = None
    # The name of the user's reader of replies.
    parser: str | None = None
    # How its labels and documents were read.
    id_key: str | None = None
    label_key: str | None = None
    encoding: str | None = None
    ocr: bool = False
    # In a race or against a baseline, the heaviest documents come first. So a part of such a run has no score.
    is_raced: bool = False
