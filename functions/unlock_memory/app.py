"""Reports how a memory job went, and gives the repository's memory lease back."""

from sakura.hosts.lambdas import StepInput, task
from sakura.learning.steps import end
from sakura.project import Project


@task("unlock_memory")
async def handler(project: Project, state: StepInput) -> None:
    await end(project, state.job)
