"""The view of several runs, and of any pair among them."""

import math
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal

from msgspec import Struct

from doceval.core.comparison import SIGNIFICANCE, Comparison, Gap
from doceval.core.figures import dollars, percent, points, seconds
from doceval.core.language import counted, phrase, sentences
from doceval.core.units import Object, slice_names
from doceval.reports.conclusions import comparison_notes, conclusions, gap_sentence, reversed_gap
from doceval.reports.tables import real_or_noise
from doceval.stats.changes import Contrast, GradedDocument, changed_values
from doceval.stats.gaps import FEWEST_CHANGED, Changes, adjusted_p_values
from doceval.views.indexed import IndexedRun, search_text, unit_name
from doceval.views.parts import axis, diff, figure
from doceval.views.run import suspects_view

_NOTICEABLE_SECONDS = 0.05


def comparison_view(runs: Sequence[IndexedRun], comparison: Comparison) -> Object:
    by_name = {run.result.extractor_name: run for run in runs}
    costs = {name: _cost(run) for name, run in by_name.items()}
    latencies = {name: _latency(run) for name, run in by_name.items()}
    ranking = [
        {
            "run": by_name[one.name].key,
            "number": number,
            "name": one.name,
            "figure": figure(one.accuracy, one.accuracy_interval),
            "detail": " · ".join(
                filter(
                    None,
                    (
                        _against_leader(comparison, one.name),
                        phrase("{count} failed", count=one.failed) * bool(one.failed),
                        *_price(by_name[one.name], latencies[one.name]),
                    ),
                )
            ),
        }
        for number, one in enumerate(comparison.ranking, 1)
    ]
    opening, *steps = conclusions(comparison)
    first = comparison.changes[0].gap if comparison.changes else comparison.gaps[0]
    charts = (
        _chart(
            phrase("Cost of a document"),
            ranking,
            {name: None if cost is None else (cost, cost) for name, cost in costs.items()},
            dollars,
        ),
        _chart(phrase("Latency: median, and a line to the 95th percentile"), ranking, latencies, seconds),
    )
    return {
        "verdict": opening,
        "steps": steps,
        "notes": comparison_notes(comparison),
        "cheapest": _cheapest(comparison, costs),
        "ranking": {"axis": axis([one.accuracy_interval for one in comparison.ranking]), "rows": ranking},
        "charts": list(filter(None, charts)),
        "pair": [by_name[first.a].key, by_name[first.b].key],
        "suspects": suspects_view(comparison.suspect_labels),
    }


def _cost(run: IndexedRun) -> float | None:
    """A cost that covers only some of the answers says nothing of the run's."""
    return run.result.avg_cost_per_doc_usd if run.costed >= run.result.successful else None


def _latency(run: IndexedRun) -> tuple[float, float] | None:
    if not any(run.latencies):
        return None
    ordered = sorted(run.latencies)
    return statistics.median(ordered), ordered[math.ceil(0.95 * len(ordered)) - 1]


def _price(run: IndexedRun, latency: tuple[float, float] | None) -> Iterator[str]:
    if _cost(run) is not None:
        yield phrase("{amount} a document", amount=dollars(_cost(run)))
    elif run.costed:
        yield phrase("cost known for only {count} of {total}", count=run.costed, total=len(run.result.documents))
    if latency and latency[1] >= _NOTICEABLE_SECONDS:
        yield phrase("median {median}, 95th percentile {high}", median=seconds(latency[0]), high=seconds(latency[1]))


def _against_leader(comparison: Comparison, name: str) -> str:
    leader = comparison.ranking[0]
    if name == leader.name:
        return phrase("highest")
    return phrase("may be as good as the best") if name in leader.tied_with else phrase("really worse than the best")


def _cheapest(comparison: Comparison, costs: dict[str, float | None]) -> str:
    leader = comparison.ranking[0]
    contenders = [leader.name, *leader.tied_with]
    priced = {name: cost for name in contenders if (cost := costs[name]) is not None}
    if not priced or sum(cost is not None for cost in costs.values()) < 2:
        return ""
    name = min(priced, key=priced.__getitem__)
    unknown = ", ".join(one for one in contenders if one not in priced)
    facts = {"name": name, "amount": dollars(priced[name])}
    return sentences(
        phrase("The cheapest run that is not really worse than the best is {name}, at {amount} a document.", **facts),
        phrase("The cost of {names} is not known.", names=unknown) * bool(unknown),
    )


def _chart(
    title: str, ranking: list[Object], amounts: dict[str, tuple[float, float] | None], show: Callable[[float], str]
) -> Object | None:
    """Accuracy against an amount, on a logarithmic scale. Each mark has its run's number in the ranking."""
    known = {name: amount for name, amount in amounts.items() if amount is not None}
    positive = [one for amount in known.values() for one in amount if one > 0]
    if len(known) < 2 or not positive or (show is seconds and max(positive) < _NOTICEABLE_SECONDS):
        return None
    low, high = (
        math.floor(math.log10(max(min(positive), max(positive) / 1e5))),
        math.floor(math.log10(max(positive))) + 1,
    )

    def across(amount: float) -> float:
        return max(math.log10(amount) - low, 0) / (high - low) if amount else 0

    marks = [
        {
            "run": row["run"],
            "number": row["number"],
            "name": row["name"],
            "accuracy": row["figure"],
            "text": show(amount[0]),
            "x": across(amount[0]),
            "to": across(amount[1]),
        }
        for row in ranking
        if (amount := known.get(row["name"]))
    ]
    unit = "${:f}" if show is dollars else "{:f}s"
    ticks = [(across(10.0**power), unit.format(Decimal(10) ** power)) for power in range(low, high + 1)]
    accuracies = [row["figure"]["at"] for row in ranking]
    bottom, top = min(math.floor(20 * min(accuracies)) / 20, 0.95), min(math.floor(20 * max(accuracies) + 1) / 20, 1)
    levels = [(share, percent(share, 1).replace(".0", "")) for share in (bottom, (bottom + top) / 2, top)]
    return {"title": title, "marks": marks, "ticks": ticks, "levels": levels}


