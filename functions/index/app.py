"""Brings the search index up to date with .sakura/."""

from sakura.hosts.lambdas import StepInput, task
from sakura.learning.steps import index
from sakura.project import Project


@task("index")
async def handler(project: Project, state: StepInput) -> None:
    await index(project, state.job)
