"""Passes the check run of a merge group, whose pull requests were reviewed already."""

from sakura.hosts.lambdas import StepInput, task
from sakura.project import Project
from sakura.review.merge_group import pass_merge_group


@task("merge_group")
async def handler(project: Project, state: StepInput) -> None:
    await pass_merge_group(project, state.job)
