"""Decides whether a pull request is reviewed, starts its check run, and plans the batches."""

from sakura.handlers import StepInput, task
from sakura.ports import Json
from sakura.steps.project import Project
from sakura.steps.pulls.prepare import prepare


@task("prepare")
async def handler(project: Project, state: StepInput) -> Json:
    steps = await prepare(project, state.job)
    return {
        "plan": {"go": steps.go, "batches": list(range(steps.batches)), "summary": steps.summary, "graph": steps.graph}
    }
