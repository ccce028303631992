"""Posts an issue's analysis and its labels, and queues the reflection."""

from sakura.hosts.lambdas import StepInput, task
from sakura.issues.steps import publish_analysis
from sakura.project import Project


@task("publish_analysis")
async def handler(project: Project, state: StepInput) -> None:
    await publish_analysis(project, state.job)
