"""What a comparison found, in sentences."""

from dataclasses import replace

from doceval.core.comparison import SIGNIFICANCE, Change, Comparison, Gap
from doceval.core.figures import p_value, percent, points
from doceval.core.language import phrase, sentences, translate
from doceval.reports.words import some


def gap_sentence(gap: Gap) -> str:
    low, high = map(points, gap.interval)
    evidence = phrase("95% interval {low} to {high}, {p}", low=low, high=high, p=p_value(gap.p_value))
    facts = {"a": gap.a, "b": gap.b, "size": points(gap.difference)[1:], "cause": evidence}
    if gap.real and gap.difference > 0:
        return phrase("{b} is better than {a} by {size} points ({cause}).", **facts)
    if gap.real:
        return phrase("{b} is worse than {a} by {size} points ({cause}).", **facts)
    if not gap.difference:
        return phrase("{b} and {a} score the same ({cause}).", **facts)
    if gap.difference > 0:
        facts["gap"] = phrase("{b} is {size} points ahead of {a}", **facts)
    else:
        facts["gap"] = phrase("{b} is {size} points behind {a}", **facts)
    if gap.p_value <= SIGNIFICANCE:
        return phrase(
            "{gap}: real if that was the one question ({cause}), but among so many it may be chance.", **facts
        )
    needed = phrase("About {count} documents would settle a gap of this size.", count=gap.documents_needed)
    return sentences(phrase("{gap}, which may be noise ({cause}).", **facts), needed * bool(gap.documents_needed))


def regressions(comparison: Comparison) -> list[str]:
    return [
        sentence
        for change in comparison.changes
        for sentence in (gap_sentence(replace(change.gap, real=True)) * change.is_worse, _field_drops(change))
        if sentence
    ]


def _field_drops(change: Change) -> str:
    drops = [
        f"{move.field} ({percent(move.before)} → {percent(move.after)})"
        for move in change.fields
        if move.field in change.worse_fields
    ]
    said = phrase("{b} is really worse than {a} in {fields}.", a=change.gap.a, b=change.gap.b, fields=some(drops))
    return said * bool(drops)


def conclusions(comparison: Comparison) -> list[str]:
    """The first is the headline, which names every real drop against a baseline."""
    opening, *steps = _gap_sentences(comparison)
    drops = [sentence for sentence in regressions(comparison) if sentence != opening]
    return [sentences(opening, *drops[:4]), *drops[4:], *steps]


def _gap_sentences(comparison: Comparison) -> list[str]:
    """For two runs, their gap. For more: the leader, then each run against the next and the first it clearly beats."""
    if len(comparison.gaps) == 1:
        return [gap_sentence(comparison.gaps[0])]
    leader, *others = comparison.ranking
    lines = [phrase("{name} leads, and its lead over every other run is real.", name=leader.name)]
    if leader.tied_with:
        tied = phrase("any other run") if len(leader.tied_with) == len(others) else ", ".join(leader.tied_with)
        lines = [phrase("{name} scores highest, but can't be told apart from {others}.", name=leader.name, others=tied)]
    gaps = {(gap.a, gap.b): gap for found in comparison.gaps for gap in (found, reversed_gap(found))}
    for at, run in enumerate(comparison.ranking[:-1]):
        neighbour, *below = (gaps[other.name, run.name] for other in others[at:])
        clear = [gap for gap in below if gap.p_value <= SIGNIFICANCE and not neighbour.real]
        lines += map(gap_sentence, [neighbour, *sorted(clear, key=lambda gap: not gap.real)[:1]])
    return lines


def reversed_gap(gap: Gap) -> Gap:
    return replace(gap, a=gap.b, b=gap.a, difference=-gap.difference, interval=(-gap.interval[1], -gap.interval[0]))


def change_sentence(change: Change) -> str:
    counts = {"fixed": change.fixed_count, "broken": change.broken_count}
    return phrase("From {a} to {b}: {fixed} values fixed, {broken} broken.", a=change.gap.a, b=change.gap.b, **counts)


def comparison_notes(comparison: Comparison) -> list[str]:
    return list(map(translate, comparison.notes)) or [phrase("On {count} documents.", count=comparison.documents)]
