"""The runs made from this working folder, and the way from any RUN that a user names to its records."""

import difflib
import logging
import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from doceval.core.comparison import Evaluation
from doceval.core.errors import InputError
from doceval.core.files import sha256
from doceval.core.results import PastRun, RunResult
from doceval.core.units import InputPaths
from doceval.datasets.imports import unit_files
from doceval.datasets.rows import NO_KEYS, ROW_FILES, RowKeys, is_path
from doceval.runs.database import DATABASE
from doceval.runs.folder import open_to_read
from doceval.runs.importing import open_results
from doceval.runs.portable import read_report, record_of
from doceval.runs.record import RunRecord, read_predictions

log = logging.getLogger("doceval")

HOME = Path(".doceval")
# A file for each run id, which holds the path of its folder.
_IDS = HOME / "ids"


def numbered(name: str) -> Iterator[str]:
    return (f"{name}-{number}" if number > 1 else name for number in count(1))


def make_home() -> Path:
    """Git ignores it, as answers may be private."""
    _IDS.mkdir(parents=True, exist_ok=True)
    (HOME / ".gitignore").write_text("*\n")
    return HOME


def register(wanted_id: str, folder: Path | None) -> tuple[str, Path]:
    """Take an id that no other run has. With no `folder`, the run gets one of that name."""
    try:
        make_home()
        for run_id in numbered(wanted_id):
            with suppress(FileExistsError), open(_IDS / run_id, "xb") as file:
                file.write(os.fsencode(folder := folder or HOME / run_id))
                break
    except OSError as error:
        if folder is None:
            raise InputError(
                f"{error.filename}: cannot save answers here ({error.strerror}); name a folder with --run-dir"
            ) from None
        return f"{wanted_id}-{os.urandom(2).hex()}", folder
    assert folder
    return run_id, folder


def models_folder(paths: InputPaths) -> Path:
    """Models' answers about one set of documents share a folder, so that a rerun pays nothing."""
    names = [os.path.basename(path) for path in (paths.docs, paths.dataset, paths.labels) if path] or ["memory"]
    folders = [HOME / f"models-{sha256(os.fsencode(name))[:8]}" for name in names]
    # Format 1 named the folder after the labels.
    return folders[-1] if folders[-1].is_dir() else folders[0]


def past_runs() -> list[PastRun]:
    """Oldest first."""
    named = [Path(os.fsdecode(file.read_bytes())) for file in _IDS.glob("*")]
    folders = {folder.resolve(): folder for folder in (*named, *HOME.glob("*")) if (folder / DATABASE).is_file()}
    found = []
    for path in folders.values():
        try:
            with open_to_read(path) as folder:
                found += folder.past_runs()
        except InputError as error:
            log.warning("%s", error)
    return sorted(found, key=lambda run: (run.time, run.id))


def open_run(source: Any, encoding: str | None = None, keys: RowKeys = NO_KEYS) -> list[RunRecord]:
    """A record for each variant of a result, a name or id, a run folder, a JSON report, or predictions."""
    if isinstance(source, RunResult | Evaluation):
        return [record_of(result) for result in (source.results if isinstance(source, Evaluation) else [source])]
    if not is_path(source):
        return [read_predictions(source, None, encoding, keys)]
    path = Path(source)
    # A run's name may also be that of a package, but a folder that holds no JSON is no run.
    if not os.path.isfile(path) and not (os.path.isdir(path) and _holds_answers(path)):
        return _named(os.fspath(source))
    if (path / DATABASE).exists():
        return open_results(path)[0]
    if path.is_dir() and not (path / "report.json").exists():
        return open_results(path)[0] if any(unit_files(path)) else [read_predictions(path, None, encoding, keys)]
    file = path / "report.json" if path.is_dir() else path
    may_be_report = file.suffix.lower() == ".json" or file.suffix.lower() not in ROW_FILES
    return (may_be_report and read_report(file)) or [read_predictions(path, None, encoding, keys)]


def _holds_answers(folder: Path) -> bool:
    return any(file.name == DATABASE or file.suffix.lower() == ".json" for file in folder.iterdir())


def _named(wanted: str) -> list[RunRecord]:
    runs = past_runs()
    chosen = [run for run in runs if wanted in (run.id, run.id.rpartition(".")[0])]
    chosen = chosen or [run for run in runs if run.name == wanted][-1:]
    if not chosen:
        close = difflib.get_close_matches(wanted, [name for run in runs for name in (run.name, run.id)], 1)
        hint = f"did you mean {close[0]!r}?" if close else "`doceval runs` lists the runs"
        raise InputError(f"{wanted}: not a file, a folder of answers, or a run's name or id; {hint}")
    records = []
    for run in chosen:
        with open_to_read(Path(run.folder)) as folder:
            records.append(folder.record(run.id))
    return records
