"""Draws a pull request's import graph."""

from sakura.hosts.lambdas import StepInput, task
from sakura.project import Project
from sakura.review.description.describe import draw_graph


@task("graph")
async def handler(project: Project, state: StepInput) -> None:
    await draw_graph(project, state.job)
