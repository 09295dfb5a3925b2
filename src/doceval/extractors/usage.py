"""The tokens that a service says a call used."""

from typing import NamedTuple

from doceval.core.units import Object


class Usage(NamedTuple):
    """`input` includes the cached tokens."""

    input: int
    output: int
    cache_read: int = 0
    cache_write: int = 0


def read_usage(body: Object) -> Usage:
    """From a response's whole body, in either protocol. Raises LookupError, TypeError or ValueError if it has none."""
    return (_openai if "prompt_tokens" in body["usage"] else _anthropic)(body["usage"])


def _openai(usage: Object) -> Usage:
    cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0
    return Usage(int(usage["prompt_tokens"]), int(usage["completion_tokens"]), int(cached))


def _anthropic(usage: Object) -> Usage:
    read, written = (int(usage.get(f"cache_{kind}_input_tokens") or 0) for kind in ("read", "creation"))
    return Usage(int(usage["input_tokens"]) + read + written, int(usage["output_tokens"]), read, written)
