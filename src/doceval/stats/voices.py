"""How many independent voices a group of runs has. Runs that share their mistakes are one."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import combinations_with_replacement

# So many mistakes of its own are assumed of each run, so that a few shared ones prove little.
_ASSUMED_MISTAKES = 3
# Independent runs seldom give the very same wrong value. One that repeats this share of another's adds nothing.
_ONE_VOICE_SHARE = 0.5
# Runs that differ from the labels alike this often are copies, whoever is right.
_COPY_SHARE = 0.9


class Voices:
    """Runs are known by their positions."""

    def __init__(self) -> None:
        # By the runs that gave one wrong value, and whether the label is vouched for.
        self._camps = Counter[tuple[tuple[int, ...], bool]]()
        self._pairs = Counter[tuple[int, int, bool]]()
        self._counted: dict[tuple[int, ...], float] = {}

    def add(self, runs: Iterable[int], is_vouched: bool) -> None:
        """Agreement against a label that nothing vouches for may be the label's fault, so it shows little."""
        self._camps[tuple(runs), is_vouched] += 1

    def count(self, runs: Sequence[int]) -> float:
        """A run adds less, the more it repeats an earlier one's mistakes. Call this after the last `add`."""
        while self._camps:
            (camp, is_vouched), cells = self._camps.popitem()
            for one, other in combinations_with_replacement(camp, 2):
                self._pairs[one, other, is_vouched] += cells
        if (key := tuple(runs)) not in self._counted:
            self._counted[key] = sum(
                1 - max((self._overlap(earlier, run) for earlier in key[:at]), default=0) for at, run in enumerate(key)
            )
        return self._counted[key]

    def _overlap(self, one: int, other: int) -> float:
        pairs = (one, other), (one, one), (other, other)
        shared, *own = (self._pairs[a, b, True] + self._pairs[a, b, False] for a, b in pairs)
        if shared >= _COPY_SHARE * (sum(own) - shared + 1):
            return 1
        shared, *own = (self._pairs[a, b, True] for a, b in pairs)
        # One of those that they share may be the very cell in question.
        return min(1, max(shared - 1, 0) / (min(own) + _ASSUMED_MISTAKES) / _ONE_VOICE_SHARE)
