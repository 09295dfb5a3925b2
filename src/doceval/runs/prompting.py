"""Fill a template in for each case."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from msgspec.structs import replace

from doceval.core.errors import InputError
from doceval.core.rules import Schema
from doceval.core.units import Case, Content, Object, Turn
from doceval.core.verdict import show
from doceval.extractors.prompts import ATTACHED, field_names, schema_of_labels
from doceval.extractors.templates import FIELDS, SCHEMA, TEXT, Template, fill
from doceval.runs import converting
from doceval.runs.project import Project
from doceval.scoring.validation import validator
from doceval.sources.text import document_text, is_text


@dataclass
class Instructions:
    """The text of {{schema}}, for each schema of a project."""

    project: Project
    language: str
    word: Callable[[Schema, str], str]
    _texts: dict[Schema, str] = field(default_factory=dict)

    @cached_property
    def _of_labels(self) -> Schema:
        return schema_of_labels(self.project.dataset.labels())

    def asked(self, schema: Schema) -> Schema:
        if schema.json_schema is not None:
            validator(schema)
        if schema.source is None and not self.project.dataset.has_labels:
            raise InputError("with no labels, a model needs --schema to know which fields to return")
        return schema if schema.source else self._of_labels

    def text(self, schema: Schema) -> str:
        if schema not in self._texts:
            self._texts[schema] = self.word(self.asked(schema), self.language)
        return self._texts[schema]

    def distinct(self) -> list[str]:
        return sorted(set(map(self.text, self.project.distinct_schemas)))


def columns_of(case: Case) -> Object:
    return {"id": case.id, "filename": case.filename} | case.metadata | case.columns


def check_template(project: Project, template: Template, need_text: bool) -> None:
    wanted = {name for name, _ in template.placeholders()} - {TEXT, SCHEMA, FIELDS}
    if wanted:
        columns = {name: None for case in project for name in columns_of(case)}
        template.refuse_unknown(columns, {key for case in project for key in case.label})
        for case in project:
            if lacking := wanted - columns_of(case).keys():
                raise InputError(f"{case.where}: no {min(lacking)!r}, which {template.where} uses")
    if need_text and not template.uses(TEXT):
        raise InputError(f"{template.where}: the prompt has no {{{{text}}}} to put the document in")


@dataclass
class Prompter:
    template: Template
    instructions: Instructions
    # The config's system message, which comes before the template's.
    system: str | None
    # A command gets the file itself, and has no messages, so it gets them all as one text.
    is_command: bool
    # The config's `document`.
    document: str = converting.FILE

    @cached_property
    def _turns(self) -> list[Turn]:
        turns = self.template.turns
        if self.system and turns[0][0] == "system":
            return [("system", f"{self.system}\n\n{turns[0][1]}"), *turns[1:]]
        return [("system", self.system), *turns] if self.system else turns

    def convert(self, case: Case, data: bytes) -> Content | None:
        """What is sent in place of the file, if anything. This is slow, so a prompt's hash is that of `render`."""
        project, form = self.instructions.project, converting.form_of(case, self.document)
        if form == converting.TEXT:
            return replace(self.render(replace(case, text=converting.text_of(project, case, data)), data), data=None)
        if form == converting.IMAGES:
            return replace(self.render(case, data), data=None, pages=converting.images_of(project, case, data))
        return None

    def render(self, case: Case, data: bytes) -> Content:
        project = self.instructions.project

        def value_of(name: str) -> str:
            if name == SCHEMA:
                return self.instructions.text(project.schema(case.id))
            if name == FIELDS:
                return field_names(self.instructions.asked(project.schema(case.id)))
            if name != TEXT:
                return show(columns_of(case).get(name))
            if case.text is not None:
                return case.text
            return document_text(data, case.path or "", project.inputs.encoding) if is_text(case) else ATTACHED

        filled = [(role, *fill(text, value_of)) for role, text in self._turns]
        attachment = data if case.path and (self.is_command or not is_text(case)) else None
        (_, prompt, shared), earlier = filled[-1], filled[:-1]
        if self.is_command and earlier:
            return Content(attachment, "\n\n".join(f"{role.capitalize()}: {text}" for role, text, _ in filled))
        is_alike = all(len(text) == same for _, text, same in earlier)
        is_alike = is_alike and isinstance(project.schemas, Schema)
        return Content(attachment, prompt, tuple((role, text) for role, text, _ in earlier), shared * is_alike)
