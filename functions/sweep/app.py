"""Completes the runs whose executions broke off, and has GitHub send again the webhooks that never arrived."""

import asyncio
from contextlib import suppress

from sakura.aws.telemetry import about, logger
from sakura.errors import ForgeError, Later, Unavailable
from sakura.hosts.cloud import Uninstalled
from sakura.hosts.lambdas import cloud
from sakura.hosts.tokens import permissions_for
from sakura.jobs.runner import abandon
from sakura.jobs.sweep import LOOK_BACK, STOPPED, SWEEP, is_stuck, redeliver
from sakura.records import now
from sakura.records.runs import Job
from sakura.storage.deployment import NotSetUp


def handler(_event: object, _context: object) -> None:
    # What GitHub does not take now is logged, and tried again at the next sweep.
    with suppress(Unavailable, Later), about("sweep"), suppress(NotSetUp):
        asyncio.run(_sweep())


async def _sweep() -> None:
    for machine in ("pull_request", "issue", "memory"):
        for job in await cloud.machine(machine).broken(since=now() - LOOK_BACK):
            if await is_stuck(cloud.deployment, job):
                await _close(job)
    async with cloud.open_app() as app:
        for delivery in await redeliver(cloud.deployment.store(SWEEP), app):
            logger.info("Asked for a redelivery", id=delivery)


async def _close(job: Job) -> None:
    with suppress(ForgeError, Later), about(job.id, repository=job.repository, step="sweep"), suppress(Uninstalled):
        async with cloud.open_project(job.repository, permissions_for(job, "conclude")) as project:
            await abandon(project, job, STOPPED)
        logger.info("Closed a stuck run")
