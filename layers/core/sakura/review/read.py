"""Reviews and verifies one batch. Batches run side by side."""

import asyncio
from contextlib import suppress

from sakura.errors import Superseded
from sakura.project import Project
from sakura.project.search import agent_tools
from sakura.project.session import open_session
from sakura.records.runs import Job
from sakura.review.plan import Reading
from sakura.review.reviewer import Reviewer
from sakura.review.saved import find_reading, keep_reading, load_plan


async def review_batch(project: Project, job: Job, index: int) -> None:
    if not await project.runs.is_running(job.id) or await find_reading(project, job.id, index):
        return
    plan = await load_plan(project, job.id)
    snapshot = project.repository.snapshot
    head, trusted = await asyncio.gather(snapshot(plan.revision, whole=True), snapshot(plan.trusted))
    warnings: list[str] = []
    with suppress(Superseded):  # the run that took this one's place has ended it
        async with open_session(project, job.id, plan.settings) as session:
            tools = await agent_tools(project, session, head, trusted, warnings)
            reading = await Reviewer(session, plan, head, tools).read(plan.batches[index])
        await keep_reading(project, job.id, index, reading + Reading(warnings=tuple(warnings)))
