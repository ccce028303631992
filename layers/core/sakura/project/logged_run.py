"""Work that a person starts and waits for, outside any state machine: logged as a run, so that it is metered."""

import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from sakura.agent.session import Session
from sakura.project import Project
from sakura.project.session import open_session
from sakura.records import now
from sakura.records.runs import Job, JobKind
from sakura.settings import Settings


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


def new_job(project: Project, kind: JobKind, **fields: Any) -> Job:
    name = f"{now():%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:8]}"
    return Job(id=name, kind=kind, repository=project.name, **{"asked": True, **fields})
