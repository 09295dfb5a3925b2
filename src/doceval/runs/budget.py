"""Keep a run within --max-cost."""

from doceval.core.units import ANSWERED, Answer


class Budget:
    """Stops a run before the calls in flight, at the mean cost so far, would pass the limit."""

    def __init__(self, limit: float, spent: float) -> None:
        self._limit, self._spent = limit, spent
        self._job_cost, self._job_answers = 0.0, 0
        self._unpriced = 0

    def start_job(self) -> None:
        self._job_cost, self._job_answers = 0.0, 0

    def add(self, answer: Answer) -> None:
        if answer.cost_usd is not None:
            self._spent += answer.cost_usd
            self._job_cost += answer.cost_usd
            self._job_answers += 1
        self._unpriced += answer.cost_usd is None and answer.status == ANSWERED

    @property
    def has_estimate(self) -> bool:
        return self._job_answers > 0

    def refusal(self, in_flight: int) -> str:
        if self._unpriced:
            return "an answer came with no cost, so --max-cost can't be kept"
        expected = self._spent + (in_flight + 1) * self._job_cost / max(self._job_answers, 1)
        is_over = expected > self._limit * (1 + 1e-9) or self._spent >= self._limit
        return f"the next call would pass --max-cost ${self._limit:g}" if is_over else ""
