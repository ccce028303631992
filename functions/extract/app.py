"""Turns reflections into rules, documents and plans, when that is due."""

from sakura.handlers import StepInput, task
from sakura.steps.memory.job import extract
from sakura.steps.project import Project


@task("extract")
async def handler(project: Project, state: StepInput) -> None:
    await extract(project, state.job)
