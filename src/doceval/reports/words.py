"""The sentences and figures that all reports share."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from doceval.core.comparison import SIGNIFICANCE, Change, Comparison, Gap
from doceval.core.figures import dollars, p_value, percent, points, seconds, span
from doceval.core.results import RunResult, SuspectLabel
from doceval.core.verdict import REMEDIES

SUSPECT_CAVEAT = "A suspect may be right, so read the document before changing a label."


def verdict(gap: Gap) -> str:
    evidence = f"95% interval {points(gap.interval[0])} to {points(gap.interval[1])}, {p_value(gap.p_value)}"
    size = f"{points(gap.difference)[1:]} points"
    if gap.real:
        return f"{gap.b} is {'better' if gap.difference > 0 else 'worse'} than {gap.a} by {size} ({evidence})."
    if not gap.difference:
        return f"{gap.b} and {gap.a} score the same ({evidence})."
    opening = f"{gap.b} is {size} {'ahead of' if gap.difference > 0 else 'behind'} {gap.a}"
    if gap.p_value <= SIGNIFICANCE:
        return f"{opening}: real if that was the one question ({evidence}), but among so many it may be chance."
    needed = (
        f" About {gap.documents_needed:,} documents would settle a gap of this size." if gap.documents_needed else ""
    )
    return f"{opening}, which may be noise ({evidence}).{needed}"


def regressions(comparison: Comparison) -> list[str]:
    return [
        sentence
        for change in comparison.changes
        for sentence in (verdict(replace(change.gap, real=True)) * change.is_worse, _field_drops(change))
        if sentence
    ]


def _field_drops(change: Change) -> str:
    drops = [
        f"{move.field} ({percent(move.before)} to {percent(move.after)})"
        for move in change.fields
        if move.field in change.worse_fields
    ]
    return f"{change.gap.b} is really worse than {change.gap.a} in {_some(drops)}." if drops else ""


def verdicts(comparison: Comparison) -> list[str]:
    """The first is the headline, which names every real drop against a baseline."""
    opening, *steps = _gap_verdicts(comparison)
    drops = [sentence for sentence in regressions(comparison) if sentence != opening]
    return [" ".join([opening, *drops[:4]]), *drops[4:], *steps]


def _gap_verdicts(comparison: Comparison) -> list[str]:
    """For two runs, their gap. For more: the leader, then each run against the next and the first it clearly beats."""
    if len(comparison.gaps) == 1:
        return [verdict(comparison.gaps[0])]
    leader, *others = comparison.ranking
    lines = [f"{leader.name} leads, and its lead over every other run is real."]
    if leader.tied_with:
        tied = "any other run" if len(leader.tied_with) == len(others) else ", ".join(leader.tied_with)
        lines = [f"{leader.name} scores highest, but can't be told apart from {tied}."]
    gaps = {(gap.a, gap.b): gap for found in comparison.gaps for gap in (found, reversed_gap(found))}
    for at, run in enumerate(comparison.ranking[:-1]):
        neighbour, *below = (gaps[other.name, run.name] for other in others[at:])
        clear = [gap for gap in below if gap.p_value <= SIGNIFICANCE and not neighbour.real]
        lines += map(verdict, [neighbour, *sorted(clear, key=lambda gap: not gap.real)[:1]])
    return lines


def reversed_gap(gap: Gap) -> Gap:
    return replace(gap, a=gap.b, b=gap.a, difference=-gap.difference, interval=(-gap.interval[1], -gap.interval[0]))


_CAUTIONS = {
    "unpaired": ("{count:,} unpaired, so not scored: {names}", "{count:,} 项未能配对，未计分：{names}"),
    "ambiguous": (
        "{count:,} ambiguous, and counted as wrong: another reading would match. "
        "Settle them with --date-order, --decimal or a schema rule.",
        "{count:,} 个值有歧义，按错误计：换一种读法即可匹配。请用 --date-order、--decimal 或字段规则指定读法。",
    ),
    "unscored": ("Output keys with no label, so not scored: {names}", "以下输出字段没有参考答案，未计分：{names}"),
    "partly": ("Not scored where the label lacks them: {names}", "以下字段在部分文档中没有参考答案，未计分：{names}"),
    "unfilled": ("Labelled, but never in any output: {names}", "以下字段有参考答案，但从未出现在输出中：{names}"),
}


def unpaired(result: RunResult) -> list[dict[str, str]]:
    """A run's errors start with what was not paired, and end with its failed units."""
    return result.errors[: len(result.errors) - result.failed]


