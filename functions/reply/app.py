"""Answers a maintainer in one of Sakura's review threads."""

from sakura.handlers import StepInput, task
from sakura.steps.project import Project
from sakura.steps.pulls.reply import reply


@task("reply")
async def handler(project: Project, state: StepInput) -> None:
    await reply(project, state.job)
