"""The view of one run. Every figure links to the values or documents behind it."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from doceval.core.confidence import Confidence
from doceval.core.figures import dollars, local_time, percent, seconds
from doceval.core.language import counted, phrase, translate
from doceval.core.results import RunResult, SuspectLabel
from doceval.core.units import Object
from doceval.reports import words
from doceval.reports.confidence import calibration_table, confidence_lines
from doceval.reports.tables import lists_table
from doceval.views.indexed import failure_reason
from doceval.views.parts import axis, diff, documents_counted, figure, link

_REPLY_RATES = {
    "readable_rate": ("Readable replies", link("documents", "is unreadable")),
    "structure_pass_rate": ("Pass structure", link("documents", "fails structure")),
    "evidence_pass_rate": ("Pass evidence", link("documents", "fails evidence")),
    "quote_contains_value_rate": ("Quotes that hold their value", link("documents", "quote lacks its value")),
    "unsupported_fill_rate": ("Filled where the label is empty", link("values", "label is empty")),
    "repeat_field_consistency": ("Same across repeats", link("documents", "differs between repeats")),
}


def run_view(result: RunResult) -> Object:
    """Needs none of the result's documents, so a large run's opens at once."""
    fields = sorted(result.by_field.items(), key=lambda item: (item[1].accuracy_interval[1], item[1].accuracy))
    slices = [one for groups in result.slices.values() for one in groups]
    failures = Counter(failure_reason(one["error"]) for one in result.errors[len(words.unpaired(result)) :])
    info = result.record
    about = [documents_counted(result.total_documents)]
    about[0] += phrase(" × {count} repeats", count=result.repeats) * (result.repeats > 1)
    about += (
        [local_time(info.time), *([phrase("commit {id}", id=info.commit[:7])] if info.commit else [])] if info else []
    )
    return {
        "name": result.extractor_name,
        "accuracy": figure(result.overall_accuracy, result.accuracy_interval),
        "counts": words.headline(result, with_share=False),
        "about": " · ".join(about),
        "notes": words.cautions(result),
        "fixes": [
            {
                "field": fix.field,
                "why": words.sentence(words.meaning(fix.cause), words.remedy(result, fix)),
                "text": words.points_lost(fix),
                "count": counted(fix.count, "{count} value", "{count} values"),
                "length": fix.points / (result.fix_first[0].points or 1),
                "link": link("values", f"field: {fix.field}", f"cause: {fix.cause}"),
            }
            for fix in result.fix_first
        ],
        "fields": {
            "axis": axis([stats.accuracy_interval for _, stats in fields]),
            "rows": [
                _row(
                    name,
                    phrase("{count} of {total} wrong", count=stats.total - stats.correct, total=stats.total),
                    figure(stats.accuracy, stats.accuracy_interval),
                    f"field: {name}",
                )
                for name, stats in fields
            ],
        },
        "slices": {
            "axis": axis([one.accuracy_interval for one in slices]),
            "rows": [
                _row(
                    f"{key}: {one.value}",
                    documents_counted(one.documents),
                    figure(one.accuracy, one.accuracy_interval),
                    f"{key}={one.value}",
                )
                for key, groups in result.slices.items()
                for one in groups
            ],
        },
        "lists": [{"cells": row, "link": link("values", f"list: {row[0]}")} for row in lists_table(result)],
        "failures": [
            {"name": translate(reason), "text": f"{count:,}", "link": link("documents", f"failure: {reason}")}
            for reason, count in failures.most_common()
        ],
        "facts": [{"name": phrase(name), "text": text, "link": target} for name, text, target in _facts(result)],
        "confidence": result.confidence and _confidence(result.confidence),
        "suspects": suspects_view(result.suspect_labels),
        "unpaired": [{"name": one["filename"], "text": translate(one["error"])} for one in words.unpaired(result)],
        "rules": list(map(translate, result.rules)),
        "filters": {
            "values": {
                phrase("Any field"): [
                    (f"field: {name}", name) for name, stats in fields if stats.correct < stats.total
                ],
                phrase("Any cause"): [(f"cause: {cause}", words.meaning(cause)) for cause in result.errors_by_cause],
            },
            "documents": {
                phrase("Any outcome"): [(tag, phrase(tag)) for tag in ("with mistakes", "all right", "failed")]
            },
        },
    }


def _confidence(found: Confidence) -> Object:
    view: Object = {"lines": list(confidence_lines(found))}
    if found.curve:
        bottom = min(
            math.floor(20 * min(found.target_precision or 1, *(one.precision for one in found.curve))) / 20, 0.95
        )
        view["curve"] = {
            "marks": [
                {"x": one.accepted_share, "y": one.precision, "isChosen": one.threshold == found.threshold}
                for one in found.curve
            ],
            "levels": [(share, f"{100 * share:.3g}%") for share in (bottom, (bottom + 1) / 2, 1)],
            "ticks": [(share, percent(share, 0)) for share in (0, 0.25, 0.5, 0.75, 1)],
            "target": found.target_precision,
        }
        view["fields"] = calibration_table(found)
    return view


def _row(name: str, detail: str, accuracy: Object, tag: str) -> Object:
    return {"name": name, "detail": detail, "figure": accuracy, "link": link("values", tag)}


def _facts(result: RunResult) -> Iterator[tuple[str, str, Object]]:
    units = result.successful + result.failed
    yield "Documents all right", words.part_of(result.perfect_documents, units), link("documents", "with mistakes")
    if result.failed:
        yield "Accuracy where answered", percent(result.answered_accuracy), link("values", "answered")
    yield "Precision", percent(result.precision), link("values", "given")
    yield "Recall", percent(result.recall), link("values", "labelled")
    if checked := result.wrong_values_in_source + result.wrong_values_not_in_source:
        absent = words.part_of(result.wrong_values_not_in_source, checked)
        yield "Wrong values not in the document", absent, link("values", "not in the document")
    for key, (name, target) in _REPLY_RATES.items():
        if (rate := (result.reply_metrics or {}).get(key)) is not None:
            yield name, percent(rate), target
    if result.empty_baseline:
        yield "An empty output would score", percent(result.empty_baseline), link("documents")
    if result.total_cost_usd is not None:
        costs = {"total": words.total_cost(result), "each": dollars(result.avg_cost_per_doc_usd)}
        yield "Cost", phrase("{total} ({each} each)", **costs), link("documents")
    if result.mean_latency_s:
        yield "Mean latency", seconds(result.mean_latency_s), link("documents")


def suspects_view(suspects: Sequence[SuspectLabel]) -> list[Object]:
    """Those of one pattern together, in the order of their best."""
    groups: dict[object, Object] = {}
    for one in suspects:
        label, value = diff(one.label, one.agreed_value, 40)
        title = f"{translate(one.pattern)} ({one.pattern_count:,})" if one.pattern_count > 1 else ""
        group = groups.setdefault(title or (one.id, one.field), {"title": title, "rows": []})
        says = [(name, diff(one.label, output, 40)[1]) for name, output in one.outputs.items()]
        group["rows"].append(
            {
                "doc": one.id,
                "name": one.doc,
                "field": one.field,
                "label": label,
                "output": value,
                "why": translate(one.reason),
                "says": says,
            }
        )
    return list(groups.values())
