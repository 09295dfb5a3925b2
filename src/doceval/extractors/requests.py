"""Write each request, and change those of our own choices that the service refuses."""

import os
import re
from typing import Any

from doceval.core.config import ModelConfig
from doceval.core.jsontext import encode
from doceval.core.units import Object, Task, Turn
from doceval.extractors.attachments import attachments, base64_size, stream
from doceval.extractors.protocols import PROTOCOLS, request_settings
from doceval.extractors.services import UNKNOWN, Service, service_of

# Stands for the attachment while the rest is encoded.
_ATTACHMENT = os.urandom(16).hex()
_LIMITS = ("max_tokens", "max_completion_tokens")
_UNSUPPORTED = re.compile(
    r"unsupported|(?:not|n't) (?:\w+ )?(?:support|permit|allow)|unavailable|unknown|unrecognized|extra_forbidden", re.I
)
_SMALLEST_OUTPUT_LIMIT = 4096


class Requests:
    def __init__(self, config: ModelConfig, schema: Object | None, notes: list[str]) -> None:
        self._config, self._notes = config, notes
        self._protocol, self.service = PROTOCOLS[config.adapter], service_of(config)
        self._settings = request_settings(config, schema)
        self._has_schema, self._pdf_part = schema is not None, self.service.pdf_part
        self._cache_options = self._protocol.cache_options(config.model) if self.service.takes_cache_marks else None
        self._cached: tuple[tuple[Turn, ...], str] | None = None
        self._is_limit_renamed = False
        # Counts the changes, so that a call can tell that it was refused for something since mended.
        self.revision = 0
        self._note_unenforced()

    def note(self, text: str) -> None:
        if (note := f"{self._config.name}: {text}") not in self._notes:
            self._notes.append(note)

    def recognise(self, service: Service) -> None:
        if self.service is UNKNOWN and service is not UNKNOWN:
            self.service = service
            self._note_unenforced()

    def _note_unenforced(self) -> None:
        if self._has_schema and self._config.adapter not in self.service.enforces:
            self.note(f"{self.service.name} enforces no schema on this API, so 'structured_output' can't be kept.")

    def could_cache(self, task: Task) -> bool:
        """Whether the task starts with enough to cache, and that is not cached yet."""
        turns, shared = start = _start(task)
        tokens = len("".join([*(text for _, text in turns), shared]).encode(errors="replace")) / 4
        is_long = tokens >= self._protocol.least_cached_tokens
        return self._cache_options is not None and is_long and start != self._cached

    def cache_if_shared(self, first: Task, second: Task) -> bool:
        """Writing costs a quarter more, which a single read earns back."""
        self._cached = _start(first) if _start(first) == _start(second) else None
        return self._cached is not None

    def body(self, task: Task) -> tuple[Any, int]:
        """The bytes, or a stream of them, and their number."""
        conversation = self._protocol.conversation(self._messages(task))
        body = (self._cache_options or {}) | self._settings | conversation
        if "system" in conversation and self._settings.get("system"):
            body["system"] = _blocks(self._settings["system"]) + _blocks(conversation["system"])
        data = encode(body)
        if not (files := [file for _, file in attachments(task)]):
            return data, len(data)
        around = data.split(_ATTACHMENT.encode())
        return stream(around, files), sum(map(len, around)) + sum(map(base64_size, files))

    def _messages(self, task: Task) -> list[Object]:
        messages: list[Object] = [{"role": role, "content": text} for role, text in task.turns]
        parts, rest = list[Object](), task.prompt
        if self._cache_options is not None and self._cached and self._cached == _start(task):
            key, mark = self._protocol.cache_mark
            if (shared := self._cached[1]).strip():
                parts, rest = [_blocks(shared)[0] | {key: mark}], rest[len(shared) :]
            elif messages:
                messages[-1]["content"] = [_blocks(messages[-1]["content"])[0] | {key: mark}]
        parts += [self._protocol.attach(kind, _ATTACHMENT, self._pdf_part) for kind, _ in attachments(task)]
        # A blank block is refused.
        content = [*parts, *(_blocks(rest) if rest.strip() else [])] if parts else rest
        return [*messages, {"role": "user", "content": content}]

    def adapt(self, refusal: str) -> None:
        if change := self._change(refusal):
            self.revision += 1
            self.note(f"the service refused {change}.")

    def _change(self, refusal: str) -> str:
        settings, config = self._settings, self._config
        named = {word for word in re.findall(r"\w+", refusal.lower()) if word not in config.extra_body}
        is_unsupported = _UNSUPPORTED.search(refusal)
        if "temperature" in named.intersection(settings, config.defaulted):
            del settings["temperature"]
            return "the default temperature of 0, so the model ran at its own"
        if self._cache_options is not None and named & {"prompt_cache_options", self._protocol.cache_mark[0]}:
            self._cache_options = None
            return "the cache options, so none were sent"
        for old, new in (_LIMITS, _LIMITS[::-1]) if config.adapter == "openai" else ():
            if old in named.intersection(settings) and is_unsupported and not self._is_limit_renamed:
                settings[new], self._is_limit_renamed = settings.pop(old), True
                return f"{old}, so the limit was sent as {new}"
        if "max_tokens" in named.intersection(config.defaulted) and settings["max_tokens"] > _SMALLEST_OUTPUT_LIMIT:
            settings["max_tokens"] = _SMALLEST_OUTPUT_LIMIT
            return f"the default max_tokens, so {_SMALLEST_OUTPUT_LIMIT} was sent"
        if self._has_schema and "response_format" in settings and named & {"response_format", "json_schema"}:
            if settings["response_format"]["type"] == "json_object":
                del settings["response_format"]
                return "JSON mode, so 'structured_output' had no effect"
            # A fault in the schema itself is the user's to mend.
            if is_unsupported and "invalid schema" not in refusal.lower():
                settings["response_format"] = {"type": "json_object"}
                return "json_schema, so 'structured_output' asked for JSON but enforced no schema"
        if self._pdf_part == "file" and "invalid content part type: file" in refusal.lower():
            self._pdf_part = "image_url"
            return "a PDF as a file part, so PDFs were sent as image_url"
        return ""


def _start(task: Task) -> tuple[tuple[Turn, ...], str]:
    return task.turns, task.prompt[: task.shared]


def _blocks(content: Any) -> list[Object]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(content)
