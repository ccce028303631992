"""Answers a maintainer in one of Sakura's review threads."""

from sakura.hosts.lambdas import StepInput, task
from sakura.project import Project
from sakura.review.threads.replies import reply


@task("reply")
async def handler(project: Project, state: StepInput) -> None:
    await reply(project, state.job)
