"""Call a model over HTTP, many calls at a time, with retries."""

import asyncio
import contextlib
import email.utils
import json
import os
import re
import time
from collections.abc import Coroutine, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp

from doceval.core.config import ModelConfig
from doceval.core.errors import MAX_RECORD_CHARS, describe
from doceval.core.jsontext import encode, scrub
from doceval.core.units import (
    ANSWERED,
    CONTENT_ERROR,
    CONTENT_FAULT,
    NETWORK_ERROR,
    NETWORK_FAULT,
    REFUSAL,
    Answer,
    Object,
    Task,
)
from doceval.extractors.base import Deliver, RunStopped, backoff
from doceval.extractors.prices import charge, charge_unknown, has_price
from doceval.extractors.protocols import PROTOCOLS, request_settings
from doceval.extractors.secrets import SECRET_NAME, Redactor, is_credential
from doceval.extractors.throttle import Throttle

DEFAULT_CONCURRENCY = 16
_LONGEST_WAIT = 120
_MOST_FREE_RETRIES = 8
_SPENT = re.compile(r"insufficient_quota|billing_not_active|billing_error|credit balance is too low")
_UNKNOWN_MODEL = re.compile(
    r"model_not_found|invalid_model|(?:unknown|invalid) model|not a valid model"
    r"|model\b[^.]{0,80}(?:not exist|not found)",
    re.I,
)
_STATUS_OF_TYPE = {
    "authentication_error": 401,
    "invalid_api_key": 401,
    "invalid_request_error": 400,
    "rate_limit_error": 429,
    "not_found_error": 404,
}


@dataclass
class _Fault(Exception):
    """A call that got no reply."""

    message: str
    status: int = 0
    is_retryable: bool = True
    wait: float | None = None
    stop_reason: str = ""


class ApiExtractor:
    def __init__(self, config: ModelConfig, retries: int, schema: Object | None) -> None:
        self._config, self._retries = config, retries
        self._protocol = PROTOCOLS[config.adapter]
        self._settings = request_settings(config, schema)
        self._url = self._protocol.url(config.base_url)
        key = os.environ.get(config.api_key_env or "", "").strip()
        headers = {"Content-Type": "application/json"} | self._protocol.headers(key) | config.extra_headers
        self._headers = {name.lower(): value for name, value in headers.items()}
        keys = {
            name: value.split()[-1] for name, value in headers.items() if SECRET_NAME.search(name) and value.strip()
        }
        url = urlsplit(self._url)
        self._redactor = Redactor(
            [key, url.password or "", *(keys[name] for name in keys if is_credential(name))], [*keys.values()]
        )
        # Looked up once; aiohttp would ask the environment, in a thread, for every call.
        is_direct = url.hostname in ("localhost", "127.0.0.1", "::1") or proxy_bypass(url.netloc)
        self._proxy = None if is_direct else getproxies().get(url.scheme)
        self.has_price = has_price(config)
        self._stop_reason = ""

    def run(self, tasks: Iterator[Task], deliver: Deliver) -> None:
        _run_to_end(self._run(tasks, deliver))
        if self._stop_reason:
            raise RunStopped(self._stop_reason)

    async def _run(self, tasks: Iterator[Task], deliver: Deliver) -> None:
        width = self._config.concurrency or DEFAULT_CONCURRENCY
        throttle = Throttle(width)

        async def work() -> None:
            while not self._stop_reason and (task := next(tasks, None)):
                if answer := await self._answer(session, throttle, task):
                    deliver([answer])

        timeout = aiohttp.ClientTimeout(total=self._config.timeout_s)
        async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=width), timeout=timeout) as session:
            workers = [asyncio.ensure_future(work()) for _ in range(width)]
            try:
                await asyncio.gather(*workers)
            finally:
                for worker in workers:
                    worker.cancel()
                await asyncio.wait(workers)

    async def _answer(self, session: aiohttp.ClientSession, throttle: Throttle, task: Task) -> Answer | None:
        """None if the run stopped before this task was tried."""
        content = (
            task.prompt if task.data is None else [self._protocol.attach(task), {"type": "text", "text": task.prompt}]
        )
        body = encode({"messages": [{"role": "user", "content": content}]} | self._settings)
        answer = task.answer(attempts=0)
        retries = 0
        while True:
            async with throttle.slot():
                if self._stop_reason:
                    return answer if answer.attempts else None
                sent_at, was_crowded = time.monotonic(), throttle.in_flight > 1
                answer.attempts += 1
                try:
                    self._read(task, answer, await self._post(session, body, answer))
                    throttle.speed_up()
                    return answer
                except _Fault as error:
                    fault = error
                finally:
                    answer.latency_s = time.monotonic() - sent_at
                answer.status, answer.error_type, answer.error = (
                    NETWORK_ERROR,
                    NETWORK_FAULT,
                    self._redactor.error(fault.message),
                )
                wait = backoff(retries) if fault.wait is None else fault.wait
                if fault.stop_reason or wait > _LONGEST_WAIT:
                    reason = fault.stop_reason or f"the service asks for a wait of {wait:,.0f} s"
                    self._stop_reason = self._stop_reason or f"{reason} ({answer.error})"
                    throttle.stop()
                    return answer
                if fault.status == 429:
                    throttle.slow_down(wait, sent_at)
                # Being refused for our own haste is no failure of this call, so it keeps its retries.
                is_free = (
                    fault.status == 429
                    and (was_crowded or throttle.in_flight > 1)
                    and answer.attempts <= _MOST_FREE_RETRIES
                )
            retries += not is_free
            if not fault.is_retryable or not self._retries or retries > self._retries:
                return answer
            await throttle.sleep(wait)

    async def _post(self, session: aiohttp.ClientSession, body: bytes, answer: Answer) -> Any:
        try:
            # A redirect could carry the key and the document elsewhere.
            async with session.post(
                self._url, data=body, headers=self._headers, proxy=self._proxy, allow_redirects=False
            ) as response:
                data = bytearray()
                while len(data) <= MAX_RECORD_CHARS and (chunk := await response.content.readany()):
                    data += chunk
        except TimeoutError:
            charge_unknown(answer)
            raise _Fault(f"timed out after {self._config.timeout_s:g} s") from None
        except (aiohttp.ClientError, OSError, ValueError) as error:
            raise _Fault(describe(error)) from None
        reply = error_inside = None
        with contextlib.suppress(ValueError, RecursionError, LookupError, TypeError, AttributeError):
            reply = json.loads(data)
            error_inside = self._protocol.error_in(reply)
        charge(self._config, answer, reply)
        if response.status >= 300 or error_inside:
            raise _fault(response.status, response.headers, error_inside or data[:4096].decode(errors="replace"))
        return reply

    def _read(self, task: Task, answer: Answer, reply: Any) -> None:
        try:
            text, ending, detail = self._protocol.read(reply)
        except (LookupError, TypeError, AttributeError):
            answer.status, answer.error_type = CONTENT_ERROR, CONTENT_FAULT
            answer.error = "the service's response is unreadable or too long"
            return
        answer.response = scrub(self._redactor.answer(text, task))
        answer.status = ANSWERED if text and ending != REFUSAL else CONTENT_ERROR
        answer.error_type = ending or ("" if text else CONTENT_FAULT)
        answer.error = self._redactor.error(f"{ending}: {detail}") if ending else "" if text else "the answer is empty"


