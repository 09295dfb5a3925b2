"""The prompt that a unit was sent. It is not stored, so it is made again from the run's template."""

from contextlib import suppress

from doceval.core.errors import InputError
from doceval.core.language import phrase
from doceval.core.scorecard import DocResult
from doceval.core.units import Case, Object, RunInfo
from doceval.extractors import format1, prompts
from doceval.extractors.templates import Template
from doceval.runs.project import Project
from doceval.runs.prompting import Instructions, Prompter
from doceval.runs.reusing import prompt_hash
from doceval.sources.text import source_bytes


def prompt_view(project: Project, info: RunInfo, case: Case, unit: DocResult) -> Object:
    template, settings = info.template or "", info.settings
    for word in (prompts.instructions, format1.instructions):
        with suppress(InputError):
            instructions = Instructions(project, settings.get("language", "en"), word)
            prompter = Prompter(
                Template(template, "the prompt"),
                instructions,
                settings.get("system"),
                info.variant.adapter == "command",
            )
            content = prompter.render(case, source_bytes(case))
            if prompt_hash(content) == unit.answer.prompt_hash:
                earlier = [f"--- {role} ---\n{text}\n" for role, text in content.turns]
                return {"text": "".join([*earlier, "--- user ---\n" * bool(earlier), content.prompt]), "note": ""}
    return {
        "text": template,
        "note": phrase("This is the template. The prompt can't be made again from the files as they are now."),
    }
