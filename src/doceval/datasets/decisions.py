"""The review file: what people decided about labels, one decision to a line. It only grows."""

import datetime as dt
import getpass
import os
from codecs import BOM_UTF8
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct

from doceval.core.errors import InputError
from doceval.core.files import PathLike, read_bytes
from doceval.core.jsontext import encode, own_decoder, scrub

_FORMAT = 1
_GIT_MARKS = (b"<<<<<<<", b"|||||||", b"=======", b">>>>>>>")

Action = Literal["confirm", "set", "accept", "add_row", "remove_row", "undo", "settle", "label"]
# Of a review that starts with no labels: the values of a draft's disputed cells, and a whole label that was audited.
REVIEW_ACTIONS = ("settle", "label")


class Row(Struct, frozen=True):
    """A row, by a name that outlasts any change to the rows around it."""

    row: str


class Decision(Struct, kw_only=True, omit_defaults=True):
    format: int
    id: str
    time: str
    by: str
    document: str
    # Empty if the document was not at hand.
    document_hash: str
    action: Action
    # The path as the page showed it, for people who read the file.
    field: str = ""
    path: tuple[str | Row, ...] = ()
    # The value that was there. For a row that is added, how many like it there were.
    was: Any = None
    value: Any = None
    # For a row that is added or removed: a digest of its table in the label file.
    table: str = ""
    undoes: str = ""


def fits_document(decision: Decision, document_hash: str) -> bool:
    return not document_hash or decision.document_hash in ("", document_hash)


def user_name() -> str:
    with suppress(OSError, KeyError):
        return scrub(getpass.getuser())
    return "someone"


def new_decision(document: str, document_hash: str, action: Action, **what: Any) -> Decision:
    stamp: dict[str, Any] = {"id": os.urandom(8).hex(), "time": dt.datetime.now(dt.UTC).isoformat(timespec="seconds")}
    return Decision(
        format=_FORMAT, by=user_name(), document=document, document_hash=document_hash, action=action, **stamp, **what
    )


class ReviewFile:
    def __init__(self, labels: PathLike) -> None:
        # "." and ".." have no name of their own.
        named = os.path.abspath(labels) if Path(labels).name in ("", "..") else Path(labels)
        self.path = Path(f"{named}.review.jsonl")

    def read(self) -> dict[str, list[tuple[int, Decision]]]:
        """The decisions that were not undone, by document, in order and with their lines."""
        found: dict[str, tuple[int, Decision]] = {}
        data, decode = read_bytes(self.path) if self.path.exists() else b"", own_decoder(Decision)
        for number, line in enumerate(data.removeprefix(BOM_UTF8).splitlines(), 1):
            # Both sides of a merge count, even if nobody resolved it.
            if not line.strip() or line.startswith(_GIT_MARKS):
                continue
            try:
                decision = decode(line.strip())
            except ValueError as error:
                # A kill or a full disk cut this line short, so it was never confirmed.
                if "truncated" in str(error):
                    continue
                raise InputError(f"{self.path}, line {number}: {_problem(line, error)}") from None
            if decision.format > _FORMAT:
                raise InputError(f"{self.path}, line {number}: {_problem(line, None)}")
            found.setdefault(decision.id, (number, decision))
        undone = {decision.undoes for _, decision in found.values()}
        standing: dict[str, list[tuple[int, Decision]]] = {}
        for number, decision in found.values():
            if decision.id not in undone and decision.action != "undo":
                standing.setdefault(decision.document, []).append((number, decision))
        return standing

    def labels(self) -> dict[str, Decision]:
        """The last audit of each document. A draft that nobody audited is no label."""
        audits = (one for found in self.read().values() for _, one in found if one.action == "label")
        return {one.document: one for one in audits if type(one.value) is dict}

    def append(self, decision: Decision) -> None:
        """It is on disk when this returns."""
        data = encode(decision) + b"\n"
        try:
            with open(self.path, "ab+", buffering=0) as file:
                file.seek(max(file.tell() - 1, 0))
                data = data if file.read(1) in (b"", b"\n") else b"\n" + data
                # A decision is whole without its line's end.
                while len(data := data[file.write(data) :]) > 1:
                    pass
                os.fsync(file.fileno())
        except OSError as error:
            raise InputError(f"{self.path}: the decision was not saved ({error.strerror})") from None


def _problem(line: bytes, error: Exception | None) -> str:
    with suppress(ValueError, TypeError, KeyError):
        if (version := msgspec.json.decode(line)["format"]) > _FORMAT:
            return f"written by a newer doceval (format {version}); upgrade to open it"
    return f"this is not a decision in UTF-8 ({error})"
