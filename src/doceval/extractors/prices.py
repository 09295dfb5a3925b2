"""What a call cost. An unknown price stays unknown."""

from urllib.parse import urlsplit

from doceval.core.units import ModelConfig
from doceval.extractors.protocols import Usage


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
