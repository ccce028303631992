"""The steps of a memory job. Every job passes through all of them, and each does what falls to it, if anything.

One job runs at a time in a repository: `begin` takes a lease, each step renews it, and `end` gives it back.
"""

from collections.abc import Awaitable, Callable
from functools import partial, wraps

from sakura.errors import InputError, SakuraError
from sakura.learning import reflect, tidy
from sakura.learning.backlog import TEACHING, catch_up, make_up, teach
from sakura.learning.commit import read_memory
from sakura.learning.consolidate import Consolidation
from sakura.learning.extract import Extraction
from sakura.learning.initialise import start_folder
from sakura.learning.lease import release_lease, renewing
from sakura.learning.reports import announce, close_run, perform, read_report
from sakura.memory.ledger import Ledger
from sakura.project import Project
from sakura.project.finish import fail
from sakura.project.retrying import retrying
from sakura.project.search import update_index
from sakura.project.session import open_session
from sakura.records.runs import Job, Run
from sakura.settings import Settings

Step = Callable[[Project, Job], Awaitable[None]]


def _leased(step: Callable[[Project, Job, Settings], Awaitable[None]]) -> Step:
    """Runs the step under the lease, with the repository's settings, unless the run has ended."""

    @wraps(step)
    async def leased(project: Project, job: Job) -> None:
        if await project.runs.is_running(job.id):
            async with renewing(project, job.id):
                _, resolved = await project.trusted()
                await step(project, job, resolved.settings)

    return leased


async def begin(project: Project, job: Job) -> None:
    """Raises Later while another job holds the lease. A job that has ended runs again only if it failed."""
    run = await project.runs.get(job.id)
    if run is None and job.kind == "tidy" and await tidy.look(project, job):
        return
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


@_leased
async def work(project: Project, job: Job, settings: Settings) -> None:
    if job.sender and not await project.github.can_write(job.sender):
        await close_run(project, job, "refused", f"{job.sender} lacks write access.")
    elif settings.sakura_memory.enabled:
        await _own_work(project, job, settings)
    else:
        if job.comment:  # whoever typed a command is told why nothing came of it
            await TEACHING[job.kind](project, job, settings)
        await close_run(project, job, "skipped", "Memory is switched off (sakura_memory.enabled).")


@_leased
async def consolidate(project: Project, job: Job, settings: Settings) -> None:
    await perform(project, job, settings, "Consolidation", Consolidation.if_due)


@_leased
async def extract(project: Project, job: Job, settings: Settings) -> None:
    await perform(project, job, settings, "Extraction", Extraction.if_due)


@_leased
async def index(project: Project, job: Job, settings: Settings) -> None:
    await perform(project, job, settings, "Indexing", _index)


async def end(project: Project, job: Job) -> None:
    await _report(project, job)
    await release(project, job)


async def release(project: Project, job: Job) -> None:
    await release_lease(project, job.id)


async def run_memory(project: Project, job: Job) -> Run:
    """All the steps, for the terminal. Wrong input is raised; any other failure is in the run that is returned."""
    try:
        for step in (begin, work, consolidate, extract, index, end):
            await retrying(partial(step, project, job), project.progress)
    except SakuraError as error:
        await fail(project, job, str(error))
        if isinstance(error, InputError):
            raise
    finally:
        await release(project, job)
    return await project.runs.get(job.id) or Run(job=job, status="skipped")


async def _own_work(project: Project, job: Job, settings: Settings) -> None:
    do, memory = partial(perform, project, job, settings), settings.sakura_memory
    await catch_up(project, settings)
    if job.kind == "init" or (job.kind == "reflect" and memory.initialization.auto_init):
        await do("Initialisation", start_folder)
    if job.kind == "reflect":
        await do("Reflection", reflect.reflect_on_run)
    if job.kind == "closed":
        await do("Reflection", reflect.reflect_if_merged)
    if job.kind in TEACHING:
        await do("Learning", teach)
    if job.kind == "tidy":
        await do("Tidying", tidy.tidy)
    if job.kind in ("reflect", "closed"):
        await make_up(project, job, settings)
    await do("Committing", reflect.commit_reflections)


@_leased
async def _report(project: Project, job: Job, settings: Settings) -> None:
    await Ledger(project.store).keep_proposal_url((await read_memory(project.memory, settings)).proposal_url)
    report = await read_report(project, job)
    await close_run(project, job, report.status, report.reason)


async def _index(project: Project, job: Job, settings: Settings) -> str:
    """Reflections are not indexed, and waking a search service that sleeps costs money."""
    done = (await read_report(project, job)).notes
    if job.kind != "index" and done.keys().isdisjoint(("Initialisation", "Extraction", "Learning", "Tidying")):
        return ""
    await announce(project, job, "Updating the search index")
    async with open_session(project, job.id, settings) as session:
        await update_index(project, session)
    return "The search index is up to date." if job.kind == "index" else ""
