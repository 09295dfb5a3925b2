"""Turn the options of a run into jobs, refusing what can't work before any call is paid for."""

import os
import re
import shutil
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from doceval.core.errors import InputError
from doceval.core.files import sha256
from doceval.core.formats import MEDIA_TYPES
from doceval.core.jsontext import encode
from doceval.core.rules import Schema
from doceval.core.units import FUNCTION_ADAPTER, Case, ModelConfig, Object, Variant
from doceval.core.usercode import import_named
from doceval.datasets.rows import is_path
from doceval.extractors.base import Extractor
from doceval.extractors.commandfiles import CommandFiles
from doceval.extractors.commands import FILE_PLACEHOLDER, CommandExtractor
from doceval.extractors.configs import CUSTOM, load_configs, load_prompts
from doceval.extractors.fingerprints import fingerprint, keep_fingerprint
from doceval.extractors.functions import AdapterExtractor, FunctionExtractor, name_of
from doceval.extractors.processes import ProcessExtractor
from doceval.extractors.prompts import ATTACHED, DEFAULT_PROMPTS, instructions, output_schema, schema_of_labels
from doceval.extractors.protocols import PROTOCOLS, request_settings
from doceval.extractors.secrets import is_credential, recordable
from doceval.runs.project import Project
from doceval.scoring.structure import validator
from doceval.sources.text import document_text, is_text

_PLACEHOLDER = re.compile(r"\{\{(schema|text)\}\}")


@dataclass
class Calling:
    """How calls are made. None of it changes an answer."""

    concurrency: int | None = None
    workers: int = 1
    timeout: float | None = None
    retries: int = 2
    scheduler: str | None = None
    max_cost: float | None = None


@dataclass
class Job:
    """One variant, ready to be called."""

    variant: Variant
    # Of all that shapes an answer but the document, its own prompt, and `files`.
    fingerprint: str
    extractor: Extractor
    # For the record.
    settings: Object
    template: str | None = None
    # Gives a case's attachment, or for a function its document, and its prompt.
    render: Callable[[Case, bytes], tuple[bytes | None, str]] = lambda case, data: (data, "")
    files: CommandFiles | None = None
    # The fingerprint that format 1 gave these settings, and the prompt that it sent, if that can be known.
    format_1: str | None = None
    render_format_1: Callable[[Case, bytes], str | None] = lambda case, data: None


def start_function(function: Any, calling: Calling, stack: ExitStack) -> Any:
    """A name is imported in other processes, which start now. Call `wait_until_ready` on the result before use."""
    extractor: Any
    if callable(function):
        if calling.scheduler or calling.workers > 1:
            raise InputError("for workers or a scheduler, name the extractor as 'module:function'")
        extractor = FunctionExtractor(function, calling.concurrency or 1, calling.timeout)
    elif not isinstance(function, str):
        raise InputError("the extractor must be a function, or its name as 'module:function'")
    elif calling.scheduler:
        from doceval.extractors import cluster

        call = cluster.pack_function(function, calling.timeout)
        extractor = cluster.ClusterExtractor(calling.scheduler, call, calling.concurrency)
    else:
        extractor = ProcessExtractor(function, calling.workers, calling.concurrency or 1, calling.timeout)
    return stack.enter_context(closing(extractor))


def function_job(project: Project, function: Any, extractor: Any, stack: ExitStack | None) -> Job:
    """With no `stack`, nothing is saved, so the function needs no fingerprint."""
    extractor.wait_until_ready()
    code = "" if stack is None else _own_code(function, stack) if callable(function) else extractor.fingerprint
    spec = name_of(function)
    module = spec.rpartition(":")[0]
    project.dataset.files.append(module if module.endswith(".py") else f"{module.replace('.', os.sep)}.py")
    return Job(Variant(FUNCTION_ADAPTER, spec), code, extractor, {"extractor": spec})


def _own_code(function: Any, stack: ExitStack) -> str:
    stack.callback(keep_fingerprint, function, code := fingerprint(function))
    return code