def cautions(result: RunResult, language: str = "en") -> list[str]:
    """What a reader must know before trusting the headline."""
    unfilled = [name for name, stats in result.by_field.items() if stats.precision is None and stats.recall == 0]
    names = {
        "unpaired": [error["filename"] for error in unpaired(result)],
        "unscored": [key for key in result.unscored_keys if key not in result.by_field],
        "partly": [
            f"{key} has no label in {count:,} of {result.successful + result.failed:,} documents"
            for key, count in result.unscored_keys.items()
            if key in result.by_field
        ],
        "unfilled": unfilled if result.successful else [],
    }
    counts = {kind: len(found) for kind, found in names.items()} | {
        "ambiguous": result.errors_by_cause.get("ambiguous")
    }
    left_out = [f"{result.extractor_name}: {left_out_words(result.left_out)}."] if result.left_out else []
    return (
        left_out
        + result.notes
        + losses(result, language)
        + unread([result], language)
        + [
            texts[language == "zh"].format(count=counts[kind], names=_some(names.get(kind, [])))
            for kind, texts in _CAUTIONS.items()
            if counts[kind]
        ]
    )


_LOSSES = {
    "unreadable": (
        "{name}: {count:,} unreadable, and counted as wrong: {reasons}.",
        "{name}：{count:,} 个回答无法读取，按错误计：{reasons}。",
    ),
    "cost": (
        "{name}: {count:,} timed out at an unknown cost, so the bill may be higher than shown.",
        "{name}：{count:,} 次调用超时，费用未知，实际账单可能更高。",
    ),
}


def losses(result: RunResult, language: str = "en") -> list[str]:
    """The replies that could not be read, and the calls whose cost is not known."""
    reasons = "; ".join(f"{count:,} × {reason}" for reason, count in result.unreadable_reasons.items())
    counts = {"unreadable": sum(result.unreadable_reasons.values()), "cost": result.calls_of_unknown_cost}
    return [
        _LOSSES[kind][language == "zh"].format(name=result.extractor_name, count=count, reasons=reasons)
        for kind, count in counts.items()
        if count
    ]


_UNREAD = (
    "{:,} of the documents could not be read whole, so some values and quotes could not be checked.",
    "{:,} 份文档无法完整读取，部分值和引文未能核对。",
)
_NEEDING_OCR = (" --ocr would read {:,} of them.", "其中 {:,} 份可用 --ocr 读取。")


def unread(results: Iterable[RunResult], language: str = "en") -> list[str]:
    """Of several runs, for the one that needed the most such documents."""
    count, scans = max((result.unread_documents, result.documents_needing_ocr) for result in results)
    remedy = _NEEDING_OCR[language == "zh"].format(scans) * bool(scans)
    return [_UNREAD[language == "zh"].format(count) + remedy] if count else []


def total_cost(result: RunResult) -> str:
    """A plus marks a total that lacks some calls."""
    is_short = result.calls_of_unknown_cost or (
        result.total_cost_usd and (result.reply_metrics or {}).get("answers_without_cost")
    )
    if result.total_cost_usd is None:
        return "unknown" if is_short else dollars(None)
    return dollars(result.total_cost_usd) + "+" * bool(is_short)


def _some(names: list[str]) -> str:
    return ", ".join(names[:6]) + ", …" * (len(names) > 6)


def side_figures(result: RunResult) -> list[tuple[str, str]]:
    figures = [
        ("95% interval", span(result.accuracy_interval)),
        ("Answered documents only", percent(result.answered_accuracy)),
        ("Mean over documents", percent(result.mean_document_accuracy)),
        ("Precision / recall / F1", " / ".join(map(percent, (result.precision, result.recall, result.f1)))),
        ("An empty output would score", percent(result.empty_baseline)),
    ]
    if checked := result.wrong_values_in_source + result.wrong_values_not_in_source:
        figures.append(("Wrong values not in the source", f"{result.wrong_values_not_in_source:,} of {checked:,}"))
    return figures


