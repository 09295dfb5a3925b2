"""One SQLite database that only grows. Its exclusive lock, which dies with the process, keeps a second run out."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import astuple

from doceval.errors import InputError
from doceval.model import ANSWERED, NETWORK_ERROR, Answer, Variant

DATABASE = "run.sqlite"
FORMAT_VERSION = 1
# The fingerprint of answers that were imported, whose prompt and settings nobody here saw.
IMPORTED = ""

_TABLES = f"""
BEGIN;
CREATE TABLE setups (
    id INTEGER PRIMARY KEY, adapter TEXT NOT NULL, model TEXT NOT NULL, prompt_id TEXT NOT NULL,
    fingerprint TEXT NOT NULL, repeats INTEGER NOT NULL DEFAULT 0, is_current INTEGER NOT NULL DEFAULT 1,
    UNIQUE (adapter, model, prompt_id, fingerprint)
);
CREATE TABLE answers (
    setup INTEGER NOT NULL REFERENCES setups, case_id TEXT NOT NULL, repeat INTEGER NOT NULL,
    source_hash TEXT NOT NULL, status TEXT NOT NULL, response TEXT NOT NULL, error_type TEXT NOT NULL,
    error TEXT NOT NULL, latency_s REAL, cost_usd REAL, input_units INTEGER, output_units INTEGER,
    attempts INTEGER NOT NULL
);
CREATE INDEX answers_by_case ON answers (setup, case_id);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
_SELECT = f"SELECT {', '.join(Answer.__struct_fields__)} FROM answers WHERE setup = ?"
_INSERT = f"INSERT INTO answers VALUES (?{', ?' * len(Answer.__struct_fields__)})"
_BATCH = 200
_OF_VARIANT = "adapter = ? AND model = ? AND prompt_id = ?"


class Setup(NamedTuple):
    """A variant under one prompt text and one set of settings. Changing either starts another."""

    id: int
    variant: Variant
    fingerprint: str
    # How many repeats were asked for; 0 for imports.
    repeats: int


class RunFolder:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def begin(self, variant: Variant, fingerprint: str, repeats: int) -> Setup:
        """Make this the variant's current setup. Its earlier ones keep their answers."""
        key = astuple(variant)
        with self._database as database:
            database.execute(
                "INSERT OR IGNORE INTO setups (adapter, model, prompt_id, fingerprint) VALUES (?, ?, ?, ?)",
                (*key, fingerprint),
            )
            database.execute(
                f"UPDATE setups SET is_current = (fingerprint = ?) WHERE {_OF_VARIANT}", (fingerprint, *key)
            )
            database.execute(f"UPDATE setups SET repeats = ? WHERE is_current AND {_OF_VARIANT}", (repeats, *key))
        return next(setup for setup in self.current() if setup.variant == variant)

    def retire_unanswered(self) -> None:
        """Forget variants that never got an answer, such as a misspelt model, unless they are begun again."""
        with self._database as database:
            database.execute(
                "UPDATE setups SET is_current = 0 WHERE repeats > 0 AND NOT EXISTS "
                "(SELECT 1 FROM answers WHERE setup = setups.id AND status != ?)",
                (NETWORK_ERROR,),
            )

    def current(self) -> list[Setup]:
        rows = self._database.execute(
            "SELECT id, adapter, model, prompt_id, fingerprint, repeats FROM setups WHERE is_current "
            "ORDER BY adapter, model, prompt_id"
        )
        return [Setup(row[0], Variant(*row[1:4]), *row[4:]) for row in rows]

    def save(self, setup: Setup, answers: Iterable[Answer]) -> None:
        with self._database as database:
            database.executemany(_INSERT, [(setup.id, *astuple(answer)) for answer in answers])

    def histories(self, setup: Setup, case_ids: Sequence[str]) -> Iterator[list[Answer]]:
        """For each case, everything that came back, oldest first. No query is left open between batches."""
        for start in range(0, len(case_ids), _BATCH):
            found: dict[str, list[Answer]] = {case_id: [] for case_id in case_ids[start : start + _BATCH]}
            query = f"{_SELECT} AND case_id IN ({','.join('?' * len(found))}) ORDER BY +rowid"
            for row in self._database.execute(query, (setup.id, *found)):
                found[row[0]].append(Answer(*row))
            yield from found.values()

    def everything(self, setup: Setup) -> Iterator[Answer]:
        return (Answer(*row) for row in self._database.execute(f"{_SELECT} ORDER BY +rowid", (setup.id,)))

    def case_ids(self, setup: Setup) -> list[str]:
        return [
            row[0]
            for row in self._database.execute("SELECT DISTINCT case_id FROM answers WHERE setup = ?", (setup.id,))
        ]

    def repeats(self, setup: Setup) -> list[int]:
        """The repeats that every case should have."""
        seen = {
            row[0] for row in self._database.execute("SELECT DISTINCT repeat FROM answers WHERE setup = ?", (setup.id,))
        }
        return sorted(seen.union(range(1, setup.repeats + 1))) or [1]

    def spent(self, setup: Setup) -> float:
        return float(
            self._database.execute("SELECT total(cost_usd) FROM answers WHERE setup = ?", (setup.id,)).fetchone()[0]
        )

    def superseded(self) -> int:
        """How many answers belong to prompts or settings that have since changed."""
        query = (
            "SELECT count(*) FROM answers WHERE status = ? AND setup IN (SELECT id FROM setups WHERE NOT is_current)"
        )
        return int(self._database.execute(query, (ANSWERED,)).fetchone()[0])


