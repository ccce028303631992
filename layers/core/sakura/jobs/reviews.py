"""Chains the steps of a review for the terminal, as the state machine does in the cloud."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any

from sakura.errors import ForgeError, InputError, Later, SakuraError, Superseded, Unavailable
from sakura.project import Project
from sakura.project.finish import end, fail
from sakura.project.logged_run import new_job
from sakura.project.retrying import retrying
from sakura.records.forge import Changes
from sakura.records.review import Receipt
from sakura.records.runs import Job
from sakura.review.admit import ensure_current
from sakura.review.description.describe import describe, draw_graph, summarise
from sakura.review.prepare import NextSteps, Subject, prepare, prepare_change
from sakura.review.publish import publish, unpublished_receipt
from sakura.review.read import review_batch
from sakura.review.saved import find_plan, load_plan
from sakura.settings import Settings

FIRST_LOOK_SECONDS = 20
"""No webhook tells a terminal of a newer push, so it looks: after this long, then twice as long each time."""


async def review_changes(project: Project, changes: Changes, *, title: str = "", description: str = "") -> Receipt:
    job = new_job(project, "review", quiet=True, head=changes.head)
    await project.runs.begin(job)
    await project.runs.note(job.id, title=title, head=changes.head)
    async with _accounted(project, job):
        about = await project.repository.about()
        _, resolved = await project.trusted(about.default_head)
        description = description or changes.messages
        subject = Subject(changes=changes, trusted=about.default_head, title=title, description=description)
        warnings = await _follow(project, job, NextSteps.of(await prepare_change(project, job, subject, resolved)))
    return await _receipt(project, job, warnings)


async def review_pull(project: Project, number: int, *, post: bool, full: bool) -> Receipt:
    job = new_job(project, "review", number=number, quiet=not post, full=full)
    warnings: list[str] = []
    try:
        async with _accounted(project, job):
            steps = await retrying(partial(prepare, project, job), project.progress)
            if steps.go:
                warnings = await _follow(project, job, steps)
    except ForgeError as error:
        # A wrong name or token is the caller's to mend. Anything later is a failed review, which has a receipt.
        if not isinstance(error, Unavailable) and not await find_plan(project, job.id):
            raise
    return await _receipt(project, job, warnings)


@asynccontextmanager
async def _accounted(project: Project, job: Job) -> AsyncIterator[None]:
    """However the run stops, by Ctrl-C too, it leaves no check run spinning."""
    try:
        yield
    except BaseException as error:
        reason = str(error) or "The review was interrupted."
        with suppress(SakuraError):
            await retrying(partial(fail, project, job, reason))
        raise


async def _follow(project: Project, job: Job, steps: NextSteps) -> list[str]:
    """Everything after `prepare`. Returns what went wrong beside the review."""
    warnings: list[str] = []
    done = 0

    async def attempt(step: Callable[..., Awaitable[None]], *arguments: int) -> None:
        try:
            await retrying(partial(step, project, job, *arguments), project.progress)
        except ForgeError as error:
            warnings.append(str(error))

    async def batch(index: int) -> None:
        nonlocal done
        await attempt(review_batch, index)
        done += 1
        project.progress("Reviewing", done, steps.batches)

    project.progress("Reviewing", 0, steps.batches)
    extras = [attempt(step) for step, wanted in ((summarise, steps.summary), (draw_graph, steps.graph)) if wanted]
    await _unless_superseded(project, job, asyncio.gather(*map(batch, range(steps.batches)), *extras))
    await asyncio.gather(retrying(partial(publish, project, job), project.progress), attempt(describe))
    return warnings


async def _unless_superseded(project: Project, job: Job, work: asyncio.Future[Any]) -> None:
    plan, pause = await load_plan(project, job.id), FIRST_LOOK_SECONDS
    try:
        while not job.quiet and not (await asyncio.wait([work], timeout=pause))[0]:
            pause *= 2
            with suppress(ForgeError, Later):
                ensure_current(await project.pull_request(job).read(), plan.head, plan.base_ref, plan.settings)
        await work
    except Superseded as why:
        work.cancel()
        await retrying(partial(end, project, job, "superseded", str(why)))
    finally:
        work.cancel()
        await asyncio.gather(work, return_exceptions=True)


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
