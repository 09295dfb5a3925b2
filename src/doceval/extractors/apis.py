"""Call a model over HTTP, many calls at a time, with retries."""

import asyncio
import contextlib
import json
import os
import time
from collections.abc import Coroutine, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Any
from urllib.parse import parse_qsl, urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp

from doceval.core.config import ModelConfig
from doceval.core.errors import MAX_RECORD_CHARS, describe
from doceval.core.jsontext import scrub
from doceval.core.units import (
    ANSWERED,
    CONTENT_ERROR,
    CONTENT_FAULT,
    NETWORK_ERROR,
    NETWORK_FAULT,
    REFUSAL,
    TRUNCATED,
    Answer,
    Object,
    Task,
)
from doceval.extractors.attachments import attachments, refusal
from doceval.extractors.base import Deliver, RunStopped, backoff
from doceval.extractors.faults import Fault, read_fault
from doceval.extractors.prices import charge, charge_unknown, has_price
from doceval.extractors.protocols import PROTOCOLS
from doceval.extractors.requests import Requests
from doceval.extractors.secrets import SECRET_NAME, Redactor, is_credential
from doceval.extractors.services import service_signed
from doceval.extractors.throttle import Throttle
from doceval.extractors.unread import unread
from doceval.outputs.logprobs import token_spans

DEFAULT_CONCURRENCY = 16
_LONGEST_WAIT = 120
_CONNECT_SECONDS = 30
_MOST_FREE_RETRIES = 8
_MOST_BYTES_IN_FLIGHT = 200 << 20
_GATEWAY_TIMEOUTS = (504, 524)


