"""Reports how a memory job went, and gives the repository's memory lease back."""

from sakura.handlers import StepInput, task
from sakura.steps.memory.job import end
from sakura.steps.project import Project


@task("unlock_memory")
async def handler(project: Project, state: StepInput) -> None:
    await end(project, state.job)
