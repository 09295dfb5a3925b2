"""A race, in words."""

from collections.abc import Iterator

from doceval.core.comparison import Race
from doceval.core.figures import dollars
from doceval.core.language import phrase, translate


def race_lines(race: Race) -> Iterator[str]:
    if race.winner:
        yield phrase("{name} won the race on these documents.", name=race.winner)
    for one in race.variants:
        if one.stopped:
            facts = {"name": one.name, "count": one.documents, "total": race.documents, "why": translate(one.stopped)}
            yield phrase("{name} stopped after {count} of {total} documents: {why}.", **facts)
    if race.calls_saved:
        money = phrase(", or about {amount}", amount=dollars(race.saved_usd)) if race.saved_usd else ""
        yield phrase("Stopping early saved {count} calls{money}.", count=race.calls_saved, money=money)
        yield phrase(
            "A stopped variant has no score. To complete it, run again in its folder without --race or --baseline."
        )
