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
        self.in_flight = 0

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

    def slow_down(self, seconds: float, sent_at: float) -> None:
        now = time.monotonic()
        self._paused_until = max(self._paused_until, now + seconds)
        # Calls that were sent together are refused together, and count once.
        if sent_at > self._slowed_at:
            self._allowed, self._slowed_at = max(self._allowed / 2, 1), now

    def speed_up(self) -> None:
        self._allowed = min(self._allowed + 0.25 / self._allowed, self._width)

    def stop(self) -> None:
        self._stopped.set()

    async def sleep(self, seconds: float) -> None:
        """Ends early if the run stops."""
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._stopped.wait(), seconds)