class ApiExtractor:
    def __init__(self, config: ModelConfig, retries: int, schema: Object | None, notes: list[str]) -> None:
        self._config, self._retries = config, retries
        self._protocol = PROTOCOLS[config.adapter]
        self._requests = Requests(config, schema, notes)
        self._url = self._protocol.url(config.base_url)
        key = os.environ.get(config.api_key_env or "", "").strip()
        headers = (
            {"Content-Type": "application/json"}
            | self._protocol.headers(key, self._requests.service)
            | config.extra_headers
        )
        self._headers = {name.lower(): value for name, value in headers.items()}
        keys = {
            name: value.split()[-1] for name, value in headers.items() if SECRET_NAME.search(name) and value.strip()
        }
        url = urlsplit(self._url)
        keys |= {name: value for name, value in parse_qsl(url.query) if SECRET_NAME.search(name)}
        self._redactor = Redactor(
            [key, url.password or "", *(keys[name] for name in keys if is_credential(name))], [*keys.values()]
        )
        # Looked up once; aiohttp would ask the environment, in a thread, for every call.
        is_direct = url.hostname in ("localhost", "127.0.0.1", "::1") or proxy_bypass(url.netloc)
        self._proxy = None if is_direct else getproxies().get(url.scheme)
        self.has_price = has_price(config)
        self._stop: RunStopped | None = None

    def run(self, tasks: Iterator[Task], deliver: Deliver) -> None:
        _run_to_end(self._run(tasks, deliver))
        if self._stop:
            raise self._stop

    async def _run(self, tasks: Iterator[Task], deliver: Deliver) -> None:
        width = self._config.concurrency or DEFAULT_CONCURRENCY
        throttle = Throttle(width)
        held, released = 0, asyncio.Event()
        taken: list[Task] = []

        def take() -> Task | None:
            return None if self._stop else taken.pop(0) if taken else next(tasks, None)

        async def answer_next() -> bool:
            nonlocal held
            while held >= _MOST_BYTES_IN_FLIGHT:
                released.clear()
                await released.wait()
            if not (task := take()):
                return False
            held += (size := task.file_bytes + len(task.prompt))
            if answer := await self._answer(session, throttle, task):
                deliver([answer])
            held -= size
            released.set()
            return True

        async def work() -> None:
            while await answer_next():
                pass

        timeout = aiohttp.ClientTimeout(total=self._config.timeout_s, sock_connect=_CONNECT_SECONDS)
        async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=width), timeout=timeout) as session:
            taken += filter(None, [take()])
            if taken and self._requests.could_cache(taken[0]):
                taken += islice(tasks, 1)
                # One call writes the cache, or each of those in flight would pay to.
                if len(taken) == 2 and self._requests.cache_if_shared(*taken):
                    await answer_next()
            workers = [asyncio.ensure_future(work()) for _ in range(width)]
            try:
                await asyncio.gather(*workers)
            finally:
                for worker in workers:
                    worker.cancel()
                await asyncio.wait(workers)

    async def _answer(self, session: aiohttp.ClientSession, throttle: Throttle, task: Task) -> Answer | None:
        """None if the run stopped before this task was tried."""
        answer = task.answer(attempts=0)
        retries = passed_over = 0
        successes = throttle.successes
        while True:
            async with throttle.slot():
                if self._stop:
                    return answer if answer.attempts else None
                sent_at, was_crowded, revision = time.monotonic(), throttle.in_flight > 1, self._requests.revision
                answer.attempts += 1
                fault = await self._attempt(session, task, answer)
                if fault is None:
                    throttle.speed_up()
                    return answer
                if fault.status in (400, 422) and not fault.stop:
                    if revision == self._requests.revision:
                        self._requests.adapt(fault.words)
                    if revision != self._requests.revision:
                        continue
                wait = backoff(throttle.pauses if fault.is_busy else retries) if fault.wait is None else fault.wait
                if stop := _reason_to_stop(fault, wait, throttle):
                    self._stop = self._stop or type(stop)(f"{stop} ({answer.error})")
                    throttle.stop()
                    return answer
                if fault.is_busy:
                    throttle.pause(wait, sent_at, slow_down=fault.status == 429)
                # A busy service is no failure of this call, unless it keeps serving the others and not this one.
                passed_over += throttle.successes > successes
                successes = throttle.successes
                is_free = (
                    fault.is_busy
                    and (wait > 0 or was_crowded or throttle.in_flight > 1)
                    and (passed_over if wait else answer.attempts) <= _MOST_FREE_RETRIES
                )
            retries += not is_free
            if not fault.is_retryable or not self._retries or retries > self._retries:
                return answer
            await throttle.sleep(wait)

    async def _attempt(self, session: aiohttp.ClientSession, task: Task, answer: Answer) -> Fault | None:
        """Puts the outcome into the answer, and returns the fault if another attempt might do better."""
        sent_at, tokens_before = time.monotonic(), answer.input_units or 0
        try:
            self._check_attachment(task)
            reply = await self._post(session, task, answer)
            # The response may have shown which service this is.
            self._check_attachment(task)
            self._check_tokens(task, (answer.input_units or 0) - tokens_before)
            self._read(task, answer, reply)
            return None
        except Fault as fault:
            answer.error = self._redactor.error(fault.message)
            if fault.is_filtered:
                answer.status, answer.error_type = CONTENT_ERROR, REFUSAL
                return None
            answer.status, answer.error_type = NETWORK_ERROR, NETWORK_FAULT
            # Its traceback would keep the document in memory.
            fault.__context__ = None
            return fault.with_traceback(None)
        finally:
            answer.latency_s = time.monotonic() - sent_at

    def _check_attachment(self, task: Task) -> None:
        for kind, data in attachments(task):
            if cause := refusal(self._requests.service, kind, len(data)):
                raise Fault(cause, is_retryable=False)

    def _check_tokens(self, task: Task, tokens: int) -> None:
        error, note = unread(task, tokens, self._requests.service)
        if error:
            raise Fault(error, is_retryable=False)
        if note:
            self._requests.note(note)

    async def _post(self, session: aiohttp.ClientSession, task: Task, answer: Answer) -> Any:
        body, size = self._requests.body(task)
        headers = self._headers | {"content-length": str(size)}
        try:
            # A redirect could carry the key and the document elsewhere.
            async with session.post(
                self._url, data=body, headers=headers, proxy=self._proxy, allow_redirects=False
            ) as response:
                data = bytearray()
                while len(data) <= MAX_RECORD_CHARS and (chunk := await response.content.readany()):
                    data += chunk
        except (
            aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError, aiohttp.ClientHttpProxyError, ValueError
        ) as error:  # fmt: skip
            raise Fault(describe(error)) from None
        except TimeoutError:
            # The model may still be writing, at our cost, and would take as long again.
            charge_unknown(answer)
            raise Fault(f"timed out after {self._config.timeout_s:g} s", is_retryable=False) from None
        except (aiohttp.ClientError, OSError) as error:
            charge_unknown(answer)
            raise Fault(describe(error)) from None
        reply = error_inside = None
        with contextlib.suppress(ValueError, RecursionError, LookupError, TypeError, AttributeError):
            reply = json.loads(data)
            # Gemini puts an error into a list.
            error_inside = self._protocol.error_in(reply[0] if isinstance(reply, list) else reply)
            self._requests.recognise(service_signed(response.headers.get("server"), reply.get("system_fingerprint")))
        if response.status in _GATEWAY_TIMEOUTS:
            charge_unknown(answer)
        elif response.status < 300 or (isinstance(reply, dict) and reply.get("usage")):
            charge(self._config, answer, reply)
        start = data[:4096].decode(errors="replace")
        if response.status >= 300 or error_inside:
            raise read_fault(response.status, response.headers, error_inside or start, self._requests.service)
        return start if reply is None else reply

    def _read(self, task: Task, answer: Answer, reply: Any) -> None:
        try:
            text, ending, detail = self._protocol.read(reply)
        except (LookupError, TypeError, AttributeError):
            answer.status, answer.error_type = CONTENT_ERROR, CONTENT_FAULT
            answer.error = self._redactor.error(f"the service's response is unreadable: {str(reply)[:4096]}")
            return
        answer.response = scrub(self._redactor.answer(text, task))
        if self._config.logprobs and text:
            answer.logprobs = token_spans((reply["choices"][0].get("logprobs") or {}).get("content"), answer.response)
            if not answer.logprobs:
                self._requests.note("some replies came without log-probabilities, so their values have no confidence.")
        answer.status = ANSWERED if text and ending != REFUSAL else CONTENT_ERROR
        answer.error_type = ending or ("" if text else CONTENT_FAULT)
        answer.error = self._redactor.error(f"{ending}: {detail}") if ending else "" if text else "the answer is empty"
        if ending == TRUNCATED and "max_tokens" in self._config.defaulted:
            self._requests.note("replies were cut off. Thinking counts towards 'max_tokens', so set a higher one.")


def _reason_to_stop(fault: Fault, wait: float, throttle: Throttle) -> RunStopped | None:
    if fault.stop or not fault.is_retryable:
        return fault.stop
    if wait > _LONGEST_WAIT:
        return RunStopped(f"the service asks for a wait of {wait:,.0f} s")
    if fault.is_busy and throttle.busy_seconds > _LONGEST_WAIT:
        return RunStopped(f"the service has been busy for over {_LONGEST_WAIT} s")
    return None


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
