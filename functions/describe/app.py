"""Writes the summary and the graph into a pull request's description."""

from sakura.hosts.lambdas import StepInput, task
from sakura.project import Project
from sakura.review.description.describe import describe


@task("describe")
async def handler(project: Project, state: StepInput) -> None:
    await describe(project, state.job)
