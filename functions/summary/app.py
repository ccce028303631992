"""Summarises a pull request."""

from sakura.hosts.lambdas import StepInput, task
from sakura.project import Project
from sakura.review.description.describe import summarise


@task("summary")
async def handler(project: Project, state: StepInput) -> None:
    await summarise(project, state.job)
