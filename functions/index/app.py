"""Brings the search index up to date with .sakura/."""

from sakura.handlers import StepInput, task
from sakura.steps.memory.job import index
from sakura.steps.project import Project


@task("index")
async def handler(project: Project, state: StepInput) -> None:
    await index(project, state.job)
