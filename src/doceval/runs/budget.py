"""Keep a run within --max-cost."""

from doceval.core.units import ANSWERED, Answer, Task
from doceval.extractors.base import TIMEOUT

# A call in flight may cost this many times what is expected: very many at first, and fewer as answers come.
_FIRST_MARGIN, _LEAST_MARGIN = 1000, 10
_MOST_BLIND_CALLS = 5

# The characters of a task's prompt, and the bytes of its file. They cost differently, so they are kept apart.
Size = tuple[int, int]


def _size(task: Task) -> Size:
    return len(task.prompt) + sum(len(text) for _, text in task.turns) + 1, task.file_bytes + 1


class Budget:
    """A call starts only if those in flight can't use up the rest, so only the last one can pass the limit."""

    def __init__(self, limit: float, spent: float) -> None:
        self._limit, self._spent = limit, spent
        self._has_unpriced_answer = False
        self._lost_calls, self._dearest = 0, 0.0
        self.start_job()

    def start_job(self) -> None:
        self._spent = self._used
        self._lost_calls, self._dearest = 0, 0.0
        self._answers, self._cost, self._total_size = 0, 0.0, 0
        self._largest: Size = 1, 1
        self._in_flight: dict[tuple[str, int], Size] = {}

    def start(self, task: Task) -> None:
        self._in_flight[task.case_id, task.repeat] = _size(task)

    def add(self, answer: Answer) -> None:
        prompt, file = self._in_flight.pop((answer.case_id, answer.repeat), (1, 1))
        self._lost_calls += answer.unpriced_attempts or answer.error_type == TIMEOUT
        if answer.cost_usd is None:
            self._has_unpriced_answer |= answer.status == ANSWERED
            return
        self._spent += answer.cost_usd
        self._cost += answer.cost_usd
        self._answers += 1
        self._total_size += prompt + file
        self._dearest = max(self._dearest, answer.cost_usd)
        self._largest = max(self._largest[0], prompt), max(self._largest[1], file)

    def must_wait(self, task: Task) -> bool:
        """Whether the calls in flight must end before it is known that this one may start."""
        if not self._in_flight or not self._answers:
            return bool(self._in_flight)
        growth = sum(
            max(1, prompt / self._largest[0], file / self._largest[1]) for prompt, file in self._in_flight.values()
        )
        margin = max(_FIRST_MARGIN / self._answers**2, _LEAST_MARGIN)
        # That the first calls were free doesn't show that the next will be.
        reserved = growth * margin * (self._dearest or self._limit / _FIRST_MARGIN)
        return self._used + reserved + self._expected(task) >= self._limit

    def refusal(self, task: Task) -> str:
        if self._has_unpriced_answer:
            return "an answer came with no cost, so --max-cost can't be kept"
        if not self._answers and self._lost_calls >= _MOST_BLIND_CALLS:
            return "the calls time out at an unknown cost, so --max-cost can't be kept"
        is_over = self._used + self._expected(task) > self._limit * (1 + 1e-9) or self._used >= self._limit
        return f"the next call would pass --max-cost ${self._limit:g}" if is_over else ""

    @property
    def _used(self) -> float:
        """A call whose reply never came counts as the dearest that did."""
        return self._spent + self._lost_calls * self._dearest

    def _expected(self, task: Task) -> float:
        """The mean cost, or less for a small task. A guess that is too high would stop a run that can go on."""
        return self._cost * min(1 / self._answers, sum(_size(task)) / self._total_size) if self._answers else 0
