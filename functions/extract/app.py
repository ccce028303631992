"""Turns reflections into rules, documents and plans, when that is due."""

from sakura.hosts.lambdas import StepInput, task
from sakura.learning.steps import extract
from sakura.project import Project


@task("extract")
async def handler(project: Project, state: StepInput) -> None:
    await extract(project, state.job)
