"""Ends every execution: closes what a failure left open, and reports the run's metrics."""

from sakura.aws.telemetry import measure
from sakura.hosts.lambdas import StepInput, task
from sakura.jobs.runner import abandon
from sakura.project import Project


@task("conclude")
async def handler(project: Project, state: StepInput) -> None:
    if state.failure is not None:
        await abandon(project, state.job, state.failure)
    run = await project.runs.get(state.job.id)
    if run and run.finished_at:
        seconds = (run.finished_at - run.started_at).total_seconds()
        measure({"Runs": 1}, outcome=run.status)
        measure({"RunSeconds": seconds, "Tokens": run.usage.tokens}, kind=run.job.kind)
        # A run that was skipped, refused or superseded, or that asked no model, says nothing of the model's health.
        if run.status == "failed" or (run.status in ("complete", "partial") and run.usage.model_calls):
            measure({"Failed": int(run.status == "failed")}, kind=run.job.kind)
