"""What is done for a job whose execution failed or broke off."""

from sakura.jobs.dispatch import is_memory_work
from sakura.learning import steps as memory
from sakura.project import Project
from sakura.project.finish import fail
from sakura.records.runs import Job


async def abandon(project: Project, job: Job, reason: str) -> None:
    """Leave no check run open and no lease held."""
    try:
        await fail(project, job, reason)
    finally:
        if is_memory_work(job):
            await memory.release(project, job)
