"""Decides whether a pull request is reviewed, starts its check run, and plans the batches."""

from sakura.hosts.lambdas import StepInput, task
from sakura.ports import Json
from sakura.project import Project
from sakura.review.prepare import prepare


@task("prepare")
async def handler(project: Project, state: StepInput) -> Json:
    steps = await prepare(project, state.job)
    return {
        "plan": {"go": steps.go, "batches": list(range(steps.batches)), "summary": steps.summary, "graph": steps.graph}
    }
