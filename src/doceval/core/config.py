"""How to call one model."""

from typing import Any, Literal

from msgspec import Struct


class Prices(Struct, forbid_unknown_fields=True):
    """US dollars per million tokens."""

    input: float
    output: float
    cached_input: float | None = None
    cache_write: float | None = None


class ModelConfig(Struct, kw_only=True):
    """How to call one model."""

    adapter: str = ""
    model: str = ""
    name: str = ""
    timeout_s: float = 180
    concurrency: int | None = None
    command: list[str] = []
    cwd: str | None = None
    base_url: str = ""
    service: str | None = None
    api_key_env: str | None = None
    temperature: float | None = None
    max_tokens: int | None = None
    top_p: float | None = None
    seed: int | None = None
    reasoning_effort: str | None = None
    service_tier: str | None = None
    structured_output: bool = False
    logprobs: bool = False
    document: Literal["file", "images", "text"] = "file"
    system: str | None = None
    extra_headers: dict[str, str] = {}
    extra_body: dict[str, Any] = {}
    prices: Prices | None = None
    # The keys whose values are our defaults, not the user's choice.
    defaulted: list[str] = []
