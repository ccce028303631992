"""Takes the repository's memory lease, which the execution keeps to its end."""

from sakura.hosts.lambdas import StepInput, task
from sakura.learning.steps import begin
from sakura.project import Project


@task("lock_memory")
async def handler(project: Project, state: StepInput) -> None:
    await begin(project, state.job)
