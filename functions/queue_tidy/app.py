"""Queues a tidy of each active repository's memory."""

import asyncio

from sakura.hosts.lambdas import cloud
from sakura.jobs.sweep import tidy_jobs


def handler(_event: object, _context: object) -> None:
    asyncio.run(_queue())


async def _queue() -> None:
    for job in await tidy_jobs(cloud.deployment):
        await cloud.queue_memory(job)
