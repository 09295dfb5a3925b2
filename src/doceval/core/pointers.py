"""Follow a JSON Schema's `$ref` within its own file."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import unquote


def resolve(root: Any, reference: str) -> Any:
    """By a pointer or an `$anchor`. None if it leads nowhere."""
    head, *steps = str(reference).split("/")
    if head != "#":
        root = next((node for node in _nodes(root) if head[:1] == "#" and unquote(head[1:]) in _anchors(node)), None)
    with suppress(LookupError, TypeError, ValueError):
        for step in steps:
            key = unquote(step).replace("~1", "/").replace("~0", "~")
            root = root[int(key)] if isinstance(root, list) else root[key]
        return root
    return None


def _anchors(node: dict[str, Any]) -> tuple[Any, ...]:
    """Before draft 2019-09, an anchor was written as an `$id`."""
    return node.get("$anchor"), node.get("$dynamicAnchor"), str(node.get("$id")).partition("#")[2] or None


def _nodes(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _nodes(item)
