"""The report files and gates that a call asks for."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from doceval.core.files import PathLike
from doceval.core.results import Comparison, RunResult
from doceval.datasets.rows import is_path
from doceval.reports.files import check_outputs, write_text
from doceval.reports.jsonfile import write_runs
from doceval.reports.markdown import runs_report
from doceval.runs.gates import check_gates, failed_gates, read_gates
from doceval.runs.project import Project


class Reports:
    def __init__(
        self,
        markdown: PathLike | None,
        json: PathLike | None,
        html: PathLike | None,
        fail_under: Any = None,
        allow_missing: bool = False,
    ) -> None:
        self.markdown, self.json, self.html = (None if path is None else Path(path) for path in (markdown, json, html))
        self.gates, self._allow_missing = read_gates(fail_under), allow_missing

    def check(
        self, project: Project, inputs: Iterable[str], folders: Iterable[Any] = (), more: Sequence[Path] = ()
    ) -> None:
        """Refuse a bad gate or path before any work. `folders` are read whole, and `more` are other outputs."""
        check_gates(project, self.gates)
        read_whole = [Path(folder) for folder in (project.inputs.labels, *folders) if is_path(folder)]
        check_outputs((self.markdown, self.json, self.html, *more), [*inputs, *project.dataset.files], read_whole)

    def write(self, results: list[RunResult], comparison: Comparison | None) -> None:
        for result in results:
            result.failed_gates = list(failed_gates(result, self.gates, self._allow_missing))
        if self.markdown:
            write_text(self.markdown, runs_report(results, comparison))
        if self.json:
            write_runs(self.json, results, comparison)
        if self.html:
            from doceval.reports.html import write_html

            write_html(self.html, results, comparison)
