"""Score several runs under one set of labels and rules, on the documents that they share, and compare them."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from doceval.core.comparison import Comparison
from doceval.core.errors import InputError
from doceval.core.language import speaking
from doceval.core.results import RunResult
from doceval.core.scorecard import DocResult
from doceval.core.usercode import import_named, import_own
from doceval.core.verdict import Verdict
from doceval.datasets.rows import RowKeys, is_path
from doceval.reports.conclusions import regressions
from doceval.reports.words import losses, unread
from doceval.runs.confidence import add_agreement
from doceval.runs.evaluating import score_record
from doceval.runs.history import open_run
from doceval.runs.placing import SourceCache
from doceval.runs.project import Inputs, Project, SchemasById, is_input, load_project, project_of
from doceval.runs.record import RunRecord
from doceval.runs.sharedkeys import require_shared_keys
from doceval.sources.ocr import has_ocr

_CHANGED = "with different content in different runs"


def compare_results(
    project: Project, results: Sequence[RunResult], gated: Sequence[tuple[int, int]] | None = None
) -> Comparison:
    """The results must all be of this project. Unless `gated` pairs them otherwise, the first is the baseline."""
    from doceval.stats.comparison import compare

    def agree(unit: DocResult, one: Verdict, other: Verdict) -> bool:
        matcher = project.matcher(unit.id)
        column = matcher.columns.at(one.path)
        return matcher.same(column, matcher.read(column, one.output), matcher.read(column, other.output))

    pairs = [(0, at) for at in range(1, len(results))] if gated is None else gated
    comparison = compare(results, project.ids, pairs, agree)
    add_agreement(project, results)
    if project.corrections:
        project.corrections.drop_settled(comparison)
    return comparison


@dataclass
class Lineup:
    """The records to compare, and which of them are judged against which."""

    records: list[RunRecord]
    # The positions of each baseline and its candidate.
    gated: list[tuple[int, int]]
    # The names of baselines that a later run lacks, and of candidates that have no baseline.
    dropped: list[str]
    new: list[str]


def line_up(sources: Sequence[Any], encoding: str | None, keys: RowKeys) -> Lineup:
    """Each model and prompt is judged against its namesake in the first source; a lone baseline serves any name."""
    groups = [open_run(source, encoding, keys) for source in sources]
    records = [record for group in groups for record in group]
    if len(records) < 2:
        raise InputError("a comparison needs at least two runs")
    places = [os.fspath(one) if is_path(one) else "" for one, group in zip(sources, groups, strict=True) for _ in group]
    first, *later = groups if len(groups) > 1 else [[record] for record in records]
    baselines = {record.info.name: at for at, record in enumerate(first)}
    lineup, start = Lineup(records, [], [], []), len(first)
    for group in later:
        names = {record.info.name: at for at, record in enumerate(group, start)}
        start += len(group)
        if len(first) == 1 and first[0].info.name not in names:
            lineup.gated += [(0, at) for at in names.values()]
        else:
            lineup.gated += [(baselines[name], at) for name, at in names.items() if name in baselines]
            lineup.new += [name for name in names if name not in baselines]
            lineup.dropped += [name for name in baselines if name not in names]
    tell_apart(records, places)
    return lineup


def tell_apart(records: list[RunRecord], places: list[str]) -> None:
    """Runs that share a name get their source's as well, or failing that a number."""
    for hints in (places, range(1, len(records) + 1)):
        counts = Counter(record.info.name for record in records)
        for record, hint in zip(records, hints, strict=True):
            if counts[name := record.info.name] > 1 and hint:
                record.info = replace(record.info, name=f"{name} ({hint})")


def choose_project(records: Sequence[RunRecord], given: Inputs) -> tuple[Project, str]:
    """The labels and rules that are given, or else those of the newest run that has labels. Says which they are."""
    labelled = [record for record in records if record.labels or _label_file(record)]
    newest = _newest(labelled)
    # A run that was made without labels has its documents and rules all the same.
    ruling = newest or _newest([record for record in records if not record.predictions])
    inputs = with_rules_of(ruling, given) if ruling else given
    with_documents = _newest([record for record in records if _existing(record.info.paths.docs)])
    if with_documents and not inputs.docs and not (ruling and ruling.info.paths.dataset):
        inputs = replace(inputs, docs=with_documents.info.paths.docs)
    if given.labels is not None or given.dataset is not None:
        named = given.dataset if given.labels is None else given.labels
        inputs = replace(inputs, docs=given.docs) if given.dataset is not None else inputs
        whose = f"the labels in {named}" if is_path(named) else "the labels given"
        return load_project(inputs, need_documents=False), whose
    if newest is None:
        raise InputError("none of the runs has labels; give --labels or --dataset")
    if file := _label_file(newest):
        paths = newest.info.paths
        project = load_project(replace(inputs, labels=paths.labels, dataset=paths.dataset), need_documents=False)
        # Another dataset may have taken the file's name.
        if not newest.labels or any(at is not None for at in newest.partners(project.dataset)):
            return project, f"the labels in {_nearest(file)}"
    assert newest.labels
    return project_of(replace(inputs, docs=None), newest.labels), f"the labels kept with {newest.info.name}"


def _newest(records: Sequence[RunRecord]) -> RunRecord | None:
    return max(reversed(records), key=lambda record: record.info.time, default=None)


def _nearest(path: str) -> str:
    return path.removeprefix(os.path.join(os.getcwd(), ""))


