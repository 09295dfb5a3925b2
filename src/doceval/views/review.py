"""The view of a review: the next task, and what the decisions so far show."""

import shlex
from functools import lru_cache
from typing import Any

import msgspec
from msgspec import Struct

from doceval.core.errors import InputError
from doceval.core.language import phrase, sentences
from doceval.core.units import Object
from doceval.core.verdict import FieldPath, path_text, row_of, show
from doceval.runs.reviewing import Queue, ReviewTask
from doceval.sources.reading import source_of
from doceval.sources.source import Source
from doceval.views.correcting import typed_value
from doceval.views.parts import documents_counted, figure
from doceval.views.source import source_view, unfound_note


class Choices(Struct):
    """For each field, the position of an option or the text that was typed. With no document, it is an undo."""

    document: str = ""
    values: dict[str, int | str] = {}


class ReviewPage:
    def __init__(self, queue: Queue) -> None:
        self._queue = queue
        self.source = lru_cache(maxsize=4)(self._source)

    def _source(self, document: str) -> Source | None:
        inputs = self._queue.project.inputs
        return source_of(self._queue.draft(document).case, ocr=inputs.ocr, encoding=inputs.encoding)

    def view(self) -> Object:
        (queue := self._queue).refresh()
        done, task, winner = queue.progress(), queue.next(), queue.winner()
        estimates = [(name, queue.accuracy(name)) for name in queue.names if done.passed]
        labels = str(queue.file.path).removesuffix(".review.jsonl")
        if winner:
            verdict = phrase("{name} is ahead on these documents, with 95% confidence.", name=winner)
        elif len(queue.names) == 1:
            verdict = phrase("Label the documents of {name}.", name=queue.names[0])
        elif done.passed < done.documents:
            verdict = phrase("No run is surely ahead yet.")
        else:
            verdict = phrase("No run is ahead of all the others.")
        rows = [{"name": name, "figure": figure(one, (low, high))} for name, (one, low, high) in estimates]
        return {
            "verdict": verdict,
            "runs": rows,
            "progress": sentences(
                phrase("{count} of {total} cells are decided.", count=done.cells_decided, total=done.cells),
                phrase(
                    "{documents}: {passed} passed, {audited} with a whole label.",
                    documents=documents_counted(done.documents),
                    passed=done.passed,
                    audited=done.audited,
                ),
                phrase("You may stop at any time, as your decisions are in {file}.", file=queue.file.path.name),
            ),
            "export": f"doceval export-labels --labels {shlex.quote(labels)} --output audited.jsonl"
            * bool(done.audited),
            "canUndo": bool(queue.last_own()),
            "task": task and self._task(task),
        }

    def _task(self, task: ReviewTask) -> Object:
        draft = self._queue.draft(task.document)
        asked = {path for path in draft.cells if path_text(path) in task.options}
        rows = {row_of(path) for path in asked} - {()}
        # The agreed cells of a row tell which row it is.
        shown = [path for path in draft.cells if path in asked or (row_of(path) in rows and path not in draft.disputed)]
        fields = [
            {"field": path_text(path), "options": list(map(show, draft.cells[path].options)), "isAsked": path in asked}
            for path in shown
        ]
        tables: dict[FieldPath, Object] = {}
        for path in draft.cells if task.is_audit else ():
            if row := row_of(path):
                table = tables.setdefault(row[:-1], {"name": path_text(row[:-1]), "rows": 0, "columns": {}})
                table["rows"], table["columns"][path_text(path[len(row) :])] = (
                    max(table["rows"], int(row[-1]) + 1),
                    None,
                )
        about = {"doc": task.document, "name": draft.case.filename, "isAudit": task.is_audit}
        return about | {"fields": fields, "tables": list(tables.values())}

    def decide(self, body: bytes) -> Object:
        choices = msgspec.json.decode(body, type=Choices)
        (queue := self._queue).refresh()
        if not choices.document:
            queue.undo()
            return self.view()
        options = {path_text(path): cell.options for path, cell in queue.draft(choices.document).cells.items()}
        queue.decide(
            choices.document, {name: _value(one, options.get(name, [])) for name, one in choices.values.items()}
        )
        return self.view()

    def page(self, source: Source, document: str, field: str, option: int, number: int) -> Object:
        """The document, with one of a field's options marked."""
        draft = self._queue.draft(document)
        path = next((path for path in draft.cells if path_text(path) == field), None)
        if not path or not show(value := _value(option, draft.cells[path].options)):
            return source_view(source, {}, "", number)
        column, row = draft.matcher.columns.at(path), row_of(path)
        near = [
            cell.options[0] for other, cell in draft.cells.items() if row and other != path and row_of(other) == row
        ]
        places = source.locate(value, column.name, near, column.read)
        note = "" if places else unfound_note(source, [("value", places)])
        return source_view(source, {"value": places[0]} if places else {}, note, number)


def _value(choice: int | str, options: list[Any]) -> Any:
    if isinstance(choice, str):
        return typed_value(choice, next(iter(options), None))
    if not 0 <= choice < len(options):
        raise InputError("The runs have changed since the page was drawn. Reload it.")
    return options[choice]
