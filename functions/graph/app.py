"""Draws a pull request's import graph."""

from sakura.handlers import StepInput, task
from sakura.steps.project import Project
from sakura.steps.pulls.describe import draw_graph


@task("graph")
async def handler(project: Project, state: StepInput) -> None:
    await draw_graph(project, state.job)
