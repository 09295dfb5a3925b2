"""Show a run as it goes, and when it ends."""

import json
import os
import shlex
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import doceval
from doceval.cli.terminal import say, say_failed_gates, say_paths, warn
from doceval.core.comparison import Evaluation
from doceval.core.errors import InputError
from doceval.core.events import Event, RunStarted, UnitFinished
from doceval.core.language import current_language, phrase, translate
from doceval.reports.console import document_line, note_line, run_summary
from doceval.reports.files import check_outputs, write_text
from doceval.reports.layout import padded, visible
from doceval.reports.markdown import runs_report
from doceval.reports.progress import ProgressBar
from doceval.reports.race import race_lines
from doceval.reports.words import losses


class _Follower:
    """A line for each unit and, on a terminal, a bar."""

    def __init__(self, given: dict[str, Any], with_lines: bool, with_bar: bool) -> None:
        self._given, self._with_lines = given, with_lines
        self._bar = ProgressBar() if with_bar and sys.stderr.isatty() else None
        self.started: RunStarted | None = None

    def __call__(self, event: Event) -> None:
        if self._bar:
            self._bar(event)
        if type(event) is RunStarted:
            self.started = event
            if event.with_labels and self._given.get("output", True) is None:
                check_outputs([Path("eval-report.md")], [])
            if self._with_lines:
                self._say_start(event)
        elif type(event) is UnitFinished and event.was_called and self._with_lines:
            self._say_unit(event)

    def _say_start(self, event: RunStarted) -> None:
        facts = {name: self._given[name] for name in ("docs", "labels", "dataset") if self._given[name]}
        facts |= {"extractor": ", ".join(event.names), "documents": phrase("{count} found", count=str(event.documents))}
        say(
            [
                "doceval run",
                *(visible(f"  {padded(phrase(name) + ':', 11)}{value}") for name, value in facts.items()),
                "",
            ]
        )

    def _say_unit(self, event: UnitFinished) -> None:
        assert self.started
        name = event.result.filename + (f" #{event.result.repeat}" if self.started.repeats > 1 else "")
        name = f"{event.name}: {name}" if len(self.started.names) > 1 else name
        line = document_line(event.position, event.total, name, event.result)
        if self._bar and self._bar.shown and sys.stdout.isatty():
            self._bar.shown.console.out(line, highlight=False)
        else:
            say(line)

    def close(self) -> None:
        if self._bar:
            self._bar.close()

    @contextmanager
    def resumable(self) -> Iterator[None]:
        try:
            yield
        except (KeyboardInterrupt, InputError, OSError):
            self.say_how_to_resume()
            raise

    def say_how_to_resume(self) -> None:
        if self.started:
            program = Path(sys.argv[0])
            command = [sys.executable, "-m", program.parent.name] if program.name == "__main__.py" else [program.stem]
            command += [argument for argument in sys.argv[1:] if argument != "--fresh"]
            command += [] if self._given["run_dir"] else ["--run-dir", str(self.started.run_dir)]
            join = subprocess.list2cmdline if os.name == "nt" else shlex.join
            say([phrase("The answers so far are saved. To resume:"), f"  {join(command)}"], err=True)


def _run(given: dict[str, Any], follower: _Follower) -> Evaluation:
    with follower.resumable(), closing(follower):
        evaluation = doceval.run(**given, language=current_language(), progress=follower)
    if evaluation.stop_reason:
        warn(evaluation.stop_reason, "Stopped")
        follower.say_how_to_resume()
    return evaluation


def run_only(given: dict[str, Any]) -> int:
    evaluation = _run(given | {"score": False}, _Follower(given, with_lines=False, with_bar=True))
    say(json.dumps(evaluation.counts))
    _say_notes(evaluation, err=True)
    failed = evaluation.counts["network_error"] + evaluation.counts["content_error"]
    if failed and not evaluation.stop_reason:
        _warn_of_failures(evaluation)
    return int(bool(evaluation.stop_reason or failed))


def _say_notes(evaluation: Evaluation, *, err: bool = False) -> None:
    notes = dict.fromkeys(note for result in evaluation.results for note in result.notes + losses(result))
    say((note_line(translate(note)) for note in notes), err=err)


def _warn_of_failures(evaluation: Evaluation) -> None:
    errors = (unit.error for result in evaluation.results for unit in result.documents if unit.error)
    warn(f"some calls failed. A rerun tries again those that got no reply. The first: {next(errors)}")


def run_and_report(given: dict[str, Any]) -> int:
    is_quiet = given.pop("quiet")
    follower = _Follower(given, with_lines=not is_quiet, with_bar=not is_quiet)
    evaluation = _run(given, follower)
    results, markdown = evaluation.results, given["output"]
    if not is_quiet:
        say("")
    if follower.started and follower.started.with_labels:
        if markdown is None and results:
            markdown = Path(f"eval-report-{results[0].run_id.partition('.')[0]}.md")
            with follower.resumable():
                write_text(markdown, runs_report(results, evaluation.comparison, evaluation.race))
        say(run_summary(results, evaluation.comparison) if results else ())
        if evaluation.race:
            say(visible(line, 500) for line in race_lines(evaluation.race))
            given["html_out"] = results and given["html_out"]
            if failed := evaluation.counts["network_error"] + evaluation.counts["content_error"]:
                warn(f"{failed:,} calls failed, and count as wrong.")
        if any(result.fields_correct < result.fields_total for result in results):
            say([phrase("To see each wrong value on its page, run: doceval view"), ""])
    else:
        markdown = given["html_out"] = None
        for result in results:
            facts = {"name": result.extractor_name, "count": result.successful, "id": result.run_id}
            say(
                visible(
                    phrase("{name}: {count} outputs saved as {id}; {failed} failed.", failed=result.failed, **facts)
                )
            )
        _say_notes(evaluation)
        say(phrase("There are no labels, so nothing was scored. To judge runs and make labels, run: doceval view"))
        if not evaluation.passed and not evaluation.stop_reason:
            _warn_of_failures(evaluation)
    say_paths({"Report": markdown, "JSON": given["json_out"], "HTML": given["html_out"], "Saved": evaluation.run_dir})
    say_failed_gates([*results, *filter(None, [evaluation.race])])
    return int(not evaluation.passed)
