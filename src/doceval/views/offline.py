"""The offline report: the page, with its views embedded up to a stated size."""

import base64
import os
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from itertools import permutations
from pathlib import Path
from typing import Any

from msgspec import Raw

from doceval.core.comparison import Comparison
from doceval.core.errors import InputError
from doceval.core.jsontext import encode
from doceval.core.language import current_language, translate
from doceval.core.results import RunResult
from doceval.core.units import Object
from doceval.datasets.rows import is_path
from doceval.reports.files import replacing
from doceval.runs.project import Project
from doceval.views.group import Group
from doceval.views.run import run_view
from doceval.views.shell import PAGE_FILES, data_script, shell
from doceval.views.source import excerpt_view

# Megabytes of JSON. Every document's name and score is kept, whatever the size.
_VALUES_MB, _CHANGES_MB, _DOCUMENTS_MB, _SOURCES_MB = 12, 6, 12, 20
# Past this many runs, only the pairs with the baseline or the best are embedded.
_MOST_FOR_ALL_PAIRS = 6
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline' data:; img-src data:"


class _Room:
    def __init__(self, megabytes: float) -> None:
        self.left = megabytes * 1e6

    def take(self, item: Any) -> Raw:
        self.left -= len(data := encode(item))
        return Raw(data)

    def rows(self, rows: Iterable[Object], entries: Sequence[Any]) -> Object:
        """A list, as far as there is room."""
        kept = []
        for row, entry in zip(rows, entries, strict=True):
            if self.left <= 0:
                break
            kept.append(self.take(row | {"tags": entry.tags}))
        return {"rows": kept, "total": len(entries)}


def write_html(
    path: Path,
    project: Project,
    results: list[RunResult],
    comparison: Comparison | None,
    with_sources: bool,
    runs: Sequence[str],
) -> None:
    """`runs` is what `doceval view` would need to show the same."""
    group = Group(project, [str(number) for number in range(1, len(results) + 1)], results, comparison)
    views: Object = {"command": _command(project, runs), "withSources": with_sources}
    views["runs"] = {
        "rows": [{"run": key, "name": run.result.extractor_name} for key, run in group.runs.items()],
        "chosen": list(group.runs),
    }
    for key, run in group.runs.items():
        views[f"run {key}"] = run_view(run.result)
        for name, megabytes in (("documents", float("inf")), ("values", _VALUES_MB / len(results))):
            views[f"{name} {key}"] = _Room(megabytes).rows(run.rows(name, run.entries[name]), run.entries[name])
    if comparison:
        views |= _comparison(group, comparison)
    views |= _documents(group, with_sources)
    with replacing(path) as file:
        file.writelines(_page(views))


def _command(project: Project, runs: Sequence[str]) -> str:
    """Paths are relative to the working folder, so that a mailed copy shows little of this machine."""
    inputs = project.inputs
    given = {"--docs": inputs.docs, "--labels": inputs.labels, "--dataset": inputs.dataset, "--schema": inputs.schema}
    given |= {"--date-order": inputs.date_order, "--decimal": inputs.decimal, "--encoding": inputs.encoding}
    given |= dict(zip(("--id-key", "--label-key", "--prediction-key"), inputs.keys, strict=True))
    options = [word for option, one in given.items() if is_path(one) for word in (option, os.fspath(one))]
    words = [*runs, *options, *["--ocr"] * inputs.ocr, *["--language", "zh"] * (current_language() == "zh")]
    return shlex.join(["doceval", "view", *(word.removeprefix(os.path.join(os.getcwd(), "")) for word in words)])


def _comparison(group: Group, comparison: Comparison) -> Object:
    overview = group.overview()
    views, hubs = {"comparison": overview}, {overview["pair"][0], overview["ranking"]["rows"][0]["run"]}
    pairs = [pair for pair in permutations(group.runs, 2) if len(group.runs) <= _MOST_FOR_ALL_PAIRS or hubs & set(pair)]
    for a, b in pairs:
        pair = group.pair(a, b)
        views[f"pair {a} {b}"] = pair.view()
        views[f"changes {a} {b}"] = _Room(_CHANGES_MB / len(pairs)).rows(pair.rows(pair.entries), pair.entries)
    return views


def _documents(group: Group, with_sources: bool) -> Object:
    """Failures and failed checks first, then the worst of each run in turn."""
    views, room, source_room = {}, _Room(_DOCUMENTS_MB), _Room(_SOURCES_MB)
    ranked = [
        (not any(tag.startswith("fail") for tag in entry.tags), rank, run.key, entry.unit)
        for run in group.runs.values()
        for rank, entry in enumerate(run.entries["documents"])
    ]
    for _, _, key, position in sorted(ranked):
        if room.left <= 0:
            break
        if f"document {(case_id := group.runs[key].result.documents[position].id)}" not in views:
            views[f"document {case_id}"] = room.take(group.document(case_id))
            if with_sources and source_room.left > 0:
                views[f"sources {case_id}"] = source_room.take(_excerpts(group, case_id, _Room(source_room.left / 1e6)))
    return views


def _excerpts(group: Group, case_id: str, room: _Room) -> Object:
    """Each distinct excerpt once, and which of them lies behind each mismatch."""
    wrong = [
        (key, unit, one.field)
        for key, run in group.runs.items()
        for unit in run.units(case_id)
        for one in unit.fields
        if not one.match
    ]
    if not wrong or not (source := group.source(case_id)):
        return {"excerpts": [], "behind": {}}
    excerpts, behind, known = list[Raw](), {}, dict[Any, int]()
    for key, unit, field in wrong:
        marks, note = group.marks(source, unit, field)
        if (same := (*marks.items(), note)) not in known and room.left > 0:
            known[same] = len(excerpts)
            try:
                excerpts.append(room.take(excerpt_view(source, marks, note)))
            except InputError as error:
                excerpts.append(room.take({"note": translate(str(error))}))
        behind[f"{key} {unit.repeat} {field}"] = known.get(same)
    return {"excerpts": excerpts, "behind": behind}


def _page(views: Object) -> Iterator[bytes]:
    """The served page's own modules, each as an address that holds its text."""
    modules = {
        one.name: one.read_text("utf-8").replace('from "./', 'from "')
        for one in PAGE_FILES.iterdir()
        if one.name.endswith(".js")
    }
    imports = {
        name: f"data:text/javascript;base64,{base64.b64encode(modules[name].encode()).decode()}"
        for name in sorted(modules)
    }
    before, after = re.split(r'<link rel="stylesheet".*?</script>', shell(), flags=re.DOTALL)
    yield (
        f'{before}<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        f"<style>\n{(PAGE_FILES / 'style.css').read_text('utf-8')}</style>\n"
        f'<script type="importmap">{encode({"imports": imports}).decode()}</script>\n'
    ).encode()
    yield data_script("views", views)
    yield f'<script type="module">import "main.js";</script>{after}'.encode()