class ChangedValue(Struct, gc=False):
    row: Object
    tags: tuple[str, ...]
    text: str


class Pair:
    """One run against another: the fields and slices that moved, and every value that was fixed or broken."""

    def __init__(self, before: IndexedRun, after: IndexedRun, comparison: Comparison) -> None:
        names = before.result.extractor_name, after.result.extractor_name
        found = next(gap for gap in comparison.gaps if {gap.a, gap.b} == set(names))
        self._gap: Gap = found if found.a == names[0] else reversed_gap(found)
        self._runs, self._contrast = (before, after), Contrast(before.result, after.result)
        self._slices: dict[tuple[str, str], Changes] = defaultdict(lambda: Changes(len(before.positions)))
        self.entries: list[ChangedValue] = []
        for position, case_id in enumerate(sorted(before.positions)):
            old, new = (GradedDocument(run.units(case_id)) for run in (before, after))
            self._contrast.add(position, old, new)
            unit = old.repeats[0]
            groups = [
                (key, name)
                for key in unit.metadata
                if key in before.result.slices
                for name in slice_names(unit.metadata[key])
            ]
            for group in groups:
                self._slices[group].add(position, new.credit - old.credit, unit.fields_labelled)
            self.entries += self._changed(old, new, [f"{key}={name}" for key, name in groups])
        self.entries.sort(key=lambda entry: entry.tags[0])

    def _changed(self, old: GradedDocument, new: GradedDocument, slices: list[str]) -> Iterator[ChangedValue]:
        for is_fixed, unit, wrong, right in changed_values(old, new):
            run = self._runs[not is_fixed]
            row = {
                "doc": unit.id,
                "run": run.key,
                "repeat": unit.repeat,
                "name": unit_name(unit, run.result.repeats),
                "field": wrong.field,
            }
            row |= {"fixed": is_fixed, "values": (wrong.expected, wrong.actual, right)}
            tags = "fixed" if is_fixed else "broken", f"field: {wrong.column}", *slices
            yield ChangedValue(row, tags, search_text(unit.filename, wrong.field, wrong.expected, wrong.actual))

    @staticmethod
    def rows(entries: Sequence[ChangedValue]) -> Iterator[Object]:
        for entry in entries:
            row = entry.row.copy()
            expected, wrong, right = row.pop("values")
            label, output = diff(expected, wrong, 40)
            pair = [output, diff(right, right, 40)[0]]
            yield row | {"label": label, "before": pair[not row["fixed"]], "after": pair[row["fixed"]]}

    def view(self) -> Object:
        fields = [
            _move(
                move.field, f"field: {move.field}", (move.before, move.after), move.difference, move.interval, move.real
            )
            for move in self._contrast.moves()
        ]
        tested = {group: one for group, one in self._slices.items() if one.changed >= FEWEST_CHANGED}
        adjusted = dict(zip(tested, adjusted_p_values([one.change for one in tested.values()]), strict=True))
        accuracies = [
            {(key, one.value): one.accuracy for key, groups in run.result.slices.items() for one in groups}
            for run in self._runs
        ]
        slices = [
            _move(
                ": ".join(group),
                "=".join(group),
                (accuracies[0][group], accuracies[1][group]),
                one.difference,
                one.interval(),
                adjusted.get(group, 1) <= SIGNIFICANCE,
            )
            for group, one in sorted(self._slices.items())
        ]
        counts = {tag: sum(entry.tags[0] == tag for entry in self.entries) for tag in ("broken", "fixed")}
        return {
            "verdict": gap_sentence(self._gap),
            "counts": [
                ("broken", counted(counts["broken"], "{count} value broken", "{count} values broken")),
                ("fixed", counted(counts["fixed"], "{count} value fixed", "{count} values fixed")),
            ],
            "fields": _moves(fields),
            "slices": _moves(slices),
            "filters": {
                phrase("Fixed or broken"): [(tag, phrase(tag)) for tag in counts],
                phrase("Any field"): [
                    (tag, tag.partition(": ")[2]) for tag in sorted({entry.tags[1] for entry in self.entries})
                ],
            },
        }


def _move(
    name: str, tag: str, shares: tuple[float, float], difference: float, interval: tuple[float, float], is_real: bool
) -> Object:
    mark = {
        "text": points(difference),
        "interval": phrase(" to ").join(map(points, interval)),
        "at": difference,
        "low": interval[0],
        "high": interval[1],
    }
    detail = f"{phrase(' to ').join(map(percent, shares))} · {real_or_noise(is_real)}"
    tone = ("good" if difference > 0 else "bad") * is_real
    return {"name": name, "detail": detail, "figure": mark, "tone": tone, "link": {"list": "changes", "tags": [tag]}}


def _moves(rows: list[Object]) -> Object:
    reach = min(math.ceil(10 * max((abs(row["figure"]["at"]) for row in rows), default=0) + 0.5) / 10, 1)
    return {"axis": [(-reach, points(-reach)), (0, "0"), (reach, points(reach))], "rows": rows}
