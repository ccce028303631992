"""The time that one request has, and the one place where it is sent again."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type, wait_exponential, wait_random

from sakura.errors import Later, ModelFailed
from sakura.model.failures import Transient

LONG_WAIT_SECONDS = 30
_backoff = wait_exponential(0.4, max=15) + wait_random(0, 0.2)


@dataclass
class Deadline:
    """When a request must be given up, and when its step must pause, both by `time.monotonic()`."""

    give_up_at: float
    pause_at: float = math.inf
    resumed: bool = False
    """The next attempt was put off once already. Waiting again would not bring it more time."""
    queued_since: float | None = None
    """The `time.time()` since which the request has been waiting for its turn at the account."""

    @property
    def left(self) -> float:
        return self.give_up_at - time.monotonic()

    def allow(self, seconds: float) -> float:
        """How long an attempt that wants `seconds` may take, if it starts now. Later: it needs a fresh step."""
        seconds = min(seconds, self.left)
        if seconds <= 0:
            raise ModelFailed("the model timed out: no usable answer within ai_api_total_timeout_seconds")
        until_pause = self.pause_at - time.monotonic()
        if until_pause < (0 if self.resumed else seconds):
            raise Later("too little time is left for another model request")
        self.resumed = False
        return min(seconds, until_pause)

    @contextmanager
    def queueing(self) -> Iterator[None]:
        """Stop the clock while the request waits for its turn."""
        began, self.queued_since = time.monotonic(), self.queued_since or time.time()
        try:
            yield
        finally:
            self.give_up_at += time.monotonic() - began

    async def sleep(self, seconds: float) -> None:
        """Wait, or raise Later if the wait is long and the step can pause, so that the wait is not paid for."""
        if self.pause_at < math.inf and seconds > min(LONG_WAIT_SECONDS, self.pause_at - time.monotonic()):
            raise Later("waiting to ask the model again", seconds)
        await asyncio.sleep(seconds)

    async def persist[T](
        self,
        attempt: Callable[[], Awaitable[T]],
        waiting: Callable[[Transient], AbstractContextManager[object]],
        most: float,
    ) -> T:
        """Make up to `most` attempts, while they fail in ways that may pass. Each wait is spent within `waiting`."""

        def wait(state: RetryCallState) -> float:
            return max(_transient(state).retry_after, _backoff(state))

        failures: list[Transient] = []

        def stop(state: RetryCallState) -> bool:
            # Counted by their limit, so that a long rate limit does not use up the tries for a dropped connection.
            failures.append(failure := _transient(state))
            alike = sum(each.attempts == failure.attempts for each in failures)
            return alike >= failure.attempts or len(failures) >= most or state.upcoming_sleep >= self.left

        async def sleep(seconds: float) -> None:
            with waiting(failures[-1]):
                await self.sleep(seconds)

        retrying = AsyncRetrying(
            retry=retry_if_exception_type(Transient), wait=wait, stop=stop, sleep=sleep, reraise=True
        )
        return await retrying(attempt)


def _transient(state: RetryCallState) -> Transient:
    failure = state.outcome and state.outcome.exception()
    assert isinstance(failure, Transient)
    return failure
