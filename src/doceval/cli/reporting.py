"""Write and print the reports of `run` and `score`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from doceval.cli.common import say, warn
from doceval.harness.gates import Gate, check_gates, failed_gates
from doceval.harness.project import Project
from doceval.report.console import run_summary
from doceval.report.files import check_outputs, write_text
from doceval.report.jsonfile import write_runs
from doceval.report.layout import visible
from doceval.report.markdown import runs_report
from doceval.types import Comparison, RunResult


@dataclass
class Reports:
    markdown: Path | None
    json: Path | None
    html: Path | None
    gates: Sequence[Gate] = ()

    def check(self, project: Project, input_folders: Sequence[Path | None]) -> None:
        check_gates(project, self.gates)
        check_outputs((self.markdown, self.json, self.html), project.files, input_folders)

    def write(self, results: list[RunResult], comparison: Comparison | None) -> None:
        if self.markdown:
            write_text(self.markdown, runs_report(results, comparison))
        if self.json:
            write_runs(self.json, results, comparison)
        if self.html:
            from doceval.report.html import write_html

            write_html(self.html, results, comparison)

    def finish(self, results: list[RunResult], comparison: Comparison | None) -> bool:
        """Returns whether every gate passed."""
        self.write(results, comparison)
        say(run_summary(results, comparison))
        say_paths({"Report": self.markdown, "JSON": self.json, "HTML": self.html})
        return pass_gates(results, self.gates)


def say_paths(paths: dict[str, Path | None]) -> None:
    say(visible(f"{kind:<6} → {path}") for kind, path in paths.items() if path)


def pass_gates(results: list[RunResult], gates: Sequence[Gate]) -> bool:
    failures = list(failed_gates(results, gates))
    for failure in failures:
        warn(failure, "Gate failed")
    return not failures
