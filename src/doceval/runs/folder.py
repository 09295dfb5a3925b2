"""The run folder: one SQLite database of runs and their answers, which only grows."""

import datetime as dt
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import astuple, replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import msgspec

from doceval.core.jsontext import decode_own, encode, own_decoder, plain
from doceval.core.results import PastRun, RunResult
from doceval.core.units import ANSWERED, NETWORK_ERROR, Answer, RunInfo, Variant
from doceval.runs.database import DATABASE, connect_to_read, connect_to_write
from doceval.runs.record import RunRecord

# The fingerprint of answers that were imported, whose prompt and settings nobody here saw.
IMPORTED = ""

_COLUMNS = ", ".join(Answer.__struct_fields__)
_SELECT = f"SELECT {_COLUMNS} FROM answers WHERE setup = ?"
_INSERT = f"INSERT INTO answers (setup, {_COLUMNS}) VALUES (?{', ?' * len(Answer.__struct_fields__)})"
_BATCH = 200
_OF_VARIANT = "adapter = ? AND model = ? AND prompt_id = ?"
_decode_info = own_decoder(RunInfo)


class Setup(NamedTuple):
    """A variant under one prompt text and one set of settings. Changing either starts another."""

    id: int
    variant: Variant
    fingerprint: str
    # How many repeats were asked for; 0 for imports.
    repeats: int
    is_current: bool


class RunFolder:
    def __init__(self, database: sqlite3.Connection, path: Path) -> None:
        self._database, self.path = database, path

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

    def setups(self) -> list[Setup]:
        rows = self._database.execute(
            "SELECT id, adapter, model, prompt_id, fingerprint, repeats, is_current FROM setups "
            "ORDER BY adapter, model, prompt_id"
        )
        return [Setup(row[0], Variant(*row[1:4]), *row[4:]) for row in rows]

    def current(self) -> list[Setup]:
        return [setup for setup in self.setups() if setup.is_current]

    def save(self, setup: Setup, answers: Iterable[Answer]) -> None:
        with self._database as database:
            database.executemany(_INSERT, [(setup.id, *msgspec.structs.astuple(answer)) for answer in answers])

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

    def start_run(self, setup: Setup, info: RunInfo) -> None:
        with self._database as database:
            database.execute(
                "INSERT INTO runs (id, setup, info) VALUES (?, ?, ?)", (info.id, setup.id, encode(plain(info)).decode())
            )

    def finish_run(self, result: RunResult, source_hashes: dict[str, str]) -> None:
        """Later runs may add answers to the same setup, and `last_answer` keeps them out of this one."""
        figures = result.total_documents, result.overall_accuracy, result.total_cost_usd
        with self._database as database:
            database.execute(
                "UPDATE runs SET documents = ?, accuracy = ?, cost = ?, source_hashes = ?, "
                "last_answer = (SELECT coalesce(max(rowid), 0) FROM answers) WHERE id = ?",
                (*figures, encode(source_hashes).decode(), result.run_id),
            )

    def past_runs(self) -> list[PastRun]:
        listed = []
        for setup, info in self._infos():
            query = "SELECT documents, accuracy, cost FROM runs WHERE id = ? AND documents IS NOT NULL"
            unfinished = "SELECT count(DISTINCT case_id), NULL, sum(cost_usd) FROM answers WHERE setup = ?"
            figures = (
                self._database.execute(query, (info.id,)).fetchone()
                or self._database.execute(unfinished, (setup.id,)).fetchone()
            )
            documents, accuracy, cost = figures
            listed.append(
                PastRun(info.id, info.name, info.time, info.commit, documents, accuracy, cost, str(self.path))
            )
        return listed

    def _infos(self) -> list[tuple[Setup, RunInfo]]:
        """Every run, oldest first. Answers that were imported, or saved in format 1, count as a run of their own."""
        setups = {setup.id: setup for setup in self.setups()}
        rows = self._database.execute("SELECT setup, info FROM runs ORDER BY rowid").fetchall()
        changed = (self.path / DATABASE if (self.path / DATABASE).exists() else self.path).stat().st_mtime
        time, name = dt.datetime.fromtimestamp(changed, dt.UTC).isoformat(), self.path.resolve().name
        bare = [setups[key] for key in sorted(setups.keys() - {row[0] for row in rows})]
        return [
            (
                setup,
                RunInfo(
                    id=f"{name}.{setup.id}" if len(setups) > 1 else name,
                    name=setup.variant.name,
                    time=time,
                    variant=setup.variant,
                ),
            )
            for setup in bare
        ] + [(setups[key], _decode_info(info)) for key, info in rows]

    def record(self, run_id: str) -> RunRecord:
        """One run, as it was when it ended."""
        return self._record(*next(found for found in self._infos() if found[1].id == run_id), is_whole_setup=False)

    def current_records(self) -> list[RunRecord]:
        """For each variant, all the answers to its latest prompt and settings."""
        latest = dict(self._infos())
        return [self._record(setup, latest[setup], is_whole_setup=True) for setup in self.current()]

    def _record(self, setup: Setup, info: RunInfo, is_whole_setup: bool) -> RunRecord:
        query = "SELECT source_hashes, last_answer FROM runs WHERE id = ? AND last_answer IS NOT NULL"
        hashes, last = self._database.execute(query, (info.id,)).fetchone() or ("{}", None)
        last = None if is_whole_setup else last
        record = RunRecord(info, source_hashes=decode_own(hashes), files=[str(self.path / DATABASE)])
        repeats = set(range(1, setup.repeats + 1))
        rows = self._database.execute(
            f"{_SELECT} AND +rowid <= coalesce(?, rowid) ORDER BY case_id, rowid", (setup.id, last)
        )
        for case_id, found in groupby(rows, lambda row: row[0]):
            if last is None or case_id in record.source_hashes:
                record.add(case_id, history := [Answer(*row) for row in found])
                repeats.update(answer.repeat for answer in history)
        for case_id in sorted(record.source_hashes.keys() - set(record.names)):
            record.add(case_id, [])
        if last is None:
            record.info = replace(info, repeats=tuple(sorted(repeats)) or (1,))
        return record


@contextmanager
def open_to_write(path: Path) -> Iterator[RunFolder]:
    with connect_to_write(path) as database:
        yield RunFolder(database, path)


@contextmanager
def open_to_read(path: Path, *, as_copy: bool = False) -> Iterator[RunFolder]:
    """Reading never changes the folder. A copy may be written to, and is then thrown away."""
    with connect_to_read(path, as_copy) as database:
        yield RunFolder(database, path)
