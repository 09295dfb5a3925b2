"""A value's confidence, from the log-probabilities of the tokens that spell it."""

import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate, islice
from typing import Any

from doceval.core.errors import LimitError
from doceval.core.jsontext import decode, decode_at, decode_own, encode
from doceval.core.verdict import FieldPath
from doceval.outputs.claims import Claim
from doceval.outputs.replies import parse_json_object

_JSON_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[\[\]{},:]|[^\s\[\]{},:"]++')
_MOST_STARTS = 1000


def token_spans(tokens: Any, reply: str) -> str:
    """What an answer keeps of a service's `logprobs.content`. Empty if those tokens don't spell the reply."""
    with suppress(LookupError, TypeError, ValueError, AttributeError):
        pieces = [bytes(token["bytes"]) if token.get("bytes") else token["token"].encode() for token in tokens]
        whole = b"".join(pieces)
        # A token may hold part of a character, which then counts for that whole character.
        characters = [0, *accumulate(byte & 0xC0 != 0x80 for byte in whole)]
        before = characters[whole.rindex(reply.encode())]
        spans = [
            (characters[end - len(piece) + 1] - 1 - before, characters[end] - before, float(token["logprob"]))
            for token, piece, end in zip(tokens, pieces, accumulate(map(len, pieces)), strict=True)
            if piece and token["logprob"] < 0
        ]
        return encode([(start, end, max(logprob, -9999)) for start, end, logprob in spans]).decode()
    return ""


def logprob_claims(reply: str, logprobs: str) -> Iterator[tuple[FieldPath, Claim]]:
    """Each value's confidence is the chance of all its tokens. One in an envelope counts for the envelope's field."""
    spans = decode_own(logprobs)
    starts, ends = [span[0] for span in spans], [span[1] for span in spans]
    for path, start, end in _values(reply):
        own = spans[bisect_right(ends, start) : bisect_left(starts, end)]
        claim = Claim(None, math.exp(sum(float(span[2]) for span in own)))
        yield from ((one, claim) for one in {path, tuple(part for part in path if part != "value")})


def _values(reply: str) -> Iterator[tuple[FieldPath, int, int]]:
    """The path and the place of each plain value in the reply's answer."""
    path: list[str | int] = []
    is_key = False
    for token in _JSON_TOKEN.finditer(reply, *_place_of_answer(reply)):
        if (text := token[0]) in "{[":
            path.append("" if (is_key := text == "{") else 0)
        elif text in "}]":
            path.pop()
        elif text == ",":
            is_key = isinstance(path[-1], str)
            path[-1] = "" if isinstance(path[-1], str) else path[-1] + 1
        elif text == ":":
            is_key = False
        elif is_key:
            path[-1] = decode(text)
        else:
            yield tuple(path), *token.span()


def _place_of_answer(reply: str) -> tuple[int, int]:
    """A model that thinks aloud may have drafted it earlier, so the last one counts."""
    answer, found = parse_json_object(reply)[0], (0, 0)
    for brace in islice(re.finditer("{", reply), _MOST_STARTS) if answer else ():
        with suppress(ValueError, LimitError):
            if brace.start() >= found[1] and (read := decode_at(reply, brace.start()))[0] == answer:
                found = brace.start(), read[1]
    return found
