"""Analyses an issue."""

from sakura.hosts.lambdas import StepInput, task
from sakura.issues.steps import analyse
from sakura.project import Project


@task("analyse")
async def handler(project: Project, state: StepInput) -> None:
    await analyse(project, state.job)
