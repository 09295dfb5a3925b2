"""A race, in words."""

from collections.abc import Iterator

from doceval.core.comparison import Race
from doceval.core.figures import dollars


def race_lines(race: Race) -> Iterator[str]:
    if race.winner:
        yield f"{race.winner} won the race on these documents."
    for one in race.variants:
        if one.stopped:
            yield f"{one.name} stopped after {one.documents:,} of {race.documents:,} documents: {one.stopped}."
    if race.calls_saved:
        money = f", or about {dollars(race.saved_usd)}" if race.saved_usd else ""
        yield f"Stopping early saved {race.calls_saved:,} calls{money}."
        yield "A stopped variant has no score. To complete it, run again in its folder without --race or --baseline."