def _run_to_end(work: Coroutine[Any, Any, None]) -> None:
    """A notebook has a loop running in this thread already, so there the calls get a thread of their own."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return asyncio.run(work)
    loop = asyncio.new_event_loop()
    task = loop.create_task(work)
    with contextlib.closing(loop), ThreadPoolExecutor(1) as thread:
        try:
            thread.submit(loop.run_until_complete, task).result()
        finally:
            loop.call_soon_threadsafe(task.cancel)


def _fault(http_status: int, headers: Mapping[str, str], error: Any) -> _Fault:
    details = error if isinstance(error, dict) else {"message": error}
    kinds = [str(details.get(key)) for key in ("code", "type")]
    status = http_status
    if status < 300:
        stated = [int(kind) if kind.isdecimal() and len(kind) == 3 else _STATUS_OF_TYPE.get(kind) for kind in kinds]
        status = next(filter(None, stated), 500)
    message = str(details.get("message") or details)
    words = " ".join([*kinds, message[:1000]])
    stop_reason = ""
    if status == 402 or _SPENT.search(words):
        stop_reason = "the quota or credit is spent"
    elif status == 401 or (status == 403 and not re.search("moderation|flagged", words)):
        stop_reason = "the service refused the key"
    elif status == 404 or (status in (400, 422) and _UNKNOWN_MODEL.search(words)):
        stop_reason = "the service doesn't know this model or address"
    is_retryable = {"true": True, "false": False}.get(
        headers.get("x-should-retry", ""), status in (408, 409, 429) or status >= 500
    )
    heading = f"HTTP {http_status}" if http_status >= 300 else f"error inside HTTP {http_status}"
    return _Fault(f"{heading}: {message}", status, is_retryable, _asked_wait(headers), stop_reason)


def _asked_wait(headers: Mapping[str, str]) -> float | None:
    for name, seconds in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", headers.get(name, "")):
            return float(headers[name]) * seconds
    date = email.utils.parsedate_tz(headers.get("retry-after", ""))
    return max(email.utils.mktime_tz(date) - time.time(), 0) if date else None
