"""Posts an issue's analysis and its labels, and queues the reflection."""

from sakura.handlers import StepInput, task
from sakura.steps.issue import publish_analysis
from sakura.steps.project import Project


@task("publish_analysis")
async def handler(project: Project, state: StepInput) -> None:
    await publish_analysis(project, state.job)
