"""Takes the repository's memory lease, which the execution keeps to its end."""

from sakura.handlers import StepInput, task
from sakura.steps.memory.job import begin
from sakura.steps.project import Project


@task("lock_memory")
async def handler(project: Project, state: StepInput) -> None:
    await begin(project, state.job)
