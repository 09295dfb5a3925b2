"""What differs between services that speak the same protocol."""

import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from doceval.core.config import ModelConfig


@dataclass(frozen=True)
class Service:
    """The defaults are for a service that we can't recognise."""

    name: str = ""
    # Patterns for the whole of its address, and for what its responses call it.
    address: str = ""
    signature: str = ""
    key_header: str = ""
    # Its names for the config's keys, where they differ.
    names: dict[str, str] = field(default_factory=dict)
    # The type of the part that carries a PDF, if it takes one.
    pdf_part: str | None = "file"
    most_image_bytes: int | None = None
    # The protocols in which it enforces a schema.
    enforces: tuple[str, ...] = ("openai", "anthropic")
    takes_cache_marks: bool = False
    # Whether `insufficient_quota` means a limit for the minute, not a spent account.
    quota_passes: bool = False
    cuts_prompts: bool = False


def _at(hosts: str) -> str:
    return rf"([^/]+\.)?({hosts})(:\d+)?/.*"


_NEW_LIMIT = {"max_tokens": "max_completion_tokens"}
UNKNOWN = Service(takes_cache_marks=True)
SERVICES = {
    service.name: service
    for service in (
        Service("openai", _at(r"api\.openai\.com"), names=_NEW_LIMIT, takes_cache_marks=True),
        Service(
            "azure",
            _at(r"(openai|cognitiveservices|services\.ai)\.azure\.(com|us|cn)") + "|.*/openai/deployments/.*",
            key_header="api-key",
            names=_NEW_LIMIT,
            takes_cache_marks=True,
        ),
        Service("anthropic", _at(r"api\.anthropic\.com"), most_image_bytes=5 << 20, takes_cache_marks=True),
        Service("gemini", _at(r"generativelanguage\.googleapis\.com") + "|.*/v1beta/openai/", pdf_part="image_url"),
        Service("mistral", _at(r"mistral\.ai"), names={"seed": "random_seed"}, pdf_part="document_url"),
        Service("deepseek", _at(r"api\.deepseek\.com"), pdf_part=None, enforces=()),
        Service(
            "dashscope", _at(r"dashscope[\w-]*\.aliyuncs\.com") + "|.*/compatible-mode/v1/",
            pdf_part=None, quota_passes=True,
        ),
        Service("openrouter", _at(r"openrouter\.ai")),
        Service("ollama", r"[^/]+:11434/.*", "fp_ollama", pdf_part=None, cuts_prompts=True),
        Service("vllm", pdf_part=None),
        Service("llama.cpp", signature="llama.cpp", pdf_part=None, enforces=("openai",)),
    )
}  # fmt: skip


def service_of(config: ModelConfig) -> Service:
    if config.service:
        return SERVICES[config.service]
    url = urlsplit(config.base_url)
    address = f"{url.netloc.rpartition('@')[2]}{url.path.rstrip('/')}/".lower()
    return next((one for one in SERVICES.values() if re.fullmatch(one.address, address)), UNKNOWN)


def service_signed(*signatures: object) -> Service:
    """A local server can have any address, but its responses give it away."""
    return next((one for one in SERVICES.values() if one.signature and one.signature in signatures), UNKNOWN)
