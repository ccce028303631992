"""The lease that keeps a repository's memory work to one job at a time."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from sakura.errors import Later
from sakura.project import Project

NAME = "memory"
SECONDS = 120.0
"""How long a dead holder keeps the others waiting. A live one renews it, however long its step takes."""


@asynccontextmanager
async def renewing(project: Project, holder: str) -> AsyncIterator[None]:
    """Take the lease or raise Later, and keep it alive. It stays taken afterwards, for the holder's next step."""
    leaving = asyncio.Event()

    async def renew() -> None:
        # A lease lost to a long stall is not worth stopping for: commits and counts are safe without it.
        while not leaving.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(leaving.wait(), SECONDS / 4)
                return
            with suppress(Later):
                await project.store.acquire(NAME, holder, SECONDS)

    await project.store.acquire(NAME, holder, SECONDS)
    renewal = asyncio.create_task(renew())
    try:
        yield
    finally:
        # Not cancelled: a write that is under way in a thread could land after the release.
        leaving.set()
        await renewal


async def release_lease(project: Project, holder: str) -> None:
    await project.store.release(NAME, holder)


@asynccontextmanager
async def memory_lease(project: Project, holder: str) -> AsyncIterator[None]:
    """For work that is done in one go."""
    try:
        async with renewing(project, holder):
            yield
    finally:
        await release_lease(project, holder)
