"""Times one attempt: by the wall clock, by its silences, and by the end of its step."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Coroutine

from sakura.model.accounts import Traffic
from sakura.model.deadline import Deadline
from sakura.model.failures import TimedOut


class Watch:
    """A server that answers one request at a time keeps the others waiting in silence.

    So until its own answer begins, a request's clocks start again whenever the account answers another.
    """

    def __init__(self, traffic: Traffic, deadline: Deadline, seconds: float) -> None:
        self._traffic = traffic
        self._deadline = deadline
        self._seconds = deadline.allow(seconds)
        self._began = time.monotonic()
        self._heard_at = self._began
        self._answering = False
        self.chunks = 0

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._began

    async def listen(self, chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
        async for chunk in chunks:
            self._skip_queueing()
            self._heard_at = time.monotonic()
            if chunk.strip() and not chunk.startswith(b":"):  # not only a keep-alive
                self._answering, self._traffic.heard_at = True, self._heard_at
                self.chunks += 1
            yield chunk

    async def run[T](self, request: Coroutine[None, None, T], who: str, idle_seconds: float = math.inf) -> T:
        """The request's result, or TimedOut."""
        self._heard_at = time.monotonic()
        task = asyncio.ensure_future(request)
        try:
            while not task.done():
                await asyncio.wait([task], timeout=self._left(who, idle_seconds))
            return task.result()
        finally:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)

    def _left(self, who: str, idle_seconds: float) -> float:
        self._skip_queueing()
        now = time.monotonic()
        in_all = min(self._began + self._seconds, self._deadline.pause_at) - now
        in_silence = self._heard_at + idle_seconds - now
        if in_all <= 0:
            raise TimedOut(
                f"{who} timed out after {self.elapsed:.3g} seconds; "
                "raise ai_api_timeout_seconds and its total, or lower reasoning_effort"
            )
        if in_silence <= 0:
            raise TimedOut(
                f"{who} timed out after {idle_seconds:.3g} seconds of silence; raise ai_api_idle_timeout_seconds"
            )
        return min(in_all, in_silence)

    def _skip_queueing(self) -> None:
        if not self._answering and (queued := self._traffic.heard_at - self._began) > 0:
            self._deadline.give_up_at += queued
            self._began += queued
            self._heard_at = max(self._heard_at, self._began)
