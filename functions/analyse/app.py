"""Analyses an issue."""

from sakura.handlers import StepInput, task
from sakura.steps.issue import analyse
from sakura.steps.project import Project


@task("analyse")
async def handler(project: Project, state: StepInput) -> None:
    await analyse(project, state.job)
