"""Posts the review, completes the check run, and queues the reflection."""

from sakura.handlers import StepInput, task
from sakura.steps.project import Project
from sakura.steps.pulls.publish import publish


@task("publish")
async def handler(project: Project, state: StepInput) -> None:
    await publish(project, state.job)
