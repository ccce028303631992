"""Work that waits in the store: for the frozen memory pull request to be merged, or for the model to answer again."""

from contextlib import suppress
from datetime import datetime
from functools import partial

from pydantic import Field

from sakura.errors import InputError, ModelFailed, NotFound
from sakura.learning import learn, reflect, remember
from sakura.learning.commit import Frozen, read_memory
from sakura.learning.reflection import MISSED, Missed
from sakura.learning.reports import FROZEN, MemoryTask, close_run, perform, read_report
from sakura.project import Project
from sakura.project.comments import respond
from sakura.records import Stored, now
from sakura.records.runs import Job, JobKind
from sakura.settings import Settings

TEACHING: dict[JobKind, MemoryTask] = {
    "remember": remember.remember,
    "forget": remember.forget,
    "closed": learn.learn,
}
"""What people teach, by kind of job."""
POSTPONED = "memory/postponed/"
SECOND_TRIES = 3
"""For one job, which has its own work to finish within its budget."""


class Postponed(Stored):
    """A job that waits for the memory pull request to be merged."""

    job: Job
    since: datetime = Field(default_factory=now)


async def teach(project: Project, job: Job, settings: Settings) -> str:
    """Do the job now, or keep it for the first job that finds the pull request merged."""
    say = settings.say
    try:
        return await TEACHING[job.kind](project, job, settings)
    except Frozen as frozen:
        await project.store.create(POSTPONED + job.id, Postponed(job=job))
        if job.number and job.comment:
            # In the conversation, the command's own answer will take its place. In a thread, that will follow it.
            notice = say("This will be done once {url} is merged.", url=frozen.url)
            await respond(project, job, notice, failed=job.in_thread)
        return FROZEN


async def catch_up(project: Project, settings: Settings) -> None:
    """Do the postponed jobs, in the order in which they came, since a `/forget` may undo a `/remember`."""
    backlog = await project.store.scan(POSTPONED, Postponed)
    if not backlog or (await read_memory(project.memory, settings)).frozen:
        return
    for key in sorted(backlog, key=lambda key: backlog[key].since):
        job = backlog[key].job
        if not await project.runs.begin(job):
            await project.runs.note(job.id, status="running", finished_at=None)
        try:
            await close_run(project, job, "complete", await TEACHING[job.kind](project, job, settings))
        except Frozen:
            return
        except (InputError, ModelFailed, NotFound) as error:
            await close_run(project, job, "failed", str(error))
        await project.store.delete(key)


async def make_up(project: Project, job: Job, settings: Settings) -> None:
    """Give what the model failed earlier one more try, if it has just answered this job."""
    waiting = await project.store.scan(MISSED, Missed)
    if not waiting or not (await project.runs.need(job.id)).usage.model_calls:
        return
    if (await read_report(project, job)).status != "complete" or (await read_memory(project.memory, settings)).frozen:
        return
    for key, missed in list(waiting.items())[:SECOND_TRIES]:
        name = f"The second try ({key.removeprefix(MISSED)})"
        with suppress(NotFound):  # the pull request is gone
            await perform(project, job, settings, name, partial(_try_again, missed))
        await project.store.delete(key)


async def _try_again(missed: Missed, project: Project, job: Job, settings: Settings) -> str:
    if missed.experience:
        return await reflect.reflect_on(project, job, settings, missed.experience)
    return await learn.learn_from(project, job, settings, await project.github.pull_request(missed.number).read())
