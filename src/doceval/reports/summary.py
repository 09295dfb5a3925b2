"""summary.md, in English or Chinese."""

from typing import Any

from doceval.core.comparison import Comparison, Gap
from doceval.core.figures import p_value, percent, points, seconds
from doceval.core.results import RunResult
from doceval.reports import words
from doceval.reports.layout import named_table, prose, section

_SUMMARY_WORDS = {
    "title": ("Structured Extraction Evaluation", "结构化抽取评测报告"),
    "pooled": ("All Variants Together", "全部组合合计"),
    "comparison": ("Comparison", "组合对比"),
    "notes": ("Notes", "提示"),
    "answered": ("Answered units / all units", "已回答单元 / 全部单元"),
    "network_error": ("Network errors", "网络错误"),
    "content_error": ("Content errors", "内容错误"),
    "units_without_result": ("Units with no result", "没有结果的单元"),
    "refusals": ("Refusals", "拒答"),
    "truncated": ("Cut-off replies", "被截断的回答"),
    "readable_rate": ("Readable JSON", "JSON 可读取率"),
    "structure_pass_rate": ("Structure passes", "字段结构通过率"),
    "evidence_pass_rate": ("Evidence passes", "原文依据通过率"),
    "quote_contains_value_rate": ("Quotes that contain their value", "引文包含字段值的比例"),
    "field_accuracy_on_readable": ("Field accuracy on readable answers", "可读取回答的字段准确率"),
    "field_accuracy_end_to_end": ("Field accuracy end to end", "端到端字段准确率"),
    "unsupported_fill_rate": ("Fills where the reference has nothing", "无参考信息时的补写率"),
    "repeat_field_consistency": ("Consistency across repeats", "重复运行字段一致率"),
    "mean_latency_s": ("Mean latency", "平均耗时"),
    "mean_output_chars": ("Mean output length in characters", "平均输出长度"),
    "caution": (
        "The rates have different denominators, which summary.json gives. Accuracy is only as good as the references.",
        "各项比率的分母不同，详见 summary.json。准确率以参考答案为准，请先核对参考答案是否可靠。",
    ),
}


def summary_report(
    summary: dict[str, Any], results: list[RunResult], comparison: Comparison | None, language: str
) -> str:
    """summary.md: one row for each model and prompt, then the pooled figures."""
    say = {key: texts[language == "zh"] for key, texts in _SUMMARY_WORDS.items()}
    units, length = summary["units"], summary["mean_output_chars"]
    figures = {
        "answered": f"{units['answered']}/{units['total']}",
        **{key: units[key] for key in ("network_error", "content_error")},
        **{key: summary[key] for key in ("units_without_result", "refusals", "truncated") if summary[key]},
        **{
            key: percent(summary[key], 2) for key in say if key.endswith(("_rate", "_consistency")) or "accuracy" in key
        },
        "mean_latency_s": seconds(summary["mean_latency_s"]),
        "mean_output_chars": "–" if length is None else f"{length:.1f}",
    }
    colon = "：" if language == "zh" else ": "
    lines = [f"# {say['title']}", "", *named_table(words.variant_table(results, language))]
    if comparison:
        verdicts = map(_chinese_verdict, comparison.gaps) if language == "zh" else words.verdicts(comparison)
        lines += section(f"## {say['comparison']}", (f"- {prose(line)}" for line in verdicts))
    lines += section(f"## {say['pooled']}", (f"- {say[key]}{colon}{figure}" for key, figure in figures.items()))
    notes = dict.fromkeys(line for result in results for line in words.cautions(result, language))
    lines += section(f"## {say['notes']}", [*(f"- {prose(line)}" for line in notes), f"- {say['caution']}"])
    return "\n".join(lines)


def _chinese_verdict(gap: Gap) -> str:
    low, high = map(points, gap.interval)
    evidence = f"95% 区间 {low} 至 {high}，{p_value(gap.p_value)}"
    side = "高" if gap.difference >= 0 else "低"
    gap_words = f"{gap.b} 比 {gap.a} {side} {points(gap.difference)[1:]} 个百分点（{evidence}）"
    needed = f"约需 {gap.documents_needed:,} 份文档才能判定。" if gap.documents_needed else ""
    return f"{gap_words}，{'差异显著。' if gap.real else f'可能只是随机波动。{needed}'}"
