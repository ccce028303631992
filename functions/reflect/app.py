"""Does a memory job's own work: a reflection, a lesson, an entry or a tidy."""

from sakura.handlers import StepInput, task
from sakura.steps.memory.job import work
from sakura.steps.project import Project


@task("reflect")
async def handler(project: Project, state: StepInput) -> None:
    await work(project, state.job)
