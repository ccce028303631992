"""Does a memory job's own work: a reflection, a lesson, an entry or a tidy."""

from sakura.hosts.lambdas import StepInput, task
from sakura.learning.steps import work
from sakura.project import Project


@task("reflect")
async def handler(project: Project, state: StepInput) -> None:
    await work(project, state.job)
