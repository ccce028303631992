"""Decides whether a pull request is reviewed now, and makes this run the one that may publish on it."""

import asyncio
from contextlib import AbstractAsyncContextManager, suppress
from typing import NamedTuple

from sakura.errors import Denied, Later, Superseded
from sakura.project import Project
from sakura.project.finish import end, tell_sender
from sakura.records import Stored, now
from sakura.records.forge import Pull
from sakura.records.review import at_least
from sakura.records.runs import Job, Run
from sakura.review.skipping import reason_to_skip, was_ignored
from sakura.review.talk.pause import paused_by, set_pause
from sakura.review.threads.history import read_history
from sakura.settings import Settings
from sakura.settings.layers import Resolved
from sakura.storage.runs import KEEP_SECONDS

LEASE_SECONDS = 120
LAG_SECONDS = 3
"""GitHub's API can be this far behind its own webhooks."""


class Publisher(Stored):
    """Which run may publish on a pull request. A newer push takes this over."""

    run: str
    head: str
    base_ref: str


class Admitted(NamedTuple):
    pull: Pull
    resolved: Resolved


def pull_lease(project: Project, job: Job) -> AbstractAsyncContextManager[None]:
    return project.store.lease(f"pull/{job.number}", job.id, LEASE_SECONDS)


async def find_publisher(project: Project, job: Job) -> Publisher | None:
    return await project.store.get(f"pull/{job.number}", Publisher)


def ensure_current(pull: Pull, head: str, base_ref: str, settings: Settings) -> None:
    say = settings.say
    if pull.state != "open":
        raise Superseded(say("The pull request was closed."))
    if pull.head != head:
        raise Superseded(say("A newer push took the place of this commit."))
    if pull.base_ref != base_ref:
        raise Superseded(say("The pull request was retargeted to another branch."))


async def admit(project: Project, run: Run, *, again: bool) -> Admitted | None:
    """Admit the run, or end it and return None. `again`: an earlier try may have started a check run."""
    job = run.job
    if job.sender and not await project.github.can_write(job.sender):
        await project.runs.finish(job.id, "refused", f"{job.sender} has no write access")
        return None
    if job.quiet:
        admitted = await _look(project, run)
        await project.runs.note(job.id, head=admitted.pull.head)
        return admitted
    if job.removed and not run.head and not await _is_owed_a_review(project, run):
        await project.runs.finish(job.id, "skipped", f"the change of {job.removed} calls for no review")
        return None
    # Under the lease, the run that claims last is also the one that read the head last, in whatever order events came.
    async with pull_lease(project, job):
        pull, resolved = admitted = await _look(project, run)
        await _displace(project, run, pull, resolved.settings)
        # Before any check run is started, so that it can be found again if GitHub's answer is lost.
        await project.runs.note(job.id, head=pull.head)
        if job.resume:
            await set_pause(project, job, resolved.settings.say, paused=False)
        pauser = None if job.asked or job.resume else await paused_by(project, pull.number)
        if reason := reason_to_skip(job, pull, resolved.settings, pauser):
            await _skip(project, job, pull, resolved.settings, reason)
            return None
        publisher = Publisher(run=job.id, head=pull.head, base_ref=pull.base_ref)
        await project.store.put(f"pull/{job.number}", publisher, keep_seconds=KEEP_SECONDS)
        with suppress(Denied):  # a personal token: the receipt says so
            check_run = run.check_run or await project.github.check_runs.start(pull.head, job.id, again=again)
            await project.runs.note(job.id, check_run=check_run)
    return admitted


async def _is_owed_a_review(project: Project, run: Run) -> bool:
    """Whether the label or title that was removed is all that kept the head from being reviewed."""
    pull, resolved = await _look(project, run)
    return (
        was_ignored(run.job, pull, resolved.settings)
        and not reason_to_skip(run.job, pull, resolved.settings, await paused_by(project, pull.number))
        and not await project.github.check_runs.has_result(pull.head)
    )


async def _skip(project: Project, job: Job, pull: Pull, settings: Settings, reason: str) -> None:
    """End the run as skipped. A skipped check passes, so it must cover neither a review nor an open finding."""
    if await project.github.check_runs.has_result(pull.head):
        await tell_sender(project, job, settings.say, reason)
        await project.runs.finish(job.id, "skipped", reason)
    elif pull.state == "open" and (count := await _failing_findings(project, pull, settings)):
        held = settings.say("Findings that fail the check (fail_on) are still open: {count}.", count=count)
        await end(project, job, "skipped", f"{reason} {held}", conclusion="action_required")
    else:
        await end(project, job, "skipped", reason)


async def _failing_findings(project: Project, pull: Pull, settings: Settings) -> int:
    history = await read_history(pull, project.github.can_write)
    return sum(at_least(old.finding.severity, settings.fail_on) for old in history.open(settings))


async def _displace(project: Project, run: Run, pull: Pull, settings: Settings) -> None:
    """End a run on an older commit. Wait for one on this commit, since what it reads need not be read twice."""
    publisher = await find_publisher(project, run.job)
    if publisher is None or publisher.run == run.job.id or not await project.runs.is_running(publisher.run):
        return
    if (publisher.head, publisher.base_ref) != (pull.head, pull.base_ref):
        rival = await project.runs.need(publisher.run)
        await end(project, rival.job, "superseded", settings.say("A newer run took its place."))
    elif run.job.installation:  # in a terminal, the other run may have been killed, with nobody to end it
        raise Later("another run is reading this commit", seconds=min(2 + _age(run) / 2, 60))


async def _look(project: Project, run: Run) -> Admitted:
    job = run.job
    pull = await project.pull_request(job).read()
    if job.head not in (None, pull.head) and _age(run) < LAG_SECONDS:
        raise Later("GitHub does not show the event's commit as the head", seconds=LAG_SECONDS)

    (_, resolved), can_write = await asyncio.gather(
        project.trusted(pull.default_head), project.github.can_write(pull.author.login)
    )
    if run.head not in ("", pull.head):
        raise Superseded(resolved.settings.say("A newer push took the place of this commit."))
    language = resolved.settings.output_language
    await project.runs.note(job.id, title=pull.title, url=pull.url, outsider=not can_write, language=language)
    return Admitted(pull, resolved)


def _age(run: Run) -> float:
    return (now() - run.started_at).total_seconds()
