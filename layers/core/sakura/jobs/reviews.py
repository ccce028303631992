"""Runs a review that someone waits for, and returns its receipt however it ends."""

from sakura.errors import ForgeError, InputError, Unavailable
from sakura.jobs.runner import run_steps
from sakura.project import Project
from sakura.project.logged_run import new_job
from sakura.records.forge import Changes
from sakura.records.review import Receipt
from sakura.records.runs import Job
from sakura.review.prepare import NextSteps, Subject, prepare_change
from sakura.review.publish import unpublished_receipt
from sakura.review.saved import find_plan
from sakura.settings import Settings


async def review_changes(project: Project, changes: Changes, *, title: str = "", description: str = "") -> Receipt:
    """Review a change that is no pull request."""
    job = new_job(project, "review", quiet=True, head=changes.head)
    await project.runs.begin(job)
    await project.runs.note(job.id, title=title, head=changes.head)

    async def prepare(project: Project, job: Job) -> NextSteps:
        trusted = (await project.repository.about()).default_head
        _, resolved = await project.trusted(trusted)
        subject = Subject(changes=changes, trusted=trusted, title=title, description=description or changes.messages)
        return NextSteps.of(await prepare_change(project, job, subject, resolved))

    return await _receipt(project, job, await run_steps(project, job, {"prepare": prepare}))


async def review_pull(project: Project, number: int, *, post: bool, full: bool) -> Receipt:
    job = new_job(project, "review", number=number, quiet=not post, full=full)
    warnings: list[str] = []
    try:
        warnings = await run_steps(project, job)
    except ForgeError as error:
        # A wrong name or token is the caller's to mend. Anything later is a failed review, which has a receipt.
        if not isinstance(error, Unavailable) and not await find_plan(project, job.id):
            raise
    return await _receipt(project, job, warnings)


async def _receipt(project: Project, job: Job, warnings: list[str]) -> Receipt:
    if receipt := await project.runs.receipt(job.id):
        return receipt.model_copy(update={"warnings": (*receipt.warnings, *warnings)})
    run, plan = await project.runs.need(job.id), await find_plan(project, job.id)
    if run.status == "skipped":
        raise InputError(f"nothing was posted. {run.reason}")
    # Findings that could not be published were paid for, so they are shown all the same.
    receipt = (
        await unpublished_receipt(project, job, plan) if plan else Receipt(status="failed", base="", head=run.head)
    )
    say = (plan.settings if plan else Settings()).say
    warnings = [say("Nothing was published: {reason}", reason=run.reason), *receipt.warnings, *warnings]
    return receipt.model_copy(update={"status": "failed", "warnings": tuple(warnings)})
