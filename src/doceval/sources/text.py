"""A case's document, as bytes and as text."""

from doceval.core.errors import InputError
from doceval.core.files import read_bytes, sha256, to_text
from doceval.core.formats import TEXT_EXTENSIONS
from doceval.core.jsontext import scrub
from doceval.core.units import Case


def source_bytes(case: Case) -> bytes:
    return read_bytes(case.path) if case.path else (case.text or "").encode()


def source_hash(case: Case) -> str:
    """Empty for a case that has no document, or none that can be read."""
    try:
        return sha256(source_bytes(case)) if case.path or case.text is not None else ""
    except InputError:
        return ""


def is_text(case: Case) -> bool:
    return case.text is not None or (case.path or "").lower().endswith(TEXT_EXTENSIONS)


def source_text(case: Case, data: bytes | None = None) -> str | None:
    """What a reader of the document sees, if it is text."""
    if case.path is None or not is_text(case):
        return case.text
    try:
        return document_text(data or read_bytes(case.path), case.path)
    except InputError:
        return None


def document_text(data: bytes, path: str) -> str:
    if not path.lower().endswith(".eml"):
        return to_text(data, path)
    # An email's body is usually base64 or quoted-printable.
    import email
    import email.policy

    message = email.message_from_bytes(data, policy=email.policy.default)
    try:
        bodies = [
            part.get_content()
            for part in message.walk()
            if part.get_content_maintype() == "text" and part.get_param("charset")
        ]
    except LookupError as error:
        raise InputError(f"{path}: {error}") from None
    if not bodies:
        return to_text(data, path)
    return scrub("\n".join([*(f"{name}: {value}" for name, value in message.items()), "", *bodies]))
