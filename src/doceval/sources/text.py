"""A case's document, as bytes and as text."""

from codecs import BOM_UTF8
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from doceval.core.errors import InputError
from doceval.core.files import Decoder, read_bytes, sha256
from doceval.core.formats import TEXT_EXTENSIONS
from doceval.core.jsontext import scrub
from doceval.core.units import Case


def source_bytes(case: Case) -> bytes:
    return read_bytes(case.path) if case.path else (case.text or "").encode()


def readable_bytes(case: Case) -> bytes | None:
    """None for a case that has no document, or none that can be read."""
    try:
        return source_bytes(case) if case.path or case.text is not None else None
    except InputError:
        return None


def source_hash(case: Case) -> str:
    """Empty where there are no `readable_bytes`."""
    return "" if (data := readable_bytes(case)) is None else sha256(data)


def is_text(case: Case) -> bool:
    return case.text is not None or (case.path or "").lower().endswith(TEXT_EXTENSIONS)


def document_text(data: bytes, path: str, encoding: str | None = None) -> str:
    return _text(data, path, Decoder(encoding))


class Encodings:
    """Which text documents are not UTF-8."""

    def __init__(self, encoding: str | None) -> None:
        self._decoder, self._seen = Decoder(encoding), set[str]()

    def see(self, case: Case, data: bytes | None = None) -> None:
        """`data` is the document, if it has been read."""
        if case.path and case.path not in self._seen and is_text(case):
            self._seen.add(case.path)
            # A document that can't be read fails its own unit.
            with suppress(InputError):
                _text(data or read_bytes(case.path), case.path, self._decoder)

    def notes(self, cases: Iterable[Case]) -> list[str]:
        for case in cases:
            self.see(case)
        return self._decoder.notes


def _text(data: bytes, path: str, decoder: Decoder) -> str:
    if not path.lower().endswith(".eml") or (message := email_message(data)) is None:
        return decoder.text(data, path)
    bodies = [part_text(part, path, decoder) for part in message.walk() if part.get_content_maintype() == "text"]
    return scrub("\n".join([*(f"{name}: {value}" for name, value in message.items()), "", *bodies]))


def email_message(data: bytes) -> Any:
    """None for an email that reads as it is. Most have a body in base64 or quoted-printable."""
    import email
    import email.policy

    message = email.message_from_bytes(data.removeprefix(BOM_UTF8), policy=email.policy.default)
    is_encoded = message.is_multipart() or message.get_param("charset") or message["Content-Transfer-Encoding"]
    has_encoded_words = any("=?" in str(value) for _, value in message.raw_items())
    return message if is_encoded or has_encoded_words else None


def part_text(part: Any, path: str, decoder: Decoder) -> str:
    if transfer := part["Content-Transfer-Encoding"]:
        # With a space after its name, Python would leave the body encoded.
        part.replace_header("Content-Transfer-Encoding", transfer.strip())
    payload: bytes = part.get_payload(decode=True)
    try:
        return payload.decode(part.get_content_charset("ascii"))
    except (LookupError, ValueError):
        # The part names no charset, or not its own.
        return decoder.text(payload, path)
