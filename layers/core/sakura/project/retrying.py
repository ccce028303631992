"""Waits and tries a step again, as the state machine does in the cloud."""

import asyncio
from collections.abc import Awaitable, Callable

from sakura.errors import Later, Unavailable
from sakura.ports.progress import Progress, silent

RETRY_PAUSES = (0.2, 1, 3)


async def retrying[T](step: Callable[[], Awaitable[T]], progress: Progress = silent) -> T:
    """Run a step, waiting and trying again as the state machine does in the cloud."""
    pauses = list(RETRY_PAUSES)
    while True:
        try:
            return await step()
        except Later as later:
            progress(f"Waiting {later.seconds:.0f} s: {later}")
            await asyncio.sleep(later.seconds)
        except Unavailable:
            if not pauses:
                raise
            await asyncio.sleep(pauses.pop(0))
