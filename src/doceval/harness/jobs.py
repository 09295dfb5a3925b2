"""Turn the options of a run into jobs, refusing what can't work before any call is paid for."""

import os
import re
import shutil
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from doceval.errors import InputError
from doceval.extract.base import Extractor
from doceval.extract.commands import FILE_PLACEHOLDER, CommandExtractor
from doceval.extract.processes import ProcessExtractor
from doceval.extract.prompts import ATTACHED, DEFAULT_PROMPTS, instructions, output_schema, schema_of_labels
from doceval.extract.protocols import PROTOCOLS, request_settings
from doceval.extract.secrets import SECRET_NAME
from doceval.formats import MEDIA_TYPES
from doceval.harness.collecting import Job, sha256
from doceval.harness.project import Project
from doceval.jsontext import encode
from doceval.load.configs import load_configs, load_prompts
from doceval.load.datasets import document_text, is_text
from doceval.model import Case, ModelConfig, Record, Variant
from doceval.rules import Schema
from doceval.scoring.envelope import validator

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


def start_function(spec: str, calling: Calling, stack: ExitStack) -> Any:
    """Start importing the function elsewhere. Call `wait_until_ready` on the result before running it."""
    if not calling.scheduler:
        return stack.enter_context(
            closing(ProcessExtractor(spec, calling.workers, calling.concurrency or 1, calling.timeout))
        )
    from doceval.extract import cluster

    job = cluster.function_job(spec, calling.timeout)
    return stack.enter_context(closing(cluster.ClusterExtractor(calling.scheduler, job, calling.concurrency)))


def model_jobs(
    project: Project,
    adapter: str,
    config_path: Path,
    prompts: Path | None,
    language: str,
    calling: Calling,
    stack: ExitStack,
) -> list[Job]:
    """One job for each model and prompt."""
    configs = load_configs(config_path, adapter)
    project.files.append(str(config_path))
    need_text = _check_documents(project, configs)
    templates = {"default": DEFAULT_PROMPTS[language]}
    if prompts:
        loaded = load_prompts(prompts, need_text=need_text)
        templates = {prompt_id: template for prompt_id, (_, template) in loaded.items()}
        project.files += [str(file) for file, _ in loaded.values()]

    @cache
    def asked(schema: Schema) -> Schema:
        if schema.json_schema is not None:
            validator(schema)
        return schema if schema.fields or schema.json_schema else schema_of_labels(project.dataset.labels)

    @cache
    def schema_text(schema: Schema) -> str:
        return instructions(asked(schema), language)

    schema_texts = sorted(set(map(schema_text, project.grader.distinct_schemas)))
    jobs = []
    for config in configs:
        config.concurrency = calling.concurrency or (calling.workers if calling.workers > 1 else config.concurrency)
        config.timeout_s = calling.timeout or config.timeout_s
        strict = None
        if config.structured_output and adapter != "command":
            if not isinstance(project.grader.schemas, Schema):
                raise InputError(f"{config_path}: structured output needs one schema for all documents")
            strict = output_schema(asked(project.grader.schemas), adapter)
        extractor = _extractor(config, config_path, strict, calling, stack)
        for prompt_id, template in templates.items():
            shaping = [_settings(config, strict), template, schema_texts if "{{schema}}" in template else None]
            variant = Variant(PROTOCOLS[adapter].name if adapter in PROTOCOLS else adapter, config.name, prompt_id)
            render = _renderer(template, lambda case: schema_text(project.schema_of(case)), adapter == "command")
            jobs.append(Job(variant, sha256(encode(_sorted(shaping))), extractor, render))
    return jobs


def _check_documents(project: Project, configs: list[ModelConfig]) -> bool:
    """Returns whether any document goes into the prompt."""
    takes_files = all(any(FILE_PLACEHOLDER in part for part in config.command) for config in configs)
    if project.dataset.is_texts:
        if takes_files:
            raise InputError(f"the command has {FILE_PLACEHOLDER}, but a dataset of texts has no files")
        return True
    has_text = False
    for case in project.dataset.unlabelled():
        has_text = has_text or is_text(case)
        if is_text(case) or takes_files:
            continue
        if configs[0].adapter == "command":
            raise InputError(
                f"{case.path}: not text, so the command needs {FILE_PLACEHOLDER} among its arguments to get it"
            )
        if os.path.splitext(case.path or "")[1].lower() not in MEDIA_TYPES:
            raise InputError(f"{case.path}: the APIs take text, PDF, PNG, JPEG, GIF and WebP; convert this file")
    return has_text and not takes_files


def _renderer(
    template: str, schema_text: Callable[[Case], str], is_command: bool
) -> Callable[[Case, bytes], tuple[bytes | None, str]]:
    def render(case: Case, data: bytes) -> tuple[bytes | None, str]:
        text = case.text
        if text is None:
            text = document_text(data, case.path or "") if is_text(case) else ATTACHED
        # One pass, so that a placeholder inside the document stays as it is.
        prompt = _PLACEHOLDER.sub(lambda mark: text if mark[1] == "text" else schema_text(case), template)
        return (data if case.path and (is_command or not is_text(case)) else None), prompt

    return render


def _settings(config: ModelConfig, strict: Record | None) -> list[Any]:
    if config.adapter == "command":
        return [config.command, config.cwd]
    headers = {name.lower(): value for name, value in config.extra_headers.items() if not SECRET_NAME.search(name)}
    return [PROTOCOLS[config.adapter].url(config.base_url), request_settings(config, strict), headers]


def _sorted(value: Any) -> Any:
    """The order of a config's keys changes nothing."""
    if isinstance(value, dict):
        return {key: _sorted(value[key]) for key in sorted(value)}
    return [_sorted(item) for item in value] if isinstance(value, list) else value


def _extractor(
    config: ModelConfig, config_path: Path, strict: Record | None, calling: Calling, stack: ExitStack
) -> Extractor:
    if config.adapter != "command":
        from doceval.extract.apis import ApiExtractor

        if calling.scheduler:
            raise InputError("--scheduler is for functions and commands; API calls need no cluster")
        api = ApiExtractor(config, calling.retries, strict)
        if calling.max_cost is not None and not api.has_price:
            raise InputError(f"{config_path}: --max-cost needs a price for {config.model}; add 'prices' to the config")
        return api
    if calling.max_cost is not None:
        raise InputError("--max-cost needs a cost, and a command reports none")
    if calling.scheduler:
        from doceval.extract import cluster

        job = cluster.command_job(config, calling.retries)
        remote = stack.enter_context(closing(cluster.ClusterExtractor(calling.scheduler, job, calling.concurrency)))
        remote.wait_until_ready()
        return remote
    program = config.command[0]
    if config.cwd and not os.path.isdir(config.cwd):
        raise InputError(f"{config_path}: 'cwd' {config.cwd!r} is not a folder")
    if not shutil.which(os.path.join(config.cwd or "", program) if os.path.dirname(program) else program):
        raise InputError(f"{config_path}: the program {program!r} was not found, or can't be run")
    return stack.enter_context(closing(CommandExtractor(config, calling.retries)))
