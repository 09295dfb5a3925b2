"""Compare runs document by document, and say which gaps are real."""

from collections.abc import Sequence
from itertools import combinations

from doceval.core.comparison import SIGNIFICANCE, Comparison, Gap, Standing
from doceval.core.results import RunResult
from doceval.stats.changes import Contrast, GradedDocument
from doceval.stats.gaps import TIE, Changes, adjusted_p_values, documents_needed, p_value
from doceval.stats.suspects import Agree, Suspects

# The positions of two runs, the earlier first.
RunPair = tuple[int, int]


def compare(runs: Sequence[RunResult], ids: Sequence[str], gated: Sequence[RunPair], agree: Agree) -> Comparison:
    """The runs all have the documents `ids`, in that order. `gated` holds each candidate with its baseline."""
    names = [run.extractor_name for run in runs]
    overall = {pair: Changes(len(ids)) for pair in combinations(range(len(runs)), 2)}
    contrasts = {(a, b): Contrast(runs[a], runs[b]) for a, b in gated}
    suspects = Suspects(agree)
    for position, at in enumerate(sorted(range(len(ids)), key=ids.__getitem__)):
        graded = [GradedDocument(run.documents[at * run.repeats : (at + 1) * run.repeats]) for run in runs]
        for (a, b), changes in overall.items():
            changes.add(position, graded[b].credit - graded[a].credit, graded[a].repeats[0].fields_labelled)
        for (a, b), contrast in contrasts.items():
            contrast.add(position, graded[a], graded[b])
        suspects.add(graded[0].repeats[0], [one.wrong for one in graded])
    suspect_count, suspect_labels = suspects.ranked(names, runs[0].by_field)
    gaps = _gaps(names, overall, len(ids))
    changed = [contrast.finish(gaps[pair], overall[pair], len(contrasts)) for pair, contrast in contrasts.items()]
    first = gaps[gated[0] if gated else (0, 1)]
    return Comparison(
        difference=first.difference,
        interval=first.interval,
        p_value=first.p_value,
        regression=any(change.is_worse or change.worse_fields for change in changed),
        documents=len(ids),
        ranking=_ranking(runs, list(gaps.values())),
        gaps=list(gaps.values()),
        changes=changed,
        suspect_label_count=suspect_count,
        suspect_labels=suspect_labels,
        results=list(runs),
    )


def _gaps(names: list[str], overall: dict[RunPair, Changes], documents: int) -> dict[RunPair, Gap]:
    gaps = {}
    adjusted_values = adjusted_p_values([one.change for one in overall.values()])
    for ((a, b), one), adjusted in zip(overall.items(), adjusted_values, strict=True):
        is_real = adjusted <= SIGNIFICANCE
        needed = None if is_real else documents_needed(one.change, documents)
        gaps[a, b] = Gap(
            names[a], names[b], one.difference, one.interval(), p_value(one.change), adjusted, is_real, needed
        )
    return gaps


def _ranking(runs: Sequence[RunResult], gaps: list[Gap]) -> list[Standing]:
    ranking = []
    for run in sorted(runs, key=lambda run: -run.overall_accuracy):
        name = run.extractor_name
        rank = 1 + sum(other.overall_accuracy > run.overall_accuracy + TIE for other in runs)
        tied = [gap.b if gap.a == name else gap.a for gap in gaps if name in (gap.a, gap.b) and not gap.real]
        accuracy = run.overall_accuracy, run.accuracy_interval, run.mean_document_accuracy
        ranking.append(Standing(name, rank, *accuracy, run.failed, run.avg_cost_per_doc_usd, run.mean_latency_s, tied))
    return ranking
