"""The tokens that a service says a call used."""

import math
from decimal import Decimal
from typing import NamedTuple

from doceval.core.units import Object


class Usage(NamedTuple):
    """`input` includes the cached tokens, `output` the reasoning, and `cache_write` what is kept for an hour."""

    input: int
    output: int
    cache_read: int = 0
    cache_write: int = 0
    cache_write_1h: int = 0
    tier: str = ""
    # Dollars, where the service states them.
    billed: float | None = None


def read_usage(body: Object) -> Usage | None:
    """From a response's whole body, in any protocol. None if it has no tokens that make sense."""
    try:
        given = body["usage"]
        usage = (_openai if given.keys() & {"prompt_tokens", "input_tokens_details"} else _anthropic)(given)
        tier = given.get("service_tier") or body.get("service_tier") or ""
        usage = usage._replace(tier=str(tier), billed=_billed(given))
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError):
        return None
    return usage if all(0 <= count < 1e15 for count in usage[:5]) else None


def _openai(usage: Object) -> Usage:
    sent, written = ("prompt", "completion") if "prompt_tokens" in usage else ("input", "output")
    details, prompt = usage.get(f"{sent}_tokens_details") or {}, int(usage[f"{sent}_tokens"])
    # Gemini and xAI count reasoning only in the total, and Gemini gives no other count when all was reasoning.
    total = usage.get("total_tokens")
    output = max(int(usage.get(f"{written}_tokens") or 0), int(total) - prompt) if total else usage[f"{written}_tokens"]
    cached = details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens") or 0
    return Usage(prompt, int(output), int(cached), int(details.get("cache_write_tokens") or 0))


def _anthropic(usage: Object) -> Usage:
    read, written = (int(usage.get(f"cache_{kind}_input_tokens") or 0) for kind in ("read", "creation"))
    for_an_hour = int((usage.get("cache_creation") or {}).get("ephemeral_1h_input_tokens") or 0)
    return Usage(int(usage["input_tokens"]) + read + written, int(usage["output_tokens"]), read, written, for_an_hour)


def _billed(usage: Object) -> float | None:
    """OpenRouter's charge. With the user's own key, the model's host bills its part apart."""
    if not isinstance(cost := usage.get("cost"), int | float | Decimal):
        return None
    apart = (usage.get("cost_details") or {}).get("upstream_inference_cost") if usage.get("is_byok") else 0
    return total if 0 <= (total := float(cost) + float(apart or 0)) < math.inf else None
