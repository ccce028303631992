"""The steps of a memory job. `jobs/table.py` says which of them each kind of job takes, and with which tasks.

One job runs at a time in a repository: `begin` takes a lease, each step renews it, and `end` gives it back.
"""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial, wraps

from sakura.learning import reflect, tidy
from sakura.learning.backlog import TEACHING, catch_up
from sakura.learning.commit import read_memory
from sakura.learning.consolidate import Consolidation
from sakura.learning.edits import NotedCommits
from sakura.learning.extract import Extraction
from sakura.learning.initialise import start_folder
from sakura.learning.lease import release_lease, renewing
from sakura.learning.reports import MemoryTask, announce, close_run, perform, read_report
from sakura.memory.ledger import Ledger
from sakura.project import Project
from sakura.project.search import update_index
from sakura.project.session import open_session
from sakura.records.runs import Job
from sakura.settings import Settings

type MemoryStep = Callable[[Project, Job], Awaitable[None]]
type Work = Callable[[Project, Job, Settings], Awaitable[None]]


def _leased(step: Work, *, first: bool = False) -> MemoryStep:
    """Make a step that runs under the lease, unless the run has ended. The `first` reads the settings for the rest."""

    @wraps(step)
    async def leased(project: Project, job: Job) -> None:
        if await project.runs.is_running(job.id):
            async with renewing(project, job.id):
                key = f"runs/{job.id}/settings.json"
                if first or (settings := await project.store.load(key, Settings)) is None:
                    await project.store.save(key, settings := (await project.trusted()).settings)
                await step(replace(project, memory=NotedCommits(project.memory, project.store, job.id)), job, settings)

    return leased


async def begin(project: Project, job: Job) -> None:
    """Take the lease, or raise Later while another job holds it. A job that has ended runs again only if it failed."""
    run = await project.runs.get(job.id)
    if run is None:
        await project.runs.begin(job)
    elif run.status == "failed":
        await project.runs.note(job.id, status="running", finished_at=None)
    elif run.status != "running":
        return
    if run is None or not run.reason:
        await project.runs.note(job.id, reason="Waiting for other memory work")
    async with renewing(project, job.id):
        await project.runs.note(job.id, reason="Reading memory")


async def begin_if_tidy_is_due(project: Project, job: Job) -> None:
    """As `begin`, but a tidy that a gate stops leaves no run in the log."""
    if await project.runs.get(job.id) or not await tidy.look(project, job):
        await begin(project, job)


def doing(*tasks: Work) -> MemoryStep:
    """Make the step that does a job's own tasks, after what was postponed and before the reflections are committed."""

    async def work(project: Project, job: Job, settings: Settings) -> None:
        if job.sender and not await project.github.can_write(job.sender):
            await close_run(project, job, "refused", f"{job.sender} lacks write access.")
        elif settings.sakura_memory.enabled:
            await catch_up(project, settings)
            for task in (*tasks, reported("Committing", reflect.commit_reflections)):
                await task(project, job, settings)
        else:
            if job.comment:  # whoever typed a command is told why nothing came of it
                await TEACHING[job.kind](project, job, settings)
            await close_run(project, job, "skipped", "Memory is switched off (sakura_memory.enabled).")

    return _leased(work, first=True)


def reported(name: str, task: MemoryTask) -> Work:
    """Have the task done once for a job, with its result under this name in the run's report."""
    return partial(perform, name=name, task=task)


async def start_if_automatic(project: Project, job: Job, settings: Settings) -> None:
    if settings.sakura_memory.initialization.auto_init:
        await perform(project, job, settings, "Initialisation", start_folder)


consolidate = _leased(reported("Consolidation", Consolidation.if_due))
extract = _leased(reported("Extraction", Extraction.if_due))


@_leased
async def index(project: Project, job: Job, settings: Settings) -> None:
    await perform(project, job, settings, "Indexing", partial(_index, "The search index is up to date."))


@_leased
async def index_if_changed(project: Project, job: Job, settings: Settings) -> None:
    """Update the index if the job wrote documents. Waking a search service that sleeps costs money."""
    if (await read_report(project, job)).notes.keys() & {"Initialisation", "Extraction", "Learning", "Tidying"}:
        await perform(project, job, settings, "Indexing", partial(_index, ""))


async def end(project: Project, job: Job) -> None:
    await _report(project, job)
    await release(project, job)


async def release(project: Project, job: Job) -> None:
    await release_lease(project, job.id)


@_leased
async def _report(project: Project, job: Job, settings: Settings) -> None:
    await Ledger(project.store).keep_proposal_url((await read_memory(project.memory, settings)).proposal_url)
    report = await read_report(project, job)
    await close_run(project, job, report.status, report.reason)


async def _index(result: str, project: Project, job: Job, settings: Settings) -> str:
    await announce(project, job, "Updating the search index")
    async with open_session(project, job.id, settings) as session:
        await update_index(project, session)
    return result
