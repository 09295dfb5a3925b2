"""Bring answers into a run folder, and take them out."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from doceval.errors import InputError
from doceval.harness.collecting import UnitFiles
from doceval.harness.evaluating import UnitTable, evaluate_setup
from doceval.harness.project import Project
from doceval.load.saved import export_row, read_import, read_unit_files
from doceval.model import Answer, Record, Variant
from doceval.stats.replies import ReplyTotals
from doceval.store.folder import IMPORTED, RunFolder, open_copy, open_for_writing
from doceval.types import RunResult


def import_answers(source: Path, results: Path) -> Counter[str]:
    """Counts the answers `written`, those `skipped`, and how many of the latter `differ` from the saved one."""
    # Read whole first, so that a broken line leaves the folder as it was.
    rows = list(read_import(source))
    with open_for_writing(results) as folder:
        _add(folder, _unit_files_to_add(folder, results))
        return _add(folder, rows)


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
                counts["differ"] += all(old.response != answer.response for old in blocking)
            else:
                earlier.append(answer)
                new.append(answer)
        folder.save(setup, new)
        counts["written"] += len(new)
    return counts


def _unit_files_to_add(folder: RunFolder, results: Path) -> Iterator[tuple[Variant, Answer]]:
    """A variant that has since been run here has taken over those of its unit files that still hold."""
    rerun = {setup.variant for setup in folder.current() if setup.fingerprint != IMPORTED}
    return ((variant, answer) for variant, answer, _ in read_unit_files(results) if variant not in rerun)


def reusable_unit_files(results: Path) -> UnitFiles:
    return {
        (variant, answer.case_id, answer.repeat, prompt_hash): answer
        for variant, answer, prompt_hash in read_unit_files(results)
        if answer.is_final and prompt_hash
    }


@contextmanager
def open_results(results: Path) -> Iterator[RunFolder]:
    """A run folder, a folder of structeval's unit files, or both."""
    with open_copy(results) as folder:
        _add(folder, _unit_files_to_add(folder, results))
        if not folder.current():
            raise InputError(f"{results}: no answers found")
        yield folder


def export_answers(folder: RunFolder) -> Iterator[Record]:
    for setup in folder.current():
        for answer in folder.everything(setup):
            if answer.is_final:
                yield export_row(setup.variant, answer)


def evaluate_folder(project: Project, folder: RunFolder, table: UnitTable) -> tuple[list[RunResult], Record]:
    """Returns each variant's result, and the content of summary.json."""
    setups = folder.current()
    if superseded := folder.superseded():
        project.notes.append(
            f"{superseded:,} answers to earlier prompts or settings are kept in the folder, but not scored."
        )
    results, totals = zip(*(evaluate_setup(project, folder, setup, None, table) for setup in setups), strict=True)
    names = Counter(result.extractor_name for result in results)
    variants = []
    for setup, result in zip(setups, results, strict=True):
        variant = setup.variant
        if names[result.extractor_name] > 1:
            result.extractor_name += f" ({variant.adapter})"
        identity = {
            "name": result.extractor_name,
            "adapter": variant.adapter,
            "model": variant.model,
            "prompt_id": variant.prompt_id,
        }
        variants.append(identity | (result.reply_metrics or {}) | {"accuracy_interval": result.accuracy_interval})
    pooled = ReplyTotals()
    for part in totals:
        pooled.merge(part)
    return list(results), pooled.summary() | {"variants": variants}
