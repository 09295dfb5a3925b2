"""Follow a JSON Schema's `$ref` within its own file."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import unquote


def resolve(root: Any, reference: str) -> Any:
    """By a pointer or an `$anchor`. None if it leads nowhere."""
    head, *steps = str(reference).split("/")
    if head != "#":
        anchored = (node for node in _nodes(root) if f"#{node.get('$anchor')}" == reference)
        return next(anchored, None)
    with suppress(LookupError, TypeError, ValueError):
        for step in steps:
            key = unquote(step).replace("~1", "/").replace("~0", "~")
            root = root[int(key)] if isinstance(root, list) else root[key]
        return root
    return None


def _nodes(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _nodes(item)
