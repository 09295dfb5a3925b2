"""Turn the options of a run into jobs, refusing what can't work before any call is paid for."""

import os
import re
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

from doceval.core.config import ModelConfig
from doceval.core.errors import InputError
from doceval.core.files import sha256
from doceval.core.jsontext import encode
from doceval.core.patterns import regex
from doceval.core.rules import Schema
from doceval.core.units import FUNCTION_ADAPTER, Case, Content, Object, Variant
from doceval.core.usercode import import_named
from doceval.datasets.rows import is_path
from doceval.extractors import format1
from doceval.extractors.base import Extractor
from doceval.extractors.commandfiles import CommandFiles
from doceval.extractors.configs import CUSTOM, load_configs
from doceval.extractors.fingerprints import fingerprint, keep_fingerprint
from doceval.extractors.functions import AdapterExtractor, name_of
from doceval.extractors.prompts import ATTACHED, DEFAULT_PROMPTS, instructions
from doceval.extractors.protocols import PROTOCOLS
from doceval.extractors.secrets import recordable
from doceval.extractors.templates import FIELDS, SCHEMA, Template, load_templates
from doceval.runs.calling import Calling
from doceval.runs.converting import FILE, TEXT, forms_note
from doceval.runs.models import Model, check_documents, model_of
from doceval.runs.project import Project
from doceval.runs.prompting import Instructions, Prompter, check_template
from doceval.sources.text import is_text

_CHINESE = regex("[\u4e00-\u9fff]")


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
    render: Callable[[Case, bytes], Content] = lambda case, data: Content(data)
    files: CommandFiles | None = None
    notes: list[str] = field(default_factory=list)
    format_1: "Format1 | None" = None
    # The config's `document`, and what is sent in place of `render`'s content for a case that it applies to.
    document: str = FILE
    convert: Callable[[Case, bytes], Content | None] = lambda case, data: None
    # How many of a model's calls may be in flight.
    width: int = 1


@dataclass
class Format1:
    """A job in the wording of format 1, with its fingerprint then, and the prompt that it sent if that can be known."""

    job: Job
    fingerprint: str
    prompt: Callable[[Case, bytes], str | None]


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
    need_text = check_documents(project, configs)
    templates, files = {"default": Template(DEFAULT_PROMPTS[language], "the default prompt")}, list[str]()
    if prompts is not None:
        templates, files = load_templates(prompts)
    project.dataset.files += [where, *files]
    wording, old_wording = (Instructions(project, language, one) for one in (instructions, format1.instructions))
    for template in templates.values():
        check_template(project, template, need_text)
        if template.uses(SCHEMA) or template.uses(FIELDS):
            wording.distinct()

    def one_schema() -> Schema:
        if not isinstance(project.schemas, Schema):
            raise InputError(f"{where}: structured output needs one schema for all documents")
        return wording.asked(project.schemas)

    def job_of(config: ModelConfig, model: Model, prompt_id: str, template: Template, wording: Instructions) -> Job:
        variant = Variant(PROTOCOLS[adapter].name if adapter in PROTOCOLS else adapter, config.name, prompt_id)
        if config.system:
            check_template(project, Template(config.system, f"{where}: 'system'"), need_text=False)
        prompter = Prompter(template, wording, config.system, adapter == "command", config.document)
        settings = recordable(config) | {"language": language}
        form = [config.document, config.document == TEXT and project.inputs.ocr] * (config.document != FILE)
        fingerprint = _hash([model.settings, template.source, *form])
        files = CommandFiles(config) if adapter == "command" else None
        return Job(
            variant, fingerprint, model.extractor, settings, template.source, prompter.render, files, model.notes,
            document=config.document, convert=prompter.convert, width=config.concurrency or model.width,
        )  # fmt: skip

    jobs, code = [], own and _own_code(own, stack)
    for config in configs:
        config.concurrency = calling.concurrency or (calling.workers if calling.workers > 1 else config.concurrency)
        config.timeout_s = calling.timeout or config.timeout_s
        if own:
            model = Model(AdapterExtractor(own, config), [code, config.model, config.extra_body])
        else:
            model = model_of(config, where, one_schema, calling, stack)
        model.notes += forms_note(project, config.name, config.document)
        model.notes += _language_notes(templates, config.system, language, is_default=prompts is None)
        for prompt_id, template in templates.items():
            jobs.append(job := job_of(config, model, prompt_id, template, wording))
            if model.format_1_settings:
                old = Template(format1.DEFAULT_PROMPTS[language], template.where) if prompts is None else template
                job.format_1 = _in_format_1(job_of(config, model, prompt_id, old, old_wording), model, old_wording)
    return jobs


def _language_notes(templates: dict[str, Template], system: str | None, language: str, is_default: bool) -> list[str]:
    """The option that makes reports Chinese changes what a model is asked, which may not be wanted."""
    if language != "zh":
        return []
    if is_default:
        return ["The default prompt is in Chinese, as the language is zh. --language en asks in English."]
    shared = Template(system or "", "'system'")
    names = [
        name
        for name, one in templates.items()
        if (one.uses(SCHEMA) or shared.uses(SCHEMA)) and not _CHINESE.search(shared.source + one.source)
    ]
    note = f"{{{{schema}}}} puts Chinese instructions into prompts that have no Chinese ({', '.join(names)})."
    return [f"{note} --language en asks in English."] if names else []


def _in_format_1(job: Job, model: Model, wording: Instructions) -> Format1 | None:
    template = job.template or ""
    texts = wording.distinct() if "{{schema}}" in template else None
    # Format 1 did not keep which document had which schema.
    if texts and len(texts) > 1:
        return None

    def prompt(case: Case, data: bytes) -> str | None:
        """Only UTF-8 is sure to have been read as it is today."""
        try:
            text = case.text if case.text is not None else data.decode("utf-8-sig") if is_text(case) else ATTACHED
        except UnicodeDecodeError:
            return None
        return re.sub(
            r"\{\{(schema|text)\}\}", lambda mark: texts[0] if texts and mark[1] == SCHEMA else text, template
        )

    return Format1(job, _hash([model.format_1_settings, template, texts]), prompt)


def _hash(value: Any) -> str:
    return sha256(encode(_sorted(value)))


def _sorted(value: Any) -> Any:
    """The order of a config's keys changes nothing."""
    if isinstance(value, dict):
        return {key: _sorted(value[key]) for key in sorted(value)}
    return [_sorted(item) for item in value] if isinstance(value, list) else value
