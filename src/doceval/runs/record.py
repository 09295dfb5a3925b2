"""A run's record: what the extractor said, from which its score follows under any labels and rules."""

import datetime as dt
import math
import subprocess
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from doceval.core.errors import InputError
from doceval.core.jsontext import scrub
from doceval.core.spool import Spool
from doceval.core.units import FUNCTION_ADAPTER, NETWORK_ERROR, NO_RESULT, Answer, Object, RunInfo, Variant
from doceval.datasets.cases import Dataset
from doceval.datasets.entries import Entries, Entry
from doceval.datasets.names import pair_names
from doceval.datasets.rows import NO_KEYS, RowKeys, is_path
from doceval.extractors.prices import price_saved


@dataclass
class RunRecord:
    info: RunInfo
    # The cases that the run was asked about, and everything that came back for each, oldest first.
    names: list[str] = field(default_factory=list)
    histories: Spool[list[Answer]] = field(default_factory=lambda: Spool(list[Answer]))
    # The hash of each document that the run read, by name.
    source_hashes: dict[str, str] = field(default_factory=dict)
    # A report's own copy of its labels.
    labels: Dataset | None = None
    # How many labelled documents the run itself left out, by the reason.
    left_out: dict[str, int] = field(default_factory=dict)
    # For predictions, which are named as loosely as labels, and must cover them all.
    predictions: Entries | None = None
    # Anyone may have written a report, so the code that it names is not run on its word.
    is_report: bool = False
    # The files read, which no report may replace.
    files: list[str] = field(default_factory=list)
    # The variants in its folder that got no answers, and were set aside.
    retired: list[str] = field(default_factory=list)
    # Whether it was raced, and has not done every document.
    is_stopped: bool = False

    def add(self, name: str, history: list[Answer]) -> None:
        self.names.append(name)
        self.histories.append(history)

    def partners(self, dataset: Dataset) -> list[int | None]:
        """For each case of a dataset, its place in this record."""
        if self.predictions:
            return pair_names(dataset.names, self.names, dataset.where, self.predictions.where)
        places = {name: at for at, name in enumerate(self.names)}
        partners = [places.pop(case_id, None) for case_id in dataset.ids]
        if places and None in partners and not dataset.is_texts:
            # An id follows the labels' spelling of a name, and grows when a second document has its stem.
            spare, lonely = list(places), [at for at, partner in enumerate(partners) if partner is None]
            with suppress(InputError):
                for at, other in zip(
                    lonely, pair_names([dataset.names[at] for at in lonely], spare, str, str), strict=True
                ):
                    partners[at] = None if other is None else places[spare[other]]
        return partners

    def history(self, at: int) -> list[Answer]:
        return [_prediction(self.predictions.entries[at])] if self.predictions else self.histories[at]

    def source_hash(self, at: int) -> str:
        """Of the document as the run saw it; empty if that is not known."""
        if self.predictions:
            return ""
        known = self.source_hashes.get(self.names[at])
        return known or next((answer.source_hash for answer in reversed(self.history(at))), "")


def standing_answers(history: Sequence[Answer], case_id: str, repeats: Iterable[int], source_hash: str) -> list[Answer]:
    """For each repeat, the first final answer or else the latest failure, with the cost of every try."""
    answers = []
    for repeat in repeats:
        tries = [one for one in history if one.repeat == repeat and one.source_hash in (source_hash, "")]
        if len(tries) == 1:
            answers.append(tries[0])
        elif tries:
            costs = [one.cost_usd for one in tries if one.cost_usd is not None]
            standing = next((one for one in tries if one.is_final), tries[-1])
            lost = sum(one.unpriced_attempts for one in tries)
            answers.append(replace(standing, cost_usd=sum(costs) if costs else None, unpriced_attempts=lost))
        else:
            answers.append(Answer(case_id, repeat, source_hash, NO_RESULT, error="no answer"))
    return answers


def new_info(name: str, variant: Variant, **facts: Any) -> RunInfo:
    """The record of a run that starts now."""
    now = dt.datetime.now(dt.UTC).isoformat()
    return RunInfo(id=time.strftime("%Y-%m-%dT%H-%M-%S"), name=scrub(name), time=now, variant=variant, **facts)


def git_commit() -> str | None:
    with suppress(OSError):
        found = subprocess.run(["git", "rev-parse", "--verify", "HEAD"], stdin=subprocess.DEVNULL, capture_output=True)
        return None if found.returncode else found.stdout.decode().strip()
    return None


def read_predictions(
    source: Any, name: str | None = None, encoding: str | None = None, keys: RowKeys = NO_KEYS
) -> RunRecord:
    entries = Entries(source, "predictions", encoding, keys=keys)
    name = scrub(name or (Path(source).resolve().stem if is_path(source) else "predictions"))
    info = new_info(name, Variant(FUNCTION_ADAPTER, name))
    return RunRecord(info, entries.names, predictions=entries, files=entries.files)


def _prediction(entry: Entry) -> Answer:
    answer = Answer(entry.name, 1, "", response=entry.fields)
    if facts := entry.metadata:
        answer.cost_usd, answer.latency_s = (_amount(facts, key, entry.where) for key in ("cost_usd", "duration_s"))
        if priced := price_saved(facts if answer.cost_usd is None else facts | {"model": None}):
            answer.input_units, answer.output_units = priced["input_units"], priced["output_units"]
            answer.cost_usd = priced["cost_usd"] if answer.cost_usd is None else answer.cost_usd
        if facts.get("error"):
            answer.status, answer.error = NETWORK_ERROR, str(facts["error"])
    return answer


def _amount(facts: Object, key: str, where: str) -> float | None:
    if facts.get(key) is None:
        return None
    try:
        if 0 <= (amount := float(facts[key])) < math.inf:
            return amount
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"{where}: __meta__.{key} must be a number from 0, not {facts[key]!r}")
