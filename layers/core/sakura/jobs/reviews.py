"""Runs a review that someone waits for, and returns its receipt however it ends."""

from sakura.errors import ForgeError, InputError, Unavailable
from sakura.jobs.flow import StepFunction
from sakura.jobs.runner import run_steps
from sakura.project import Project
from sakura.project.logged_run import new_job
from sakura.records.forge import Changes
from sakura.records.review import Receipt
from sakura.records.runs import Job
from sakura.records.scope import ScopedChange
from sakura.review.checkout.history import CheckoutHistory
from sakura.review.checkout.last import LastReview, keep_last
from sakura.review.checkout.notes import selection_warnings, within
from sakura.review.prepare import NextSteps, Subject, prepare_change
from sakura.review.publish import conclude_run, finish_run, publish, unpublished_receipt
from sakura.review.saved import find_described, find_plan, load_plan
from sakura.settings import Settings
from sakura.settings.layers import Resolved


async def review_changes(project: Project, changes: Changes, *, title: str = "", description: str = "") -> Receipt:
    """Review a change on its own, with no history."""
    job = new_job(project, "review", quiet=True, head=changes.head)
    trusted = (await project.repository.about()).default_head
    subject = Subject(changes=changes, trusted=trusted, title=title, description=description or changes.messages)
    return await _review(project, job, subject, (await project.trusted(trusted)).resolved, publish)


async def review_selection(project: Project, selection: ScopedChange, *, full: bool = False) -> Receipt:
    """Review a part of a checkout. As on a pull request, only what has changed since the last review is read."""
    changes, trusted = selection.changes, await project.trusted()
    history, say = await CheckoutHistory.open(project, selection, trusted), trusted.settings.say

    async def keep(project: Project, job: Job) -> None:
        plan = await load_plan(project, job.id)
        result = await conclude_run(project, job, plan, plan.history)
        receipt = within(result.receipt, selection.scope, say)
        await history.keep(plan, result, await find_described(project, job.id))
        last = LastReview(
            receipt=receipt, scope=selection.scope, branch=selection.branch, standings=result.mark.standings
        )
        await keep_last(project.store, last)
        await finish_run(project, job, plan, receipt)

    subject = Subject(
        changes=changes,
        trusted=(await project.repository.about()).default_head,
        trusted_holds_change=True,
        description=changes.messages,
        history=history.within_scope(),
        warnings=tuple(selection_warnings(selection, say)),
    )
    job = new_job(project, "review", quiet=True, head=changes.head, full=full)
    return await _review(project, job, subject, trusted.resolved, keep)


async def _review(project: Project, job: Job, subject: Subject, resolved: Resolved, last_step: StepFunction) -> Receipt:
    await project.runs.begin(job)
    await project.runs.note(job.id, title=subject.title, head=subject.changes.head)

    async def prepare(project: Project, job: Job) -> NextSteps:
        return NextSteps.of(await prepare_change(project, job, subject, resolved))

    return await _receipt(project, job, await run_steps(project, job, {"prepare": prepare, "publish": last_step}))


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
