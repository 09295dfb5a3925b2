"""Find the JSON object in a model's reply, in time linear in its length. JSON is never repaired."""

import json
import re
from typing import Any

from doceval.core.errors import MAX_RECORD_CHARS, LimitError
from doceval.core.jsontext import CUT_OFF, decode_at, is_cut_off, scrub
from doceval.core.patterns import regex
from doceval.core.units import Object, Output

_THOUGHT = r"(?:\w{1,12}:)?(?:think|thinking|thoughts?|reasoning|scratchpad|inner_monologue)"
# How each family of models marks its reasoning.
_OPENS = (
    rf"<\|?{_THOUGHT}\|?>|\[think\]|◁{_THOUGHT}▷|<\|(?:begin|start)_(?:of_)?{_THOUGHT}\|>"
    r"|<\|channel>thought|<\|channel\|>analysis|<\|inner_prefix\|>|<unused94>"
)
_CLOSES = (
    rf"<\|?/{_THOUGHT}\|?>|\[/think\]|◁/{_THOUGHT}▷|<\|end_(?:of_)?{_THOUGHT}\|>"
    r"|<channel\|>|<\|channel\|>final|assistantfinal|<\|inner_suffix\|>|<unused95>|\[BEGIN FINAL RESPONSE\]"
)
# A bracket in prose is not JSON; one that is followed by a key or another bracket is meant to be.
_LANDMARK = regex(
    rf"""\{{(?=\s*+(?:["'“{{]|//|/\*|\w++\s*+:))|\[(?=\s*+[\[{{"])|(?P<opens>{_OPENS})|(?P<closes>{_CLOSES})""",
    re.IGNORECASE,
)
# A list of numbers, or an empty one, looks like a citation or a check box, so it must start a line or follow a colon.
_LANDMARK_OR_LIST = regex(
    rf"{_LANDMARK.pattern}|(?:^|(?<=[:>`\]])|(?<=```json))[ \t]{{0,80}}+(?P<plain>\[)(?=\s*+[-\d\]])",
    re.IGNORECASE | re.MULTILINE,
)
_LINE_END = regex(r"[ \t.]*+(?:[`<\r\n]|\Z)")
_IN_LIST = regex(r"\s*+(?:,\s*+\[|[\]}])")
# Outside reasoning, <|end|> only ends a turn.
_THINK_END = regex(rf"{_CLOSES}|<\|end\|>", re.IGNORECASE)
_TOKEN = regex(rf'"(?:[^"\\\n]++|\\.)*+"?|(?P<stop>```|{_OPENS}|{_CLOSES})|[\[{{]++|[\]}}]++', re.IGNORECASE)
_FIRST_KEY = regex(r"""[\s\[{]*+["'“]?([^"'”:\n]*+)""")
_BLANK = regex(r"\.\.\.|…|<[^<>]*>")
_AFTER_FENCE = regex(r"```(?:json\w?)?\s*\Z", re.IGNORECASE)
_NEXT_MEMBER = regex(r'\s*+,\s*+(?:\{|"[^"\n]*+(?:"\s*+[:,\]]|\Z))')
_CLOSER = regex(r"\s*+[,}\]]")


def parse_answer(text: str) -> Object | None:
    """Return the JSON object in a model's reply, or None if it has none that is whole and valid."""
    return parse_json_object(text)[0]


def parse_json_object(text: str) -> tuple[Object | None, str]:
    """Return the object and "", or None and the reason. Of two different answers, neither is picked."""
    found, problem = _parse(text, with_lists=False)
    return found if isinstance(found, dict) else None, problem


def parse_json_or_list(text: str) -> tuple[Output | None, str]:
    """The same, where a list may be the answer."""
    return _parse(text, with_lists=True)


def _parse(text: str, with_lists: bool) -> tuple[Output | None, str]:
    if len(text) > MAX_RECORD_CHARS:
        return None, f"the reply is longer than {MAX_RECORD_CHARS:,} characters"
    text = scrub(text)
    answers: list[Any] = []
    problem, is_spoilt, is_fenced = "", False, False
    position, has_failed = 0, False
    while mark := (_LANDMARK_OR_LIST if with_lists else _LANDMARK).search(text, position):
        is_plain = mark.lastgroup == "plain"
        start = mark.start("plain" if is_plain else 0)
        if mark["closes"]:
            # The opening tag was part of the prompt, so all before this was a draft.
            answers, problem, is_spoilt, is_fenced, position = [], "", False, False, mark.end()
        elif mark["opens"]:
            closing = _THINK_END.search(text, start)
            position = closing.end() if closing else len(text)
        else:
            value, position, error = _read_value(text, start, has_failed)
            has_failed = has_failed or bool(error)
            before = text[max(start - 80, 0) : start]
            if is_plain and not error and not _LINE_END.match(text, position):
                continue
            if not error and (
                _is_fragment(text, before, position) or (type(value) is list and _IN_LIST.match(text, position))
            ):
                error = "the JSON is part of a larger value"
            elif not error and type(value) is list and not with_lists:
                error = "the JSON is a list, not an object"
            in_fence = "```" in before and bool(_AFTER_FENCE.search(before))
            if not error:
                answers.append(value)
                is_fenced = is_fenced or in_fence
            elif not answers:
                problem = error
            elif with_lists or (in_fence and not is_fenced) or _starts_again(text, start, answers[-1]):
                problem, is_spoilt = error, True
    if len(answers) > 1:
        answers = [answer for answer in answers if not _is_blank_form(answer)] or answers
        if len({json.dumps(answer, sort_keys=True, default=str) for answer in answers}) > 1:
            return None, "the reply has two different answers"
    return (
        (answers[0], "")
        if answers and not is_spoilt
        else (None, problem or f"the reply has no JSON object{' or list' * with_lists}")
    )


def _starts_again(text: str, start: int, answer: Object) -> bool:
    """Whether unreadable JSON is a second attempt at the answer."""
    key = _FIRST_KEY.match(text, start)
    return key is not None and "{" in text[start : key.start(1)] and key[1] in answer


def _is_blank_form(value: Any) -> bool:
    """Whether this only shows an answer's shape, as {"total": "..."} does."""
    if type(value) is dict or type(value) is list:
        return bool(value) and all(map(_is_blank_form, value.values() if type(value) is dict else value))
    return type(value) is str and bool(_BLANK.fullmatch(value))


def _read_value(text: str, start: int, has_failed: bool) -> tuple[Any, int, str]:
    # A decoding error costs time in proportion to its position, so after the first, only slices are decoded.
    end = _span_end(text, start) if has_failed else None
    try:
        value, stop = decode_at(text[start:end], 0) if end else decode_at(text, start)
    except LimitError as error:
        return None, len(text), str(error)
    except ValueError as error:
        cause = f"invalid JSON: {getattr(error, 'msg', str(error)).removesuffix(' at')}"
        return None, end or _span_end(text, start), CUT_OFF if is_cut_off(error) else cause
    return value, start + stop if end else stop, ""


def _span_end(text: str, start: int) -> int:
    """Where a value, valid or not, ends: at its closing bracket, a fence, a reasoning tag or the end."""
    depth = 0
    for token in _TOKEN.finditer(text, start):
        first = text[token.start()]
        if token["stop"]:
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
