"""Reviews one batch of a pull request's files, and verifies its findings."""

from sakura.handlers import StepInput, task
from sakura.steps.project import Project
from sakura.steps.pulls.batch import review_batch


@task("review")
async def handler(project: Project, state: StepInput) -> None:
    await review_batch(project, state.job, state.batch)