_VARIANT_HEADINGS = {
    "en": (
        "Model × prompt|Accuracy|95% interval|Readable|Structure|Evidence|Quote has value|Unsupported fills"
        "|Consistency|Latency|Cost"
    ),
    "zh": "模型 × 提示词|准确率|95% 区间|可读取|结构|原文依据|引文含值|补写|重复一致|耗时|费用",
}
_VARIANT_RATES = (
    "readable_rate", "structure_pass_rate", "evidence_pass_rate", "quote_contains_value_rate",
    "unsupported_fill_rate", "repeat_field_consistency",
)  # fmt: skip


def variant_table(results: list[RunResult], language: str = "en") -> list[list[str]]:
    """A heading row, then one row for each model and prompt."""
    rows = [_VARIANT_HEADINGS[language].split("|")]
    for result in results:
        metrics: dict[str, Any] = result.reply_metrics or {}
        accuracy = [percent(result.overall_accuracy), span(result.accuracy_interval)]
        rates = [percent(metrics.get(name)) for name in _VARIANT_RATES]
        rows.append(
            [result.extractor_name, *accuracy, *rates, seconds(metrics.get("mean_latency_s")), total_cost(result)]
        )
    return rows


def ranking_table(comparison: Comparison) -> list[list[str]]:
    ranks = {standing.name: standing.rank for standing in comparison.ranking}
    rows = ["Run|Rank|Accuracy|95% interval|Doc mean|Failed|Cost/doc|Latency|Within noise of".split("|")]
    for run in comparison.ranking:
        accuracy = [percent(run.accuracy), span(run.accuracy_interval), percent(run.mean_document_accuracy)]
        price = [dollars(run.avg_cost_per_doc_usd), seconds(run.mean_latency_s)]
        ties = " ".join(f"#{rank}" for rank in sorted(ranks[name] for name in run.tied_with))
        rows.append([run.name, f"#{run.rank}", *accuracy, str(run.failed), *price, ties or "–"])
    return rows


def change_sentence(change: Change) -> str:
    return (
        f"From {change.gap.a} to {change.gap.b}: {change.fixed_count:,} values fixed, {change.broken_count:,} broken."
    )


def moves_table(change: Change, is_alone: bool, most: int) -> list[list[str]]:
    """The fields that moved: all of them for two runs, and only the real moves among more. Empty if there are none."""
    rows = [
        [
            move.field,
            percent(move.before),
            percent(move.after),
            points(move.difference),
            "real" if move.real else "may be noise",
        ]
        for move in change.fields
        if move.real or is_alone
    ]
    return [["Field", "Before", "After", "Points", "Verdict"], *rows[:most]] if rows else []


def left_out_words(left_out: dict[str, int]) -> str:
    total, reasons = sum(left_out.values()), "; ".join(f"{count:,} {reason}" for reason, count in left_out.items())
    return f"{total:,} labelled {'document was' if total == 1 else 'documents were'} left out ({reasons})"


def headline(result: RunResult, with_share: bool = True) -> str:
    """The credit earned out of the labelled fields, which is the count of right ones unless some were invented."""
    labelled = result.fields_total - result.fields_invented
    earned = f"{result.overall_accuracy * labelled:.2f}".rstrip("0").rstrip(".")
    line = f"{earned}/{labelled} fields correct" + f" ({percent(result.overall_accuracy)})" * with_share
    if invented := result.fields_invented:
        line += f", after a deduction for {invented:,} invented value{'s' * (invented > 1)}"
    return line + (f"; {left_out_words(result.left_out)}" if result.left_out else "")


def lists_table(result: RunResult, most: int | None = None) -> list[list[str]]:
    """Whole items, the largest lists first. Empty if there are none."""
    rows = [
        [name, *map(percent, (one.precision, one.recall, one.f1)), f"{one.labelled:,}", f"{one.predicted:,}"]
        for name, one in sorted(result.by_list.items(), key=lambda item: -item[1].labelled)
    ]
    return [["List", "Precision", "Recall", "F1", "Labelled", "Predicted"], *rows[:most]] if rows else []


def one_of_each_pattern(suspects: Iterable[SuspectLabel]) -> list[SuspectLabel]:
    first: dict[str, SuspectLabel] = {}
    for one in suspects:
        first.setdefault(one.pattern, one)
    return list(first.values())


def suspect_reason(suspect: SuspectLabel) -> str:
    return suspect.reason + f" {suspect.pattern_count - 1:,} more like it." * (suspect.pattern_count > 1)


def remedy(cause: str) -> str:
    return f"If these are right, use {REMEDIES[cause]}" if cause in REMEDIES else ""