def runs_home() -> Path:
    """Where runs go that are given no folder. Git ignores it, as answers may be private."""
    home = Path(".doceval")
    home.mkdir(exist_ok=True)
    (home / ".gitignore").write_text("*\n")
    return home


@contextmanager
def open_for_writing(folder: Path | None) -> Iterator[RunFolder]:
    """With no folder, answers are kept in memory."""
    try:
        if folder is not None:
            folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: cannot make the run folder ({error.strerror})") from None
    with _connect(folder, ":memory:" if folder is None else folder / DATABASE) as database:
        database.execute("PRAGMA locking_mode = EXCLUSIVE")
        _check_version(database, folder)
        database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; BEGIN EXCLUSIVE; COMMIT;")
        if not _check_version(database, folder):
            database.executescript(_TABLES)
        yield RunFolder(database)
        # Leaves one file, which can be read where nothing may be written.
        database.execute("PRAGMA journal_mode = DELETE")


@contextmanager
def open_copy(folder: Path) -> Iterator[RunFolder]:
    """A private copy, so that reading neither changes the folder nor holds it."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder of results")
    with _connect(folder, "") as copy:
        if (folder / DATABASE).exists():
            with _connect(folder, folder / DATABASE) as database:
                database.execute("BEGIN")
                if _check_version(database, folder):
                    database.backup(copy)
        if not _check_version(copy, folder):
            copy.executescript(_TABLES)
        copy.execute("PRAGMA locking_mode = EXCLUSIVE")
        yield RunFolder(copy)


def _check_version(database: sqlite3.Connection, folder: Path | None) -> int:
    version: int = database.execute("PRAGMA user_version").fetchone()[0]
    if version > FORMAT_VERSION:
        raise InputError(f"{folder}: written by a newer doceval (format {version}); upgrade to open it")
    return version


@contextmanager
def _connect(folder: Path | None, target: Path | str) -> Iterator[sqlite3.Connection]:
    database = None
    try:
        database = sqlite3.connect(target, timeout=0.5)
        yield database
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorname", "")
        if code.startswith("SQLITE_BUSY"):
            raise InputError(f"{folder}: another process is using this run folder (it is locked)") from None
        if code.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            raise InputError(
                f"{folder}: {error}. The answers saved so far are safe: free some space and run again"
            ) from None
        raise InputError(f"{folder}: cannot use {DATABASE} ({error})") from None
    finally:
        if database:
            database.close()
