"""Bring answers into a run folder, and take them out."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from doceval.core.errors import InputError
from doceval.core.jsontext import scrub
from doceval.core.units import Answer, Object, Variant
from doceval.datasets.imports import export_row, import_rows, read_import, tidy_row, unit_files
from doceval.datasets.rows import is_path
from doceval.extractors.prices import price_saved
from doceval.runs.batches import batch_row, is_batch_row
from doceval.runs.folder import IMPORTED, RunFolder, open_to_read, open_to_write
from doceval.runs.record import RunRecord, standing_answers


def import_answers(source: Any, results: Path, model: str | None, prompt_id: str | None) -> Counter[str]:
    """Counts the answers `written`, those `skipped`, and how many of the latter `differ` from the saved one."""
    # Read whole first, so that a broken line leaves the folder as it was.
    if not (rows := list(read_import(_completed(source, model, prompt_id)))):
        raise InputError(f"{source if is_path(source) else 'the answers'}: no answers found")
    with open_to_write(results) as folder:
        if any(unit_files(results)) and source != results:
            _add_unit_files(folder)
        return _add(folder, rows)


def _completed(source: Any, model: str | None = None, prompt_id: str | None = None) -> Iterator[tuple[str, Object]]:
    """Import rows, each with a model, a prompt id and, if its tokens have a price, a cost."""
    fallback = model or (scrub(Path(source).stem) if is_path(source) else "imported")
    defaults = {"model": fallback, "prompt_id": prompt_id or ""}
    batch: list[tuple[str, Object]] = []
    for where, given in import_rows(source):
        if is_batch_row(given):
            batch.append((where, batch_row(given, where)))
            continue
        row = tidy_row(given)
        row |= {key: value for key, value in defaults.items() if row.get(key) in (None, "")}
        # A command's units are characters.
        if row.get("cost_usd") in (None, "") and row.get("adapter") != "command":
            row |= price_saved(row)
        yield where, row
    # A failed request names no model, but it must count against the model that the others name.
    named = next((row["model"] for _, row in batch if row.get("model")), fallback)
    yield from ((where, defaults | row | {"model": model or row.get("model") or named}) for where, row in batch)


def _add(folder: RunFolder, rows: Iterable[tuple[Variant, Answer]]) -> Counter[str]:
    by_variant = defaultdict(list)
    for variant, answer in rows:
        by_variant[variant].append(answer)
    counts = Counter({"written": 0, "skipped": 0})
    current = {setup.variant: setup for setup in folder.current()}
    for variant, answers in by_variant.items():
        setup = current.get(variant) or folder.begin(variant, IMPORTED, 0)
        saved: dict[tuple[str, int], list[Answer]] = defaultdict(list)
        for answer in folder.everything(setup):
            saved[answer.case_id, answer.repeat].append(answer)
        new = []
        for answer in answers:
            earlier = saved[answer.case_id, answer.repeat]
            rivals = [old for old in earlier if not answer.source_hash or old.source_hash in ("", answer.source_hash)]
            if blocking := [old for old in rivals if old.is_final or not answer.is_final]:
                counts["skipped"] += 1
                counts["differ"] += answer.is_final and all(old.response != answer.response for old in blocking)
            else:
                earlier.append(answer)
                new.append(answer)
        folder.save(setup, new)
        counts["written"] += len(new)
    return counts


def _add_unit_files(folder: RunFolder) -> None:
    """A variant that has since been run here has left its unit files behind."""
    rerun = {setup.variant for setup in folder.current() if setup.fingerprint != IMPORTED}
    _add(folder, (row for row in read_import(_completed(folder.path)) if row[0] not in rerun))


def open_results(results: Path) -> tuple[list[RunRecord], int]:
    """The records in a run folder or among structeval's unit files, and how many answers newer ones have replaced."""
    has_unit_files = any(unit_files(results))
    with open_to_read(results, as_copy=has_unit_files) as folder:
        if has_unit_files:
            _add_unit_files(folder)
        if not folder.current():
            raise InputError(f"{results}: no answers found")
        return folder.current_records(), folder.superseded()


def export_rows(records: Iterable[RunRecord]) -> Iterator[Object]:
    """A unit that only failed has a row too, or a repeat that failed throughout would no longer count."""
    for record in records:
        for history in record.histories:
            tries = defaultdict(list)
            for answer in history:
                tries[answer.repeat, answer.source_hash].append(answer)
            for (repeat, source_hash), own in tries.items():
                yield export_row(record.info.variant, *standing_answers(own, own[0].case_id, [repeat], source_hash))
