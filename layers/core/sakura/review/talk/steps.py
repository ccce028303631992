"""The steps of the commands that need no model, and the logged run that every command shares."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import wraps

from sakura.errors import Denied, ModelFailed, NotFound, Refused
from sakura.project import Project, Trusted
from sakura.project.comments import respond
from sakura.records.runs import Job
from sakura.review.talk.pause import set_pause
from sakura.review.talk.usage import help_text, hint
from sakura.text.markdown import plain

type CommandWork = Callable[[Project, Job, Trusted], Awaitable[None]]


def command_step(work: CommandWork) -> Callable[[Project, Job], Awaitable[None]]:
    """Make the step of a command: a logged run, which is refused in silence if its sender lacks write access."""

    @wraps(work)
    async def step(project: Project, job: Job) -> None:
        await project.runs.begin(job)
        if not await project.runs.is_running(job.id):
            return
        if not await project.github.can_write(job.sender):
            await project.runs.finish(job.id, "refused", f"{job.sender} has no write access")
            return
        trusted = await project.trusted()
        say = trusted.settings.say
        await project.runs.note(job.id, language=trusted.settings.output_language)
        try:
            await work(project, job, trusted)
        except ModelFailed as failure:
            await respond(project, job, say("I could not answer: {why}", why=plain(str(failure))), failed=True)
            await project.runs.finish(job.id, "failed", str(failure))
        else:
            await project.runs.finish(job.id, "complete")

    return step


async def acknowledge(project: Project, job: Job) -> None:
    """React to a command, so that its sender knows that it arrived. Its own job may have to wait."""
    if job.comment and await project.github.can_write(job.sender):
        with suppress(Denied, NotFound, Refused):  # a locked conversation, or a comment that was deleted
            await project.conversation(job).acknowledge(job.comment, in_thread=job.in_thread)


@command_step
async def give_help(project: Project, job: Job, trusted: Trusted) -> None:
    """List the commands, or give a hint about the one in `job.text`."""
    say, on_issue = trusted.settings.say, job.on_issue
    await respond(
        project, job, hint(job.text, say, on_issue=on_issue) if job.text else help_text(say, on_issue=on_issue)
    )


@command_step
async def pause(project: Project, job: Job, trusted: Trusted) -> None:
    await set_pause(project, job, trusted.settings.say, paused=True)
