"""The report files and gates that a call asks for."""

import logging
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from doceval.core.comparison import Comparison, Race
from doceval.core.errors import InputError
from doceval.core.files import PathLike
from doceval.core.language import check_language, speaking
from doceval.core.results import RunResult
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
        with_sources: bool = False,
        language: str = "en",
    ) -> None:
        self.markdown, self.json, self.html = (None if path is None else Path(path) for path in (markdown, json, html))
        self.gates, self._allow_missing = read_gates(fail_under), allow_missing
        self._with_sources, self.language = with_sources, check_language(language)
        if with_sources and html is None:
            raise InputError("--with-sources adds to the HTML report; give --html-out as well")

    def check(
        self, project: Project, inputs: Iterable[str], folders: Iterable[Any] = (), more: Sequence[Path] = ()
    ) -> None:
        """Refuse a bad gate or path before any work. `folders` are read whole, and `more` are other outputs."""
        check_gates(project, self.gates)
        read_whole = [Path(folder) for folder in (project.inputs.labels, *folders) if is_path(folder)]
        check_outputs((self.markdown, self.json, self.html, *more), [*inputs, *project.dataset.files], read_whole)

    def write(
        self,
        project: Project,
        results: list[RunResult],
        comparison: Comparison | None,
        runs: Sequence[Any],
        race: Race | None = None,
    ) -> None:
        """`runs` name the same runs for `doceval view`, as far as they are paths, names or ids."""
        for result in results:
            result.failed_gates = list(failed_gates(result, self.gates, self._allow_missing))
        if self.markdown:
            with speaking(self.language):
                write_text(self.markdown, runs_report(results, comparison, race))
        if self.json:
            write_runs(self.json, results, comparison, race)
        if results:
            self.write_html(project, results, comparison, runs)
        elif self.html:
            logging.getLogger("doceval").warning("no variant did every document, so no HTML report is written")

    def write_html(
        self, project: Project, results: list[RunResult], comparison: Comparison | None, runs: Sequence[Any]
    ) -> None:
        if self.html:
            from doceval.views.offline import write_html

            named = [os.fspath(run) for run in runs] if all(map(is_path, runs)) else []
            with speaking(self.language):
                write_html(
                    self.html, project, results, comparison, self._with_sources, named or [str(self.json or "RUN")]
                )