def model_jobs(
    project: Project, adapter: Any, source: Any, prompts: Any, language: str, calling: Calling, stack: ExitStack
) -> list[Job]:
    """One job for each model and prompt. `source` is the config, and `adapter` a name or the user's own function."""
    own = None
    if adapter not in (*PROTOCOLS, "command"):
        if not callable(adapter) and ":" not in str(adapter):
            raise InputError(f"the adapter {adapter!r} must be openai, anthropic, command, or module:function")
        own, adapter = adapter if callable(adapter) else import_named(adapter, "adapter"), CUSTOM
        source = {"model": name_of(own)} if source is None else source
    if source is None:
        raise InputError(f"--adapter {adapter} needs --adapter-config")
    where = os.fspath(source) if is_path(source) else "the config"
    configs = load_configs(source, where, adapter)
    need_text = _check_documents(project, configs)
    templates, files = {"default": DEFAULT_PROMPTS[language]}, list[str]()
    if prompts is not None:
        templates, files = load_prompts(prompts, need_text=need_text)
    project.dataset.files += [where, *files]

    @cache
    def asked(schema: Schema) -> Schema:
        if schema.json_schema is not None:
            validator(schema)
        if schema.source is None and not project.dataset.has_labels:
            raise InputError("with no labels, a model needs --schema to know which fields to return")
        return schema if schema.source else schema_of_labels(project.dataset.labels())

    @cache
    def schema_text(schema: Schema) -> str:
        return instructions(asked(schema), language)

    jobs, code = [], own and _own_code(own, stack)
    for config in configs:
        config.concurrency = calling.concurrency or (calling.workers if calling.workers > 1 else config.concurrency)
        config.timeout_s = calling.timeout or config.timeout_s
        strict = None
        if config.structured_output and adapter in PROTOCOLS:
            if not isinstance(project.schemas, Schema):
                raise InputError(f"{where}: structured output needs one schema for all documents")
            strict = output_schema(asked(project.schemas), adapter)
        extractor = AdapterExtractor(own, config) if own else _extractor(config, where, strict, calling, stack)
        settings = [code, config.model, config.extra_body] if own else _settings(config, strict)
        for prompt_id, template in templates.items():
            texts = sorted(set(map(schema_text, project.distinct_schemas))) if "{{schema}}" in template else None
            variant = Variant(PROTOCOLS[adapter].name if adapter in PROTOCOLS else adapter, config.name, prompt_id)
            render = _renderer(
                template,
                lambda case: schema_text(project.schema(case.id)),
                adapter == "command",
                project.inputs.encoding,
            )
            recorded = recordable(config) | {"language": language}
            job = Job(variant, _hash([settings, template]), extractor, recorded, template, render)
            if adapter == "command":
                job.files = CommandFiles(config)
            # Format 1 did not keep which document had which schema.
            elif adapter in PROTOCOLS and (texts is None or len(texts) == 1):
                job.format_1 = _hash([settings, template, texts])
                job.render_format_1 = partial(_format_1_prompt, template, texts[0] if texts else "")
            jobs.append(job)
    return jobs


def _check_documents(project: Project, configs: list[ModelConfig]) -> bool:
    """Returns whether any document goes into the prompt."""
    takes_files = all(any(FILE_PLACEHOLDER in part for part in config.command) for config in configs)
    if project.dataset.is_texts:
        if takes_files:
            raise InputError(f"the command has {FILE_PLACEHOLDER}, but a dataset of texts has no files")
        return True
    has_text = False
    for case in project:
        has_text = has_text or is_text(case)
        if is_text(case) or takes_files or configs[0].adapter == CUSTOM:
            continue
        if configs[0].adapter == "command":
            raise InputError(
                f"{case.path}: not text, so the command needs {FILE_PLACEHOLDER} among its arguments to get it"
            )
        if os.path.splitext(case.path or "")[1].lower() not in MEDIA_TYPES:
            raise InputError(f"{case.path}: the APIs take text, PDF, PNG, JPEG, GIF and WebP; convert this file")
    return has_text and not takes_files


def _renderer(
    template: str, schema_text: Callable[[Case], str], is_command: bool, encoding: str | None
) -> Callable[[Case, bytes], tuple[bytes | None, str]]:
    def render(case: Case, data: bytes) -> tuple[bytes | None, str]:
        text = case.text
        if text is None:
            text = document_text(data, case.path or "", encoding) if is_text(case) else ATTACHED
        # One pass, so that a placeholder inside the document stays as it is.
        prompt = _PLACEHOLDER.sub(lambda mark: text if mark[1] == "text" else schema_text(case), template)
        return (data if case.path and (is_command or not is_text(case)) else None), prompt

    return render


def _format_1_prompt(template: str, schema_text: str, case: Case, data: bytes) -> str | None:
    """Only UTF-8 is sure to have been read as it is today."""
    try:
        text = case.text if case.text is not None else data.decode("utf-8-sig") if is_text(case) else ATTACHED
    except UnicodeDecodeError:
        return None
    return re.sub(r"\{\{(schema|text)\}\}", lambda mark: text if mark[1] == "text" else schema_text, template)


def _hash(value: Any) -> str:
    return sha256(encode(_sorted(value)))


def _settings(config: ModelConfig, strict: Object | None) -> list[Any]:
    if config.adapter == "command":
        return [config.command, config.cwd]
    headers = {name.lower(): value for name, value in config.extra_headers.items() if not is_credential(name)}
    return [PROTOCOLS[config.adapter].url(config.base_url), request_settings(config, strict), headers]


def _sorted(value: Any) -> Any:
    """The order of a config's keys changes nothing."""
    if isinstance(value, dict):
        return {key: _sorted(value[key]) for key in sorted(value)}
    return [_sorted(item) for item in value] if isinstance(value, list) else value


def _extractor(config: ModelConfig, where: str, strict: Object | None, calling: Calling, stack: ExitStack) -> Extractor:
    if config.adapter != "command":
        from doceval.extractors.apis import ApiExtractor

        if calling.scheduler:
            raise InputError("--scheduler is for functions and commands; API calls need no cluster")
        api = ApiExtractor(config, calling.retries, strict)
        if calling.max_cost is not None and not api.has_price:
            raise InputError(f"{where}: --max-cost needs a price for {config.model}; add 'prices' to the config")
        return api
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
