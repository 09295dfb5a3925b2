"""Read a service's error: whether to wait, try again, give up the document or give up the run."""

import email.utils
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from doceval.extractors.base import RunStopped
from doceval.extractors.services import Service


def _any(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_SPENT = _any("billing_not_active", "billing_error", "credit balance is too low", "API usage limits", "arrearage")
_PASSING_QUOTA = _any("allocated quota", "aliyun", "alibabacloud", "per minute")
_BAD_KEY = _any("API_KEY_INVALID", "(?:pass a valid|incorrect|invalid) API key", "API key (?:not valid|expired)")
_UNKNOWN_MODEL = _any(
    "model_not_found", "invalid_model", "(?:unknown|invalid) model", "not a valid model",
    r"model\b[^.]{0,80}(?:not exist|not found)",
)  # fmt: skip
_FILTERED = _any("content_filter", "data_inspection_failed")
_OVERLOADED = _any("overload", "busy", "high demand", "slow down", "loading", "capacity", "unavailable")
_STATUS_OF_TYPE = {
    "authentication_error": 401,
    "invalid_api_key": 401,
    "invalid_request_error": 400,
    "rate_limit_error": 429,
    "not_found_error": 404,
    "overloaded_error": 529,
}


@dataclass
class Fault(Exception):
    """A call that got no reply."""

    message: str
    is_retryable: bool = True
    status: int = 0
    wait: float | None = None
    # The service is limiting us, or is overloaded, and that will pass.
    is_busy: bool = False
    is_filtered: bool = False
    stop: RunStopped | None = None
    # The whole error, which may name a parameter outside its message.
    words: str = ""


def read_fault(http_status: int, headers: Mapping[str, str], error: Any, service: Service) -> Fault:
    details = error if isinstance(error, dict) else {"message": error}
    status = http_status
    if status < 300:
        kinds = [str(details.get(key)) for key in ("code", "type")]
        stated = [int(kind) if kind.isdecimal() and len(kind) == 3 else _STATUS_OF_TYPE.get(kind) for kind in kinds]
        status = next(filter(None, stated), 500)
    words = str(details)[:8192]
    wait = _asked_wait(headers, words)
    is_retryable = {"true": True, "false": False}.get(
        headers.get("x-should-retry", ""),
        (status in (408, 409, 429) or status >= 500) and "request too large" not in words.lower(),
    )
    is_overloaded = status == 529 or (status == 503 and bool(wait or _OVERLOADED.search(words)))
    heading = f"HTTP {http_status}" if http_status >= 300 else f"error inside HTTP {http_status}"
    return Fault(
        f"{heading}: {details.get('message') or details}",
        is_retryable,
        status,
        wait,
        is_busy=is_retryable and (status == 429 or is_overloaded),
        is_filtered=status == 400 and bool(_FILTERED.search(words)),
        stop=_stop(status, words, service),
        words=words,
    )


def _stop(status: int, words: str, service: Service) -> RunStopped | None:
    is_out_of_quota = "insufficient_quota" in words and not (service.quota_passes or _PASSING_QUOTA.search(words))
    if status == 402 or is_out_of_quota or _SPENT.search(words):
        return RunStopped("the quota or credit is spent")
    if status == 401 or (status == 403 and not re.search("moderation|flagged", words)) or _BAD_KEY.search(words):
        return RunStopped("the service refused the key")
    if status == 404 or (status in (400, 422) and _UNKNOWN_MODEL.search(words)):
        return RunStopped("the service doesn't know this model or address")
    return None


def _asked_wait(headers: Mapping[str, str], words: str) -> float | None:
    for name, seconds in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", headers.get(name, "")):
            return float(headers[name]) * seconds
    if delay := re.search(r"retryDelay\W+(\d+(?:\.\d+)?)s", words):
        return float(delay[1])
    date = email.utils.parsedate_tz(headers.get("retry-after", ""))
    return max(email.utils.mktime_tz(date) - time.time(), 0) if date else None
