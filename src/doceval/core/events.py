"""What a run tells whoever follows it. A position counts units from 1, through all variants."""

from collections.abc import Callable

from msgspec import Struct

from doceval.core.scorecard import DocResult


class RunStarted(Struct):
    """Everything has been checked, and the first call is next."""

    names: list[str]
    documents: int
    repeats: int
    run_dir: str | None
    with_labels: bool


class UnitStarted(Struct):
    """A call is about to be made."""

    position: int
    total: int
    filename: str


class UnitFinished(Struct):
    """A unit has been graded, which waits for the other repeats of its case."""

    position: int
    total: int
    name: str
    result: DocResult
    # False for a saved answer, and for a unit that a stopped run never reached.
    was_called: bool


Event = RunStarted | UnitStarted | UnitFinished
Listener = Callable[[Event], object]
