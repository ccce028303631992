"""Work that a person starts and waits for, outside any state machine: logged as a run, so that it is metered."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from sakura.agent.session import Session
from sakura.records.runs import Job
from sakura.settings import Settings
from sakura.steps.project import Project
from sakura.steps.session import open_session


@asynccontextmanager
async def logged_run(project: Project, job: Job, settings: Settings) -> AsyncIterator[Session]:
    await project.runs.begin(job)
    try:
        async with open_session(project, job.id, settings) as session:
            yield session
    except BaseException as error:  # an interrupt too, or the run would be "running" for ever
        await project.runs.finish(job.id, "failed", str(error) or "interrupted")
        raise
    await project.runs.finish(job.id, "complete")
