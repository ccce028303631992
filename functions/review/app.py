"""Reviews one batch of a pull request's files, and verifies its findings."""

from sakura.hosts.lambdas import StepInput, task
from sakura.project import Project
from sakura.review.read import review_batch


@task("review")
async def handler(project: Project, state: StepInput) -> None:
    await review_batch(project, state.job, state.batch)
