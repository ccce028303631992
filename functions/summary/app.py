"""Summarises a pull request."""

from sakura.handlers import StepInput, task
from sakura.steps.project import Project
from sakura.steps.pulls.describe import summarise


@task("summary")
async def handler(project: Project, state: StepInput) -> None:
    await summarise(project, state.job)
