"""Running requests side by side, and doing shared work once."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Iterable
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any
from weakref import WeakValueDictionary


async def together[T](work: Iterable[Awaitable[T]]) -> list[T]:
    """Await all at once. Unlike `gather`, a failure stops the rest; unlike a TaskGroup, it is raised as itself."""
    tasks = [asyncio.ensure_future(each) for each in work]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def both[A, B](first: Awaitable[A], second: Awaitable[B]) -> tuple[A, B]:
    results: list[Any] = await together([first, second])
    return results[0], results[1]


class KeyedLocks:
    """One lock for each key: whoever comes second waits, and then finds the work done."""

    def __init__(self) -> None:
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    @asynccontextmanager
    async def on(self, *keys: str) -> AsyncIterator[None]:
        async with AsyncExitStack() as held:
            for key in sorted(set(keys)):  # one order for all, so no two callers wait for each other
                await held.enter_async_context(self._locks.setdefault(key, asyncio.Lock()))
            yield
