"""Writes the summary and the graph into a pull request's description."""

from sakura.handlers import StepInput, task
from sakura.steps.project import Project
from sakura.steps.pulls.describe import describe


@task("describe")
async def handler(project: Project, state: StepInput) -> None:
    await describe(project, state.job)
