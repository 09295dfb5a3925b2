"""The run folder: one SQLite database of runs and their answers, which only grows."""

import datetime as dt
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import astuple, replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import msgspec

from doceval.core.jsontext import decode_own, encode, own_decoder, plain
from doceval.core.results import PastRun, RunResult
from doceval.core.units import ANSWERED, NETWORK_ERROR, Answer, RunInfo, Variant
from doceval.extractors.base import TIMEOUT
from doceval.runs.database import DATABASE, connect_to_read, connect_to_write, is_being_written
from doceval.runs.record import RunRecord

# The fingerprint of answers that were imported, whose prompt and settings nobody here saw.
IMPORTED = ""

_COLUMNS = ", ".join(Answer.__struct_fields__)
_SELECT = f"SELECT {_COLUMNS} FROM answers WHERE setup = ?"
_INSERT = f"INSERT INTO answers (setup, {_COLUMNS}) VALUES (?{', ?' * len(Answer.__struct_fields__)})"
_BATCH = 200
_OF_VARIANT = "adapter = ? AND model = ? AND prompt_id = ?"
# The hash of each file that a command names, or None for one that it writes.
Files = Mapping[str, str | None]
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

    def begin(
        self, variant: Variant, fingerprint: str, repeats: int, files: Files | None = None, *, fresh: bool = False
    ) -> Setup:
        """Make current the variant's latest setup that fits, or a new one. Its others keep their answers."""
        key, files = astuple(variant), dict(files or {})
        query = f"SELECT id, fingerprint, files FROM setups WHERE {_OF_VARIANT} ORDER BY id"
        rows = self._database.execute(query, key).fetchall()
        alike = {row[0]: decode_own(row[2]) for row in rows if row[1].partition("/")[0] == fingerprint}
        written = {name: None for known in alike.values() for name in known if known[name] is None}
        fitting = [number for number, known in alike.items() if known | written == files | written and not fresh]
        with self._database as database:
            if not fitting:
                # What follows a slash only tells apart the setups of one fingerprint.
                unique = f"{fingerprint}/{len(alike)}" if alike or fresh else fingerprint
                insert = "INSERT INTO setups (adapter, model, prompt_id, fingerprint, files) VALUES (?, ?, ?, ?, ?)"
                fitting = [database.execute(insert, (*key, unique, encode(files | written).decode())).lastrowid]
            database.execute(f"UPDATE setups SET is_current = (id = ?) WHERE {_OF_VARIANT}", (fitting[-1], *key))
            database.execute("UPDATE setups SET repeats = ? WHERE id = ?", (repeats, fitting[-1]))
        return next(setup for setup in self.current() if setup.variant == variant)

    def mark_written(self, setup: Setup, names: Iterable[str]) -> None:
        """The command writes these files itself, so their content does not count."""
        with self._database as database:
            update = "UPDATE setups SET files = json_set(files, ?, NULL) WHERE id = ?"
            database.executemany(update, [(f'$."{name}"', setup.id) for name in names])

    def retire_unanswered(self) -> None:
        """Set aside variants that never got an answer, such as a misspelt model, unless they are begun again."""
        with self._database as database:
            database.execute(
                "UPDATE setups SET is_current = 0 WHERE repeats > 0 AND NOT EXISTS "
                "(SELECT 1 FROM answers WHERE setup = setups.id AND status != ?)",
                (NETWORK_ERROR,),
            )

    def retired(self) -> list[Variant]:
        setups = self.setups()
        current = {setup.variant for setup in setups if setup.is_current}
        return list(dict.fromkeys(setup.variant for setup in setups if setup.variant not in current))

    def setups(self) -> list[Setup]:
        rows = self._database.execute(
            "SELECT id, adapter, model, prompt_id, fingerprint, repeats, is_current FROM setups "
            "ORDER BY adapter, model, prompt_id, id"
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

    def case_ids(self, setup: Setup) -> set[str]:
        return {row[0] for row in self._database.execute("SELECT case_id FROM answers WHERE setup = ?", (setup.id,))}

    def spent(self, setup: Setup, prompt_hashes: dict[str, str]) -> float:
        """A call whose reply never came counts as the dearest that did."""
        query = (
            "SELECT case_id, prompt_hash, total(cost_usd) + total(max(unpriced_attempts, error_type IS :timeout)) "
            "* (SELECT ifnull(max(cost_usd), 0) FROM answers WHERE setup = :setup) "
            "FROM answers WHERE setup = :setup GROUP BY 1, 2"
        )
        rows = self._database.execute(query, {"setup": setup.id, "timeout": TIMEOUT})
        return float(sum(cost for case_id, prompt, cost in rows if prompt_hashes.get(case_id, prompt) == prompt))

    def superseded(self) -> int:
        """How many answers belong to prompts or settings that have since changed, and were not carried over."""
        select = (
            "SELECT adapter, model, prompt_id, case_id, repeat, response, latency_s "
            "FROM answers JOIN setups ON setup = id WHERE status = ? AND"
        )
        query = f"SELECT count(*) FROM ({select} NOT is_current EXCEPT {select} is_current)"
        return int(self._database.execute(query, (ANSWERED, ANSWERED)).fetchone()[0])

    def start_run(self, setup: Setup, info: RunInfo, prompt_hashes: dict[str, str], documents: int) -> None:
        """`prompt_hashes` are those of the cases that have answers already."""
        with self._database as database:
            database.execute(
                "INSERT INTO runs (id, setup, info, prompt_hashes, planned) VALUES (?, ?, ?, ?, ?)",
                (info.id, setup.id, encode(plain(info)).decode(), encode(prompt_hashes).decode(), documents),
            )

    def finish_run(self, result: RunResult, source_hashes: dict[str, str]) -> None:
        """Later runs may add answers to the same setup, and `last_answer` keeps them out of this one."""
        figures = result.total_documents, result.overall_accuracy, result.total_cost_usd, result.mean_latency_s
        summary = encode(replace(result, documents=[], record=None))
        with self._database as database:
            database.execute(
                "UPDATE runs SET documents = ?, accuracy = ?, cost = ?, latency = ?, summary = ?, source_hashes = ?, "
                "last_answer = (SELECT coalesce(max(rowid), 0) FROM answers) WHERE id = ?",
                (*figures, summary, encode(source_hashes).decode(), result.run_id),
            )

    def summary(self, run_id: str) -> RunResult | None:
        """The figures that a run reported, without its documents. They can always be had again by scoring it."""
        query = "SELECT summary, info FROM runs WHERE id = ? AND accuracy IS NOT NULL"
        with suppress(msgspec.DecodeError):
            for summary, info in self._database.execute(query, (run_id,)).fetchall():
                result: RunResult = own_decoder(RunResult)(summary)
                return replace(result, record=_decode_info(info))
        return None

    def past_runs(self) -> list[PastRun]:
        listed, infos = [], self._infos()
        for setup, info in infos:
            query = "SELECT documents, accuracy, cost, latency, planned FROM runs WHERE id = ?"
            documents, accuracy, cost, latency, planned = (
                self._database.execute(query, (info.id,)).fetchone() or [None] * 5
            )
            if documents is None:
                query = "SELECT count(DISTINCT case_id), sum(cost_usd) FROM answers WHERE setup = ?"
                documents, cost = self._database.execute(query, (setup.id,)).fetchone()
            else:
                planned = None
            # The variants of one run share their id up to the dot.
            is_latest = info.id.partition(".")[0] == infos[-1][1].id.partition(".")[0]
            is_running = bool(planned) and is_latest and is_being_written(self.path)
            figures = documents, accuracy, cost, str(self.path), latency, planned, is_running
            listed.append(PastRun(info.id, info.name, info.time, info.commit, *figures))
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
        is_stopped, last = info.is_raced and last is None, None if is_whole_setup else last
        record = RunRecord(
            info, source_hashes=decode_own(hashes), files=[str(self.path / DATABASE)], is_stopped=is_stopped
        )
        record.retired = [variant.name for variant in self.retired()] if is_whole_setup else []
        prompts: dict[str, str] = {}
        query = "SELECT prompt_hashes FROM runs WHERE setup = ? AND (? OR id = ?) ORDER BY rowid"
        for (asked,) in self._database.execute(query, (setup.id, is_whole_setup, info.id)):
            prompts |= decode_own(asked)
        repeats = set(range(1, setup.repeats + 1))
        rows = self._database.execute(
            f"{_SELECT} AND +rowid <= coalesce(?, rowid) ORDER BY case_id, rowid", (setup.id, last)
        )
        for case_id, found in groupby(rows, lambda row: row[0]):
            if last is None or case_id in record.source_hashes:
                record.add(case_id, history := _to_prompt([Answer(*row) for row in found], prompts.get(case_id)))
                repeats.update(answer.repeat for answer in history)
        for case_id in sorted(record.source_hashes.keys() - set(record.names)):
            record.add(case_id, [])
        if last is None:
            record.info = replace(info, repeats=tuple(sorted(repeats)) or (1,))
        return record


def _to_prompt(history: list[Answer], prompt_hash: str | None) -> list[Answer]:
    """The answers to one prompt, by default the first that was sent, and then those whose prompt is not known."""
    wanted = prompt_hash or next((answer.prompt_hash for answer in history if answer.prompt_hash), None)
    return [answer for kept in (wanted, "") for answer in history if answer.prompt_hash == kept]


@contextmanager
def open_to_write(path: Path) -> Iterator[RunFolder]:
    with connect_to_write(path) as database:
        yield RunFolder(database, path)


@contextmanager
def open_to_read(path: Path, *, as_copy: bool = False) -> Iterator[RunFolder]:
    """Reading never changes the folder. A copy may be written to, and is then thrown away."""
    with connect_to_read(path, as_copy) as database:
        yield RunFolder(database, path)
