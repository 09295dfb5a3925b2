"""Score a run: as its answers arrive, or from its record. No model is called."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from doceval.core.errors import InputError
from doceval.core.files import sha256
from doceval.core.results import RunResult
from doceval.core.scorecard import DocResult
from doceval.core.spool import Spool
from doceval.core.units import FUNCTION_ADAPTER, NO_RESULT, Answer, Case, RunInfo
from doceval.datasets.cases import NO_DOCUMENT, NO_LABEL
from doceval.outputs.parsers import Parser, find_parser, recall_parser
from doceval.runs.confidence import own_confidence
from doceval.runs.grading import grade, unscored
from doceval.runs.placing import Placer, Placing, SourceCache
from doceval.runs.project import Project
from doceval.runs.record import RunRecord, standing_answers
from doceval.sources.text import readable_bytes
from doceval.stats.totals import Totals


class Scoring:
    """Grades each case of one variant once, in any order, and adds them up in the dataset's."""

    def __init__(
        self,
        project: Project,
        info: RunInfo,
        parser: Parser | None,
        *,
        with_labels: bool = True,
        with_replies: bool = False,
        source_cache: SourceCache | None = None,
    ) -> None:
        self._project, self._info, self._with_labels = project, info, with_labels
        self._are_replies, self._repeats = info.variant.adapter != FUNCTION_ADAPTER, len(info.repeats)
        self._units: Spool[DocResult] = Spool(DocResult, length=len(project) * self._repeats, megabytes=96)
        self._parser, self._placing = parser, Placing(project, source_cache)
        self._added, self._early, self._has_confidences = 0, set[int](), False
        self.totals = Totals(with_replies or self._are_replies)

    def add(self, position: int, case: Case, answers: Sequence[Answer], data: bytes | None = None) -> list[DocResult]:
        """`data` is the document, if it has been read."""
        if self._with_labels:
            placer = Placer(self._placing, case, data)
            units = grade(self._project.matcher(case.id), case, answers, self._are_replies, placer, self._parser)
        else:
            units = [unscored(case, answer) for answer in answers]
        for at, unit in enumerate(units, position * self._repeats):
            self._units.put(at, unit)
            self._has_confidences |= unit.has_confidences
        self._early.add(position)
        while self._added in self._early:
            start = self._added * self._repeats
            self.totals.add(units if self._added == position else self._units[start : start + self._repeats])
            self._early.remove(self._added)
            self._added += 1
        return units

    def result(self, unpaired: list[dict[str, str]]) -> RunResult:
        result = self.totals.result(self._info, self._units.simplest(), unpaired)
        result.rules, result.rules_digest = self._project.rules
        self._placing.report(result)
        if self._with_labels:
            result.confidence = own_confidence(self._project, result, self._has_confidences)
        if self._project.corrections:
            self._project.corrections.drop_settled(result)
        result.notes = list(self._project.notes)
        left_out = {
            "with no file": sum(one["error"] == NO_DOCUMENT for one in self._project.dataset.unpaired),
            "beyond --limit": self._project.beyond_limit,
        }
        result.left_out = {reason: count for reason, count in left_out.items() if count and self._with_labels}
        if not self._with_labels:
            result.overall_accuracy = float("nan")
        return result


def rules_for(project: Project, record: RunRecord) -> tuple[Project, Parser | None]:
    """How this record's answers are read."""
    if record.predictions and record.predictions.is_spreadsheet:
        rows = (entry.fields for entry in record.predictions.entries)
        project = replace(project, conventions=project.conventions.for_spreadsheet(rows))
    return project, find_parser(project.inputs.parser) or recall_parser(record.info.parser, record.is_report)


def score_record(
    project: Project, record: RunRecord, *, as_now: bool = False, source_cache: SourceCache | None = None
) -> tuple[RunResult, Totals]:
    """A unit with no answer is all wrong. With `as_now`, so is one whose document has changed since."""
    dataset, name = project.dataset, record.info.name
    if record.is_stopped:
        raise InputError(
            f"{name} has done only part of a race, so it has no score and can't be a baseline. "
            "To complete it, run it again in its run folder without --race or --baseline"
        )
    project, parser = rules_for(project, record)
    partners = record.partners(dataset)
    strangers = [record.names[at] for at in sorted(set(range(len(record.names))).difference(partners))]
    if record.predictions and len(strangers) == len(record.names):
        raise InputError(
            f"{record.predictions.place}: no prediction has the name of a label, such as {dataset.names[0]!r}"
        )
    scoring = Scoring(project, project.described(record.info), parser, with_replies=as_now, source_cache=source_cache)
    # For each unit with no answer: whether it has one to an earlier text.
    missing = Counter[bool]()
    for position, (index, case) in enumerate(zip(project.chosen, project, strict=True)):
        at = partners[index]
        history = [] if at is None else record.history(at)
        is_at_hand = as_now and (case.path is not None or case.text is not None)
        data, seen = None, ""
        if at is not None and not (is_at_hand or record.predictions):
            seen = record.source_hash(at)
        elif (data := readable_bytes(case)) is not None:
            seen = sha256(data)
            project.encodings.see(case, data)
        answers = standing_answers(history, case.id, record.info.repeats, seen)
        for answer in answers:
            answer.source_hash = answer.source_hash or seen
            if answer.status == NO_RESULT and record.predictions:
                answer.error = "No matching prediction found"
            elif answer.status == NO_RESULT:
                missing[as_now and any(old.repeat == answer.repeat for old in history)] += 1
        scoring.add(position, case, answers, data)
    if record.predictions:
        result = scoring.result([{"filename": other, "error": NO_LABEL} for other in strangers])
        result.notes += record.predictions.notes
        return result, scoring.totals
    result = scoring.result(dataset.unpaired)
    if missing:
        changed = f" ({missing[True]:,} because the text has changed since it was answered)" if missing[True] else ""
        result.notes.append(f"{name}: {missing.total():,} units have no answer{changed}, and count as wrong.")
    for variant in record.retired:
        result.notes.append(f"{variant} was run in this folder but got no answers, and is not scored.")
        result.left_out[f"for {variant}, which got no answers"] = len(project)
    if strangers and as_now:
        result.notes.append(
            f"{name}: {len(strangers):,} ids with answers are not in the dataset: {', '.join(strangers[:5])}."
        )
    return result, scoring.totals
