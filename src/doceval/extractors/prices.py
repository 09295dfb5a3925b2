"""What a call cost. An unknown price stays unknown."""

from typing import Any
from urllib.parse import urlsplit

from doceval.core.config import ModelConfig, Prices
from doceval.core.units import Answer, Object
from doceval.extractors.local import is_local, names_weights
from doceval.extractors.usage import Usage, read_usage

BATCH = "batch"
# As OpenAI and Anthropic bill them, in multiples of the input's price.
_CACHE_WRITE, _CACHE_WRITE_1H = 1.25, 2
_HALF_PRICE_TIERS = (BATCH, "flex")
_TOKEN_KEYS = (
    ("input_tokens", "output_tokens"),
    ("prompt_tokens", "completion_tokens"),
    ("input_units", "output_units"),
)


def has_price(config: ModelConfig) -> bool:
    states_its_cost = urlsplit(config.base_url).hostname == "openrouter.ai"
    return states_its_cost or _cost(config, Usage(1, 1)) is not None


def charge(config: ModelConfig, answer: Answer, body: Any) -> None:
    """Add one attempt to an answer. Every attempt that reports tokens is paid for, a failed one too."""
    if usage := read_usage(body):
        answer.input_units = (answer.input_units or 0) + usage.input
        answer.output_units = (answer.output_units or 0) + usage.output
    if (cost := _cost(config, usage, body)) is not None:
        answer.cost_usd = (answer.cost_usd or 0) + cost


def charge_unknown(answer: Answer) -> None:
    """For an attempt that the service may have billed, but whose reply never came."""
    answer.unpriced_attempts += 1


def price_saved(facts: Object) -> Object:
    """The tokens and cost of an answer that was got elsewhere, from its `model` and its token counts or `usage`."""
    counts = [(facts[sent], facts[got]) for sent, got in _TOKEN_KEYS if sent in facts and got in facts]
    flat = {"usage": facts | {"prompt_tokens": counts[0][0], "completion_tokens": counts[0][1]}} if counts else {}
    if not (usage := read_usage(facts) or read_usage(flat)):
        return {}
    cost, model = usage.billed, str(facts.get("model") or "")
    if cost is None and model:
        cost = 0.0 if names_weights(model) else _list_price(model, usage)
    return {"input_units": usage.input, "output_units": usage.output, "cost_usd": cost}


def _cost(config: ModelConfig, usage: Usage | None, body: Any = None) -> float | None:
    if usage and usage.billed is not None:
        return usage.billed
    if config.prices:
        return _own_price(config.prices, usage) if usage else None
    if is_local(config.base_url, config.model, body):
        return 0.0
    if not usage:
        return None
    asked = config.extra_body.get("service_tier") or config.service_tier
    usage = usage._replace(tier=usage.tier or str(asked or ""))
    # An Azure deployment or a proxy's alias has any name, but the response names the model behind it.
    served = body.get("model") if isinstance(body, dict) else None
    cost = _list_price(config.model, usage, config.base_url)
    return _list_price(served, usage, config.base_url) if cost is None and type(served) is str else cost


def _own_price(prices: Prices, usage: Usage) -> float:
    read = prices.input if prices.cached_input is None else prices.cached_input
    written = prices.input * _CACHE_WRITE if prices.cache_write is None else prices.cache_write
    return (
        max(usage.input - usage.cache_read - usage.cache_write, 0) * prices.input
        + usage.cache_read * read
        + (usage.cache_write + usage.cache_write_1h * (_CACHE_WRITE_1H / _CACHE_WRITE - 1)) * written
        + usage.output * prices.output
    ) / 1e6


def _list_price(model: str, usage: Usage, base_url: str = "") -> float | None:
    import genai_prices

    tokens = genai_prices.Usage(
        input_tokens=usage.input, output_tokens=usage.output, cache_read_tokens=usage.cache_read,
        cache_write_tokens=usage.cache_write, cache_write_1h_tokens=usage.cache_write_1h or None,
    )  # fmt: skip
    context = {"processing": BATCH} if usage.tier == BATCH else {"service_tier": usage.tier} if usage.tier else None
    # A host's own price for the model comes before that of the model's maker.
    for url in dict.fromkeys((base_url if base_url.startswith("https:") else None, None)):
        try:
            found = genai_prices.calc_price(tokens, model, provider_api_url=url, price_context=context)
        except (LookupError, ValueError):
            continue
        # The list lacks the half-price tiers of some models.
        is_listed = any(variant.when == context for variant in found.model.price_variants or ())
        return float(found.total_price) / (2 if usage.tier in _HALF_PRICE_TIERS and not is_listed else 1)
    return None
