"""What a call cost. An unknown price stays unknown."""

from typing import Any
from urllib.parse import urlsplit

from doceval.core.config import ModelConfig
from doceval.core.units import Answer
from doceval.extractors.usage import Usage, read_usage


def cost_of(config: ModelConfig, usage: Usage) -> float | None:
    if prices := config.prices:
        read, written = (prices.input if rate is None else rate for rate in (prices.cached_input, prices.cache_write))
        fresh = usage.input - usage.cache_read - usage.cache_write
        return (
            fresh * prices.input + usage.cache_read * read + usage.cache_write * written + usage.output * prices.output
        ) / 1e6
    import genai_prices

    tokens = genai_prices.Usage(
        input_tokens=usage.input, output_tokens=usage.output,
        cache_read_tokens=usage.cache_read, cache_write_tokens=usage.cache_write,
    )  # fmt: skip
    # A host's own price for the model comes before that of the model's maker.
    address = config.base_url if urlsplit(config.base_url).scheme == "https" else None
    for url in dict.fromkeys((address, None)):
        try:
            return float(genai_prices.calc_price(tokens, config.model, provider_api_url=url).total_price)
        except (LookupError, ValueError):
            continue
    return None


def has_price(config: ModelConfig) -> bool:
    return cost_of(config, Usage(1, 1)) is not None


def charge(config: ModelConfig, answer: Answer, body: Any) -> None:
    """Add one attempt to an answer. Every attempt that reports tokens is paid for, a failed one too."""
    try:
        usage = read_usage(body)
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError):
        return
    answer.input_units = (answer.input_units or 0) + usage.input
    answer.output_units = (answer.output_units or 0) + usage.output
    if (cost := cost_of(config, usage)) is not None:
        answer.cost_usd = (answer.cost_usd or 0) + cost


def charge_unknown(answer: Answer) -> None:
    """For an attempt that the service may have billed, but whose reply never came."""
    answer.unpriced_attempts += 1
