"""Folds reflections into SAKURA.md and memory.md, when that is due."""

from sakura.hosts.lambdas import StepInput, task
from sakura.learning.steps import consolidate
from sakura.project import Project


@task("consolidate")
async def handler(project: Project, state: StepInput) -> None:
    await consolidate(project, state.job)
