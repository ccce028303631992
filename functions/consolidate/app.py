"""Folds reflections into SAKURA.md and memory.md, when that is due."""

from sakura.handlers import StepInput, task
from sakura.steps.memory.job import consolidate
from sakura.steps.project import Project


@task("consolidate")
async def handler(project: Project, state: StepInput) -> None:
    await consolidate(project, state.job)
