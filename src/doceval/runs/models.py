"""Make a config ready to be called, refusing what can't work before any call is paid for."""

import os
import shutil
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from typing import Any

from doceval.core.config import ModelConfig
from doceval.core.errors import InputError
from doceval.core.formats import MEDIA_TYPES
from doceval.core.rules import Schema
from doceval.core.units import Object
from doceval.extractors.attachments import CONVERSION, refusal
from doceval.extractors.base import Extractor
from doceval.extractors.commands import FILE_PLACEHOLDER, CommandExtractor
from doceval.extractors.configs import CUSTOM
from doceval.extractors.format1requests import format_1_request
from doceval.extractors.hopeless import StoppingEarly
from doceval.extractors.protocols import PROTOCOLS, request_settings
from doceval.extractors.secrets import is_credential
from doceval.extractors.services import service_of
from doceval.extractors.strict import Unenforceable, output_schema
from doceval.runs.calling import Calling
from doceval.runs.converting import FILE, TEXT, form_of
from doceval.runs.project import Project
from doceval.sources.text import is_text


@dataclass
class Model:
    extractor: Extractor
    # All that shapes an answer but the prompt and the document; and the same as format 1 had it, for an API.
    settings: Any
    format_1_settings: Any = None
    # What the extractor has to tell the user, which grows as it runs.
    notes: list[str] = field(default_factory=list)
    # How many calls are in flight, unless the config says.
    width: int = 1

    def __post_init__(self) -> None:
        self.extractor = StoppingEarly(self.extractor, self.notes)


def model_of(
    config: ModelConfig, where: str, schema: Callable[[], Schema], calling: Calling, stack: ExitStack
) -> Model:
    """`schema` gives the one schema that all documents are asked for."""
    if config.adapter == "command":
        return Model(_command(config, where, calling, stack), [config.command, config.cwd])
    from doceval.extractors.apis import DEFAULT_CONCURRENCY

    asked = schema() if config.structured_output else None
    try:
        strict = output_schema(asked, config.adapter) if asked else None
    except Unenforceable as cause:
        raise InputError(
            f"{where}: the service can't enforce this schema, as {cause}; change that, or drop 'structured_output'"
        ) from None
    headers = {name.lower(): value for name, value in config.extra_headers.items() if not is_credential(name)}
    settings = [PROTOCOLS[config.adapter].url(config.base_url), request_settings(config, strict), headers]
    old, notes = (
        format_1_request(config, asked) if config.document == FILE and not config.logprobs else None,
        list[str](),
    )
    return Model(
        _api(config, where, strict, calling, notes), settings, old and [*old, headers], notes, DEFAULT_CONCURRENCY
    )


def check_documents(project: Project, configs: list[ModelConfig]) -> bool:
    """Returns whether any document goes into the prompt."""
    takes_files = all(any(FILE_PLACEHOLDER in part for part in config.command) for config in configs)
    if project.dataset.is_texts:
        if takes_files:
            raise InputError(f"the command has {FILE_PLACEHOLDER}, but a dataset of texts has no files")
        return True
    has_text, services = False, [(config, service_of(config)) for config in configs]
    for case in project:
        has_text = has_text or is_text(case)
        if is_text(case) or takes_files or configs[0].adapter == CUSTOM:
            continue
        if configs[0].adapter == "command":
            raise InputError(
                f"{case.path}: not text, so the command needs {FILE_PLACEHOLDER} among its arguments to get it"
            )
        for config, service in services:
            if (form := form_of(case, config.document)) != FILE:
                has_text = has_text or form == TEXT
                continue
            if not (kind := MEDIA_TYPES.get(os.path.splitext(case.path or "")[1].lower())):
                raise InputError(f"{case.path}: the APIs take text, PDF, PNG, JPEG, GIF and WebP; {CONVERSION}")
            if cause := refusal(service, kind):
                raise InputError(f"{case.path}: {cause}")
    return has_text and not takes_files


def _api(config: ModelConfig, where: str, strict: Object | None, calling: Calling, notes: list[str]) -> Extractor:
    from doceval.extractors.apis import ApiExtractor

    if calling.scheduler:
        raise InputError("--scheduler is for functions and commands; API calls need no cluster")
    api = ApiExtractor(config, calling.retries, strict, notes)
    if calling.max_cost is not None and not api.has_price:
        raise InputError(f"{where}: --max-cost needs a price for {config.model}; add 'prices' to the config")
    return api


def _command(config: ModelConfig, where: str, calling: Calling, stack: ExitStack) -> Extractor:
    if calling.max_cost is not None:
        raise InputError("--max-cost needs a cost, and a command reports none")
    if calling.scheduler:
        from doceval.extractors import cluster

        job = cluster.pack_command(config, calling.retries)
        remote = stack.enter_context(closing(cluster.ClusterExtractor(calling.scheduler, job, calling.concurrency)))
        remote.wait_until_ready()
        return remote
    program = config.command[0]
    if config.cwd and not os.path.isdir(config.cwd):
        raise InputError(f"{where}: 'cwd' {config.cwd!r} is not a folder")
    if not shutil.which(os.path.join(config.cwd or "", program) if os.path.dirname(program) else program):
        raise InputError(f"{where}: the program {program!r} was not found, or can't be run")
    return stack.enter_context(closing(CommandExtractor(config, calling.retries)))
