"""Notices a newer push where no webhook tells of it: in a terminal, or in GitHub Actions."""

import asyncio
from contextlib import suppress

from sakura.errors import ForgeError, Later
from sakura.project import Project
from sakura.records.runs import Job
from sakura.review.admit import ensure_current
from sakura.review.saved import find_plan

FIRST_LOOK_SECONDS = 20
"""Each pause after the first is twice as long."""


async def watch_for_pushes(project: Project, job: Job) -> None:
    """Raise Superseded once the pull request has moved on. It never returns."""
    pause = FIRST_LOOK_SECONDS
    while True:
        await asyncio.sleep(pause)
        if not job.quiet and (plan := await find_plan(project, job.id)):
            pause *= 2
            with suppress(ForgeError, Later):
                ensure_current(await project.pull_request(job).read(), plan.head, plan.base_ref, plan.settings)
