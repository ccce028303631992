"""Ends a run that has no review to publish. Whatever happened, its check run is completed."""

from contextlib import suppress
from typing import Literal

from sakura.errors import Denied, ForgeError, NotFound
from sakura.project import Project
from sakura.project.comments import respond
from sakura.records.forge import Conclusion
from sakura.records.runs import Job, Run
from sakura.text.lines import shorten
from sakura.text.markdown import plain
from sakura.text.translation import Speaker

Ending = Literal["failed", "refused", "skipped", "superseded"]


async def fail(project: Project, job: Job, reason: str) -> None:
    """End a job of any kind as failed, once trying again has not helped."""
    await project.runs.begin(job)
    await end(project, job, "failed", reason)


async def end(project: Project, job: Job, ending: Ending, reason: str, conclusion: Conclusion | None = None) -> None:
    """End a run that is still running. `conclusion` replaces the one that its check run gets for this ending."""
    run = await project.runs.get(job.id)
    if run is None or run.status != "running":
        return
    only_looked = job.removed and not run.head  # most edits of a label or title are owed no check
    if job.kind in ("review", "merge_group") and project.forge and not job.quiet and not only_looked:
        # An uninstalled App or a deleted repository leaves no check run to complete.
        with suppress(Denied, NotFound):
            await _complete_check(project, run, ending, shorten(reason, 2000), conclusion)
    if ending != "superseded":
        await tell_sender(project, job, Speaker(run.language), reason)
    await project.runs.finish(job.id, ending, reason)


async def tell_sender(project: Project, job: Job, say: Speaker, reason: str) -> None:
    """Tell whoever gave the job's command why it came to nothing. An issue's analysis says so in its own comment."""
    with suppress(ForgeError):  # the run must end even so
        if job.asked and job.comment and job.kind != "issue" and await project.github.can_write(job.sender):
            await respond(project, job, say("That was not done: {why}", why=plain(shorten(reason, 2000))), failed=True)


async def _complete_check(project: Project, run: Run, ending: Ending, reason: str, instead: Conclusion | None) -> None:
    say = Speaker(run.language)
    endings: dict[Ending, tuple[Conclusion, str]] = {
        "failed": ("failure", say("The review failed")),
        "refused": ("failure", say("Not reviewed: over quota")),
        "skipped": ("skipped", say("Not reviewed")),
        "superseded": ("cancelled", say("Superseded")),
    }
    check_runs, head = project.github.check_runs, run.head or run.job.head
    if check_run := run.check_run or (head and await check_runs.start(head, run.job.id, again=True)):
        conclusion, title = endings[ending]
        await check_runs.complete(check_run, instead or conclusion, title, plain(reason))