def _label_file(record: RunRecord) -> str | None:
    path = record.info.paths.labels
    return path if is_input(path) else _existing(record.info.paths.dataset)


def _existing(path: str | None) -> str | None:
    return path if path and (os.path.isfile(path) or os.path.isdir(path)) else None


def with_rules_of(record: RunRecord, given: Inputs) -> Inputs:
    """A file that is still there counts as it is now. For one that is gone, the record has a copy."""
    info = record.info
    inputs = replace(
        given,
        docs=given.docs or _existing(info.paths.docs),
        date_order=given.date_order or info.date_order,
        decimal=given.decimal or info.decimal,
        ocr=given.ocr or (info.ocr and has_ocr()),
    )
    # Its keys and encoding are those of its own label file, and say nothing of another.
    is_own = (given.paths.labels or given.paths.dataset or "") == (info.paths.labels or info.paths.dataset)
    if is_own or (given.labels is None and given.dataset is None):
        keys = given.keys._replace(id=given.keys.id or info.id_key, label=given.keys.label or info.label_key)
        inputs = replace(inputs, keys=keys, encoding=given.encoding or info.encoding)
    if given.schema is not None:
        return inputs
    schema = _existing(info.paths.schema) or (SchemasById(info.schemas) if info.schemas else info.schema)
    return replace(inputs, schema=schema, import_function=import_own if record.is_report else import_named)


def compare_records(
    project: Project, lineup: Lineup, labels: str, allow_different: bool, allow_missing: bool
) -> Comparison:
    records = lineup.records
    chosen, left_out, changed = _shared_documents(project, records, allow_different)
    reasons = [
        f"{len(ids):,} {reason} ({', '.join(ids[:3])}{', …' * (len(ids) > 3)})" for reason, ids in left_out.items()
    ]
    if not chosen:
        hint = ". --allow-different pairs documents whose content has changed" * (_CHANGED in left_out)
        raise InputError(f"the runs share no labelled document: {'; '.join(reasons)}{hint}")
    project = replace(project, chosen=chosen)
    source_cache = SourceCache()
    results = [score_record(project, record, source_cache=source_cache)[0] for record in records]
    unshared = require_shared_keys(project, results)
    comparison = compare_results(project, results, lineup.gated)
    comparison.left_out = left_out
    coverage = f"Compared on {len(chosen):,} of {len(project.dataset.ids):,} labelled documents, under {labels}."
    comparison.notes = [coverage + (f" Left out: {'; '.join(reasons)}." if reasons else "")]
    comparison.notes += project.corrections.notes if project.corrections else []
    comparison.notes += [line for result in comparison.results for line in losses(result)] + unread(results) + unshared
    if changed:
        comparison.notes.append(f"Warning: {len(changed):,} documents {_CHANGED} were paired, such as {changed[0]}.")
    if lineup.new:
        comparison.notes.append(f"With no baseline of their name, these are not gated: {', '.join(lineup.new)}.")
    missing = list(_missing(project, lineup, len(left_out.get(_CHANGED, ()))))
    comparison.notes += [f"Warning: {problem}." for problem in missing]
    with speaking("en"):
        comparison.failed_gates = regressions(comparison)
    if not allow_missing:
        comparison.failed_gates += [f"{problem}; --allow-missing accepts that" for problem in missing]
    if not lineup.gated:
        comparison.failed_gates.append("no model and prompt has a baseline of its name")
    return comparison


def _missing(project: Project, lineup: Lineup, changed: int) -> Iterator[str]:
    """What a gate did not see of the candidates. A baseline may lack documents that were added since."""
    for record in (lineup.records[at] for _, at in lineup.gated):
        lacking = 0 if record.predictions else record.partners(project.dataset).count(None)
        if lacking := lacking or (sum(record.left_out.values()) if project.dataset is record.labels else 0):
            yield f"{record.info.name} left out {lacking:,} of the labelled documents"
    if changed:
        yield f"the content of {changed:,} of the labelled documents has changed"
    if lineup.dropped:
        yield f"the baseline's {', '.join(lineup.dropped)} is not in a later run"


def _shared_documents(
    project: Project, records: Sequence[RunRecord], allow_different: bool
) -> tuple[list[int], dict[str, list[str]], list[str]]:
    """The cases to compare, those left out by their reason, and those compared though their content differs."""
    partners = [record.partners(project.dataset) for record in records]
    chosen, left_out, changed = [], defaultdict(list), []
    for index, case_id in enumerate(project.dataset.ids):
        places = [(record, found[index]) for record, found in zip(records, partners, strict=True)]
        # A label with no prediction is a failure, as in `score`. A run was never asked about a document that it lacks.
        absent = [record.info.name for record, at in places if at is None and not record.predictions]
        has_changed = len({record.source_hash(at) for record, at in places if at is not None} - {""}) > 1
        if absent:
            left_out["in no run" if len(absent) == len(records) else f"not in {', '.join(absent)}"].append(case_id)
        elif has_changed and not allow_different:
            left_out[_CHANGED].append(case_id)
        else:
            chosen.append(index)
            changed += [case_id] * has_changed
    unlabelled = (
        record.names[at]
        for record, found in zip(records, partners, strict=True)
        for at in sorted(set(range(len(record.names))).difference(found))
    )
    if names := list(dict.fromkeys(unlabelled)):
        left_out["with no label"] = names
    return chosen, dict(left_out), changed
