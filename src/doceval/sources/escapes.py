"""The values in a CSV, JSON or XML document, without the quoting and escapes of its format."""

import html
import json
import re
from collections import Counter

from doceval.core.jsontext import scrub

_QUOTED = r'"((?:[^"]++|"")*+)"'
_JSON_ESCAPES = re.compile(r'(?:\\u[0-9a-fA-F]{4}|\\["\\/bfnrt])+')
_XML_ESCAPE = re.compile(r"<!\[CDATA\[.*?(?:\]\]>|\Z)|(&#?\w{1,32};)", re.DOTALL)
_SAMPLE_CHARS = 20_000


def unescaped(text: str, name: str) -> str:
    """By the extension of `name`, which is in lower case. Any other text stays as it is."""
    if name.endswith((".json", ".jsonl", ".ndjson")):
        return _JSON_ESCAPES.sub(lambda found: scrub(json.loads(f'"{found[0]}"')), text)
    if name.endswith(".xml"):
        return _XML_ESCAPE.sub(lambda found: html.unescape(found[1]) if found[1] else found[0], text)
    if name.endswith((".csv", ".tsv")):
        return _cells_apart(text, "\t" if name.endswith(".tsv") else _delimiter(text))
    return text


def _cells_apart(text: str, mark: str) -> str:
    """With tabs between the cells, as a comma there is not part of any number."""
    pieces = re.compile(rf"(?<![^{mark}\r\n]) ?{_QUOTED}|{mark}")
    return pieces.sub(lambda found: "\t" if found[1] is None else found[1].replace('""', '"'), text)


def _delimiter(text: str) -> str:
    """The mark that the most lines have equally often. A comma comes last, as it may be a decimal one."""
    lines = re.sub(_QUOTED, "", text[:_SAMPLE_CHARS]).splitlines()

    def agreeing(mark: str) -> int:
        return max(Counter(line.count(mark) for line in lines if mark in line).values(), default=0)

    return max("\t;,", key=agreeing)
