"""The format of a run folder's database, its lock, and its errors."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from doceval.core.errors import InputError

DATABASE, _LOCK = "run.sqlite", "run.lock"
# Each script takes the database from one format to the next. A released one never changes.
_MIGRATIONS = (
    """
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
    """,
    """
    ALTER TABLE answers ADD COLUMN unpriced_attempts INTEGER NOT NULL DEFAULT 0;
    CREATE TABLE runs (
        id TEXT PRIMARY KEY, setup INTEGER NOT NULL REFERENCES setups, info TEXT NOT NULL,
        documents INTEGER, accuracy REAL, cost REAL, last_answer INTEGER, source_hashes TEXT,
        prompt_hashes TEXT NOT NULL, planned INTEGER NOT NULL, latency REAL, summary BLOB
    );
    ALTER TABLE answers ADD COLUMN prompt_hash TEXT NOT NULL DEFAULT '';
    ALTER TABLE answers ADD COLUMN logprobs TEXT NOT NULL DEFAULT '';
    ALTER TABLE setups ADD COLUMN files TEXT NOT NULL DEFAULT '{}';
    """,
)


@contextmanager
def connect_to_write(folder: Path) -> Iterator[sqlite3.Connection]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: cannot make the run folder ({error.strerror})") from None
    # The lock is on a file of its own, so that others may read during a run. It dies with the process.
    with _connect(folder, folder / _LOCK, patience=0.5) as lock, _connect(folder, folder / DATABASE) as database:
        lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE;")
        _version(database, folder)
        database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;")
        _migrate(database, folder)
        yield database
        # Leaves one file, which can be read where nothing may be written. A reader may be in the way.
        with suppress(sqlite3.OperationalError):
            database.executescript("PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE;")


@contextmanager
def connect_to_read(folder: Path, as_copy: bool) -> Iterator[sqlite3.Connection]:
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder of results")
    with _connect(folder, folder / DATABASE if (folder / DATABASE).exists() else "") as database:
        if _version(database, folder) == len(_MIGRATIONS) and not as_copy:
            yield database
            return
        with _connect(folder, "") as copy:
            database.backup(copy)
            _migrate(copy, folder)
            yield copy


def is_being_written(folder: Path) -> bool:
    try:
        with closing(sqlite3.connect(f"{(folder / _LOCK).resolve().as_uri()}?mode=ro", timeout=0, uri=True)) as lock:
            lock.execute("SELECT 1 FROM sqlite_master")
    except sqlite3.Error as error:
        return error.sqlite_errorname.startswith("SQLITE_BUSY")
    return False


def _migrate(database: sqlite3.Connection, folder: Path) -> None:
    for version in range(_version(database, folder), len(_MIGRATIONS)):
        database.executescript(f"BEGIN; {_MIGRATIONS[version]} PRAGMA user_version = {version + 1}; COMMIT;")


def _version(database: sqlite3.Connection, folder: Path) -> int:
    version: int = database.execute("PRAGMA user_version").fetchone()[0]
    if version > len(_MIGRATIONS):
        raise InputError(f"{folder}: written by a newer doceval (format {version}); upgrade to open it")
    return version


@contextmanager
def _connect(folder: Path, target: Path | str, patience: float = 30) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(target, timeout=patience, check_same_thread=False)) as database:
            yield database
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorname", "")
        if code.startswith("SQLITE_BUSY"):
            raise InputError(f"{folder}: another process is using this run folder (it is locked)") from None
        if code.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            raise InputError(f"{folder}: {error}. The answers saved so far are safe: free some space") from None
        raise InputError(f"{folder}: cannot use {DATABASE} ({error})") from None
