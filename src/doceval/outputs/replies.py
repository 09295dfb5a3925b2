"""Find the JSON object in a model's reply, in time linear in its length. JSON is never repaired."""

import re
from typing import Any

from doceval.core.errors import MAX_RECORD_CHARS, LimitError
from doceval.core.jsontext import decode_at, scrub
from doceval.core.units import Object

_THINK = r"<(/?)(?:think|thinking|reasoning)>"
# A bracket in prose is not JSON; one that is followed by a key or another bracket is meant to be.
_LANDMARK = re.compile(rf"""{_THINK}|\{{(?=\s*+(?:["'“{{]|//|/\*|\w++\s*+:))|\[(?=\s*+[\[{{"])""", re.IGNORECASE)
_THINK_END = re.compile(r"</(?:think|thinking|reasoning)>", re.IGNORECASE)
_TOKEN = re.compile(rf'"(?:[^"\\\n]++|\\.)*+"?|[\[{{]++|[\]}}]++|```|{_THINK}', re.IGNORECASE)
_AFTER_FENCE = re.compile(r"```(?:json\w?)?\s*\Z", re.IGNORECASE)
_NEXT_MEMBER = re.compile(r'\s*+,\s*+(?:\{|"[^"\n]*+(?:"\s*+[:,\]]|\Z))')
_CLOSER = re.compile(r"\s*+[,}\]]")


def parse_answer(text: str) -> Object | None:
    """Return the JSON object in a model's reply, or None if it has none that is whole and valid."""
    return parse_json_object(text)[0]


def parse_json_object(text: str) -> tuple[Object | None, str]:
    """Return the object and "", or None and the reason. The first object counts, unless a later one is fenced."""
    if len(text) > MAX_RECORD_CHARS:
        return None, f"the reply is longer than {MAX_RECORD_CHARS:,} characters"
    text = scrub(text)
    found, problem, is_fenced = None, "the reply has no JSON object", False
    position, has_failed = 0, False
    while mark := _LANDMARK.search(text, position):
        start = mark.start()
        if mark[1] == "/":
            # The opening tag was part of the prompt, so all before this was a draft.
            found, is_fenced, position = None, False, mark.end()
        elif mark[1] == "":
            closing = _THINK_END.search(text, start)
            position = closing.end() if closing else len(text)
        else:
            value, position, error = _read_value(text, start, has_failed)
            has_failed = has_failed or bool(error)
            before = text[max(start - 80, 0) : start]
            if not error and (type(value) is not dict or _is_fragment(text, before, position)):
                error = "the JSON is a list, or part of a larger value"
            in_fence = "```" in before and bool(_AFTER_FENCE.search(before))
            if found is None or (in_fence and not is_fenced):
                found, problem, is_fenced = (None, error, False) if error else (value, "", in_fence)
    return (found, "") if found else (None, problem or "the reply has no JSON object")


def _read_value(text: str, start: int, has_failed: bool) -> tuple[Any, int, str]:
    # A decoding error costs time in proportion to its position, so after the first, only slices are decoded.
    end = _span_end(text, start) if has_failed else None
    try:
        value, stop = decode_at(text[start:end], 0) if end else decode_at(text, start)
    except LimitError as error:
        return None, len(text), str(error)
    except ValueError as error:
        return None, end or _span_end(text, start), f"invalid JSON: {getattr(error, 'msg', error)}"
    return value, start + stop if end else stop, ""


def _span_end(text: str, start: int) -> int:
    """Where a value, valid or not, ends: at its closing bracket, a fence, a reasoning tag or the end."""
    depth = 0
    for token in _TOKEN.finditer(text, start):
        first = text[token.start()]
        if first in "`<":
            return token.start()
        if first != '"':
            depth += (token.end() - token.start()) * (1 if first in "[{" else -1)
            if depth <= 0:
                return token.end() + depth
    return len(text)


def _is_fragment(text: str, before: str, end: int) -> bool:
    """Whether an object sits inside JSON whose start was cut off."""
    lead = before.rstrip()
    if _NEXT_MEMBER.match(text, end) or (lead.endswith((",", "[", '":')) and _CLOSER.match(text, end)):
        return True
    return lead.endswith('":') and lead.rpartition("\n")[2].lstrip(" ,").startswith('"')
