"""What the page may ask for. The slow work is done one piece at a time, in one thread."""

import threading
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any, Literal

import msgspec

from doceval.core.errors import InputError
from doceval.core.language import phrase
from doceval.core.units import Object
from doceval.runs.background import Background
from doceval.views.correcting import Choice
from doceval.views.library import Library
from doceval.views.prompt import prompt_view
from doceval.views.run import run_view
from doceval.views.source import source_view

if TYPE_CHECKING:
    from doceval.views.review import ReviewPage

_PATIENCE_SECONDS = 1.0
_PAGE_WIDTH = 1400
# A list stays as it is while a person works through it, and a document follows its own corrections.
_CHECKS: dict[str, Literal["inputs", "all"]] = {"run": "all", "comparison": "all", "pair": "all", "document": "inputs"}


class Query(dict[str, list[str]]):
    def one(self, name: str) -> str:
        return self.get(name, [""])[0]

    def number(self, name: str) -> int:
        return int(self.one(name)) if self.one(name).isdecimal() and len(self.one(name)) < 10 else 0

    @property
    def keys_of_runs(self) -> list[str]:
        return self.get("runs") or [self.one("run")]


class Routes:
    def __init__(self, library: Library) -> None:
        self._library, self._lock = library, threading.Lock()
        self._pending: dict[str, Future[Any]] = {}
        self._work = Background()

    def close(self) -> None:
        self._work.close()

    def answer(self, name: str, query: Query) -> Object | bytes:
        """Raises TimeoutError while the work goes on. Asking again waits for the same work."""
        if name == "runs":
            return self._library.runs_view()
        if name == "run" and (summary := self._library.summary(query.keys_of_runs)):
            self._work.submit(lambda: self._library.group(query.keys_of_runs))
            return run_view(summary)
        address = f"{name} {query}"
        with self._lock:
            future = self._pending.pop(address, None) or self._work.submit(lambda: self._view(name, query))
        try:
            view: Object | bytes = future.result(None if name == "image" else _PATIENCE_SECONDS)
        except TimeoutError:
            self._pending[address] = future
            raise
        return view

    def decide(self, query: Query, body: bytes) -> Object:
        def work() -> Object:
            if review := self._library.review(query.keys_of_runs):
                return review.decide(body)
            group = self._library.group(query.keys_of_runs, "inputs")
            return group.decide(
                query.one("run"), query.one("doc"), query.number("repeat"), msgspec.json.decode(body, type=Choice)
            )

        view: Object = self._work.submit(work).result()
        return view

    def _view(self, name: str, query: Query) -> Object | bytes:
        if review := self._library.review(query.keys_of_runs):
            return _of_review(review, name, query)
        group = self._library.group(query.keys_of_runs, _CHECKS.get(name, ""))
        key, case_id = query.one("run"), query.one("doc")
        match name:
            case "run":
                return run_view(group.run(key).result)
            case "values" | "documents" | "changes":
                return group.listing(
                    name, key, query.one("base"), query.get("tag", []), query.one("q"), query.number("start")
                )
            case "comparison":
                return group.overview()
            case "pair":
                return group.pair(query.one("base"), key).view()
            case "document":
                return group.document(case_id)
            case "prompt" if info := group.run(key).result.record:
                return prompt_view(
                    group.project, info, group.case(case_id), group.unit(key, case_id, query.number("repeat"))
                )
            case "source" | "image" if not group.source(case_id):
                return _no_documents()
            case "source" if source := group.source(case_id):
                marks, note = group.marks(source, group.unit(key, case_id, query.number("repeat")), query.one("at"))
                return source_view(source, marks, note, query.number("page"))
            case "image" if source := group.source(case_id):
                return source.page_image(query.number("page"), _PAGE_WIDTH)
        raise InputError(f"there is no view {name!r}")


def _of_review(review: "ReviewPage", name: str, query: Query) -> Object | bytes:
    if name == "review":
        return review.view()
    if name not in ("source", "image"):
        return {"isUnlabelled": True}
    if not (source := review.source(query.one("doc"))):
        return _no_documents()
    if name == "image":
        return source.page_image(query.number("page"), _PAGE_WIDTH)
    return review.page(source, query.one("doc"), query.one("at"), query.number("option"), query.number("page"))


def _no_documents() -> Object:
    return {"note": phrase("The documents are not known. Start again with: doceval view --docs FOLDER")}
