"""Tell a model on the user's own machines from a vendor's behind a proxy, which has the same kind of address."""

import ipaddress
import re
from functools import lru_cache
from typing import Any
from urllib.parse import urlsplit

# Ollama's and LM Studio's.
_PORTS = (11434, 1234)
_PRIVATE_NAME = re.compile(r"[^.]+|.*\.(?:localhost|local|internal|lan)")
# A file of weights, or Ollama's name:tag.
_WEIGHTS = re.compile(r".*\.gguf|[./~].*|[^:]+:(?:latest|(?:.*-)?(?:e|\d+x)?[\d.]+[bm](?:-.*)?|q\d.*)", re.IGNORECASE)
# As vLLM serves a model from Hugging Face: Qwen/Qwen3-8B.
_OPEN_MODEL = re.compile(r"[\w.-]+/.*\d[BM]\b.*")


def names_weights(model: str) -> bool:
    return bool(_WEIGHTS.fullmatch(model)) and not _is_hosted(model)


def is_local(base_url: str, model: str, body: Any = None) -> bool:
    """The address must be private, and the port, the model's name or the response must be a local server's."""
    if not _is_private(base_url) or _is_hosted(model):
        return False
    # Left by llama.cpp, vLLM and Ollama.
    is_marked = isinstance(body, dict) and (
        "timings" in body or "prompt_logprobs" in body or body.get("system_fingerprint") == "fp_ollama"
    )
    return is_marked or urlsplit(base_url).port in _PORTS or names_weights(model) or bool(_OPEN_MODEL.fullmatch(model))


def _is_hosted(model: str) -> bool:
    """Ollama passes these on to its paid service."""
    return model.endswith((":cloud", "-cloud"))


@lru_cache(maxsize=64)
def _is_private(base_url: str) -> bool:
    host = urlsplit(base_url).hostname or ""
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return bool(_PRIVATE_NAME.fullmatch(host))
