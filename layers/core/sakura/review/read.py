"""Reviews one batch. Batches run side by side."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from sakura.change.readable import readable
from sakura.errors import Superseded
from sakura.project import Project
from sakura.project.search import agent_tools
from sakura.project.session import open_session
from sakura.records.runs import Job
from sakura.review.plan import Plan, Reading
from sakura.review.reviewer import Reviewer
from sakura.review.saved import find_reading, keep_reading, load_plan

BATCHES_SHARE = 0.8
"""Of a run's tokens and time. Otherwise one runaway batch would leave the others' findings with no triage."""


async def review_batch(project: Project, job: Job, index: int) -> None:
    if not await project.runs.is_running(job.id) or await find_reading(project, job.id, index):
        return
    plan = await load_plan(project, job.id)
    warnings: list[str] = []
    share = BATCHES_SHARE if plan.settings.second_look and len(plan.batches) > 1 else 1
    with suppress(Superseded):  # the run that took this one's place has ended it
        async with open_reviewer(project, job, plan, warnings, share) as reviewer:
            reading = await reviewer.read(plan.batches[index])
        await keep_reading(project, job.id, index, reading + Reading(warnings=tuple(warnings)))


@asynccontextmanager
async def open_reviewer(
    project: Project, job: Job, plan: Plan, warnings: list[str], share: float = 1
) -> AsyncIterator[Reviewer]:
    """The model and its tools, set up for a plan. What goes wrong in a tool is added to `warnings`."""
    snapshot = project.repository.snapshot
    head, base, trusted = await asyncio.gather(
        snapshot(plan.revision, whole=True), snapshot(plan.base), project.trusted_files(plan.trusted, plan.settings)
    )
    head = readable(head, plan.settings)
    async with open_session(project, job.id, plan.settings, share) as session:
        yield Reviewer(session, plan, head, await agent_tools(project, session, head, trusted, warnings, base))
