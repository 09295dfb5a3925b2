"""Slow a whole run when the service says so, and speed it up again as calls succeed."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator


class Throttle:
    def __init__(self, width: int) -> None:
        self._width, self._allowed = width, float(width)
        self._paused_until = self._slowed_at = 0.0
        self._freed = asyncio.Event()
        self._stopped = asyncio.Event()
        self._busy_since: float | None = None
        self.in_flight = self.successes = 0
        # How many times running the service has turned calls away.
        self.pauses = 0

    @contextlib.asynccontextmanager
    async def slot(self) -> AsyncIterator[None]:
        while not self._stopped.is_set():
            if (left := self._paused_until - time.monotonic()) > 0:
                await self.sleep(left)
            elif self.in_flight >= int(self._allowed):
                self._freed.clear()
                await self._freed.wait()
            else:
                break
        self.in_flight += 1
        try:
            yield
        finally:
            self.in_flight -= 1
            self._freed.set()

    def pause(self, seconds: float, sent_at: float, *, slow_down: bool) -> None:
        now = time.monotonic()
        self._paused_until = max(self._paused_until, now + seconds)
        self._busy_since = self._busy_since or now
        # Calls that were sent together are refused together, and count once.
        if sent_at > self._slowed_at:
            self._slowed_at = now
            self.pauses += 1
            if slow_down:
                self._allowed = max(self._allowed / 2, 1)

    @property
    def busy_seconds(self) -> float:
        """For how long no call has got through."""
        return time.monotonic() - self._busy_since if self._busy_since else 0

    def speed_up(self) -> None:
        self._busy_since, self.pauses = None, 0
        self.successes += 1
        self._allowed = min(self._allowed + 0.25 / self._allowed, self._width)

    def stop(self) -> None:
        self._stopped.set()

    async def sleep(self, seconds: float) -> None:
        """Ends early if the run stops."""
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._stopped.wait(), seconds)
