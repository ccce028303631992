"""Posts the review, completes the check run, and queues the reflection."""

from sakura.hosts.lambdas import StepInput, task
from sakura.project import Project
from sakura.review.publish import publish


@task("publish")
async def handler(project: Project, state: StepInput) -> None:
    await publish(project, state.job)
