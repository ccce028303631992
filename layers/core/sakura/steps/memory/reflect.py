"""Starts `.sakura/`, and reflects on each run that may be learned from."""

from sakura.change.render import render_diff
from sakura.errors import ModelFailed, SakuraError
from sakura.memory import initialise
from sakura.memory.commits import Files, read_memory
from sakura.memory.folder import short_path
from sakura.memory.ledger import Ledger, Reflection
from sakura.memory.reflection import PART_CHARS, Experience, name_reflection, placed, write_reflection
from sakura.memory.survey import survey
from sakura.ports.files import MemoryView
from sakura.prompts import render
from sakura.records import Stored, now
from sakura.records.runs import Job, Run
from sakura.settings import Settings
from sakura.steps.memory.commit import commit
from sakura.steps.memory.missed import MISSED, Missed, kept_if_failed
from sakura.steps.memory.reports import FROZEN, NO_MODEL, announce, has_model
from sakura.steps.project import Project
from sakura.steps.pulls.briefs import load_plan
from sakura.steps.session import open_session
from sakura.store import DAY
from sakura.text import shorten

HOLD_SECONDS = 400 * DAY


class Held(Stored):
    """The last review of an outsider's pull request, which teaches nothing unless a maintainer merges it."""

    experience: Experience
    reviewed_at: float


async def start_folder(project: Project, job: Job, settings: Settings) -> str:
    """Asked for, it says so when there is nothing to do, and writes nothing if the model fails."""
    view = await read_memory(project.memory, settings)
    exists = initialise.has_overview if job.kind == "init" else initialise.is_started
    if exists(view.snapshot.files):
        return ".sakura/ is initialised already, and was left as it is." if job.kind == "init" else ""
    if view.frozen:
        return FROZEN
    await announce(project, job, "Initialising .sakura/")
    facts = await survey(await project.repository.about(), view.snapshot)
    overview, lack = initialise.plain_overview(facts, settings), NO_MODEL
    if has_model(settings):
        try:
            async with open_session(project, job.id, settings) as session:
                overview, lack = await initialise.write_overview(session, facts), ""
        except ModelFailed as error:
            if job.kind == "init":
                raise
            lack = str(error)

    async def edit(view: MemoryView) -> Files:
        return {} if exists(view.snapshot.files) else initialise.first_files(view.snapshot.files, overview, settings)

    if await commit(project, settings, initialise.SUBJECT, edit) and not initialise.is_started(view.snapshot.files):
        await _start_over(project)
    if not lack:
        return "Initialised .sakura/."
    return (
        f"Initialised .sakura/, with only an outline in SAKURA.md: {lack.rstrip('.')}. Consolidation will fill it in. "
        "For an overview sooner, delete it and run `sakura memory init` with a model."
    )


async def _start_over(project: Project) -> None:
    """A new folder inherits nothing from one that was deleted, or from an earlier repository at the same path."""
    ledger = Ledger(project.store)
    if project.forge is None:
        for key in await project.store.scan(MISSED, Missed):
            await project.store.delete(key)
    # On GitHub, reflections that wait have outlived a memory pull request that was closed, and are still wanted.
    if project.forge is None or not await ledger.waiting():
        await ledger.clear()


async def reflect_on_run(project: Project, job: Job, settings: Settings) -> str:
    run = await project.runs.get(job.after) if job.after else None
    if run is None or not run.usage.model_calls:
        return ""
    if run.job.kind == "issue":
        if not settings.sakura_memory.issue_reflection.enabled or (run.outsider and not run.job.asked):
            return ""
        return await reflect_on(project, job, settings, await _analysis(project, run))
    if not settings.sakura_memory.reflection.enabled:
        return ""
    experience = await _review(project, run)
    if not run.outsider:
        return await reflect_on(project, job, settings, experience)
    # One reflection, on the last review: what earlier pushes held may never have been merged.
    merged = experience.model_copy(update={"source": f"merged-{experience.number}", "incremental": False})
    held = Held(experience=merged, reviewed_at=run.started_at.timestamp())

    def later(old: Held | None) -> Held:
        return old if old and old.reviewed_at > held.reviewed_at else held

    await project.store.update(f"memory/held/{experience.number}", Held, later, keep_seconds=HOLD_SECONDS)
    return await reflect_if_merged(project, job, settings)


async def reflect_if_merged(project: Project, job: Job, settings: Settings) -> str:
    """The review and the merge may be reported in either order, so both end here."""
    key = f"memory/held/{job.number}"
    held = await project.store.get(key, Held)
    if held is None or not settings.sakura_memory.reflection.enabled:
        return ""
    pull, experience = await project.github.pull_request(held.experience.number).read(), held.experience
    if pull.state != "merged":
        return "The author has no write access, so the reflection waits for a merge."
    if pull.head != experience.head:  # a later push that needed no model may have taken some of it back
        experience = experience.model_copy(update={"diff": ""})
    said = await reflect_on(project, job, settings, experience)
    await project.store.delete(key)
    return said


async def commit_reflections(project: Project, job: Job, settings: Settings) -> str:
    """Commit those that wait, unless they are to go in with the next consolidation."""
    ledger, memory = Ledger(project.store), settings.sakura_memory
    if not (waiting := await ledger.waiting()):
        return ""
    view = await read_memory(project.memory, settings)
    if view.frozen:
        return FROZEN
    batched = memory.reflection.commit == "batched" or view.proposed or await ledger.is_proposing()
    if batched and (memory.consolidation.enabled or len(waiting) < memory.consolidation.interval):
        return f"Reflections kept for a later commit: {len(waiting)}." if job.kind == "reflect" else ""

    async def edit(view: MemoryView) -> Files:
        return placed(waiting, view.snapshot)

    await announce(project, job, "Committing reflections")
    what = f"{len(waiting)} reflections" if len(waiting) > 1 else f"reflection {short_path(min(waiting))}"
    await commit(project, settings, f"chore(sakura): add {what}", edit)
    await ledger.mark_committed(waiting)
    return ""


async def reflect_on(project: Project, job: Job, settings: Settings, experience: Experience) -> str:
    ledger, memory = Ledger(project.store), settings.sakura_memory
    if not (memory.reflection if experience.kind == "PR" else memory.issue_reflection).enabled:
        return ""
    started = "" if memory.initialization.auto_init else await start_folder(project, job, settings)
    snapshot = (await read_memory(project.memory, settings)).snapshot
    tally = await ledger.tally(snapshot.files, memory)
    reflection = await ledger.reflection(experience.source)
    if reflection is None:
        await announce(project, job, "Reflecting")
        async with (
            kept_if_failed(project.store, Missed(number=experience.number, experience=experience)),
            open_session(project, job.id, settings) as session,
        ):
            text = await write_reflection(session, experience, snapshot)
        taken = {*snapshot.files, *tally.latest, *await ledger.waiting()}
        reflection = Reflection(path=name_reflection(experience, now().date(), taken), text=text)
    reflection = await ledger.count(experience.source, reflection, tally)
    return f"{started} Reflected in {reflection.path}.".lstrip()


async def _review(project: Project, run: Run) -> Experience:
    receipt = await project.runs.receipt(run.job.id)
    if receipt is None:
        raise SakuraError(f"the receipt of run {run.job.id} is no longer kept, so there is nothing to reflect on")
    plan = await load_plan(project, run.job.id)
    diffs = [diff for diff in plan.diffs if diff.path in plan.fresh]
    share = max(PART_CHARS // max(len(diffs), 1), 1000)
    return Experience(
        source=run.job.id,
        kind="PR",
        number=run.job.number or 0,
        head=receipt.head,
        title=run.title,
        url=run.url,
        incremental=any(file.status == "unchanged" for file in receipt.files),
        full=run.job.full,
        outcome=shorten(render("sakura.memory", "receipt.jinja", receipt=receipt), PART_CHARS),
        diff="\n".join(shorten(render_diff(diff), share) for diff in diffs[: PART_CHARS // share]),
    )


async def _analysis(project: Project, run: Run) -> Experience:
    analysis = await project.store.blobs.get(f"{project.name}/runs/{run.job.id}/analysis.md")
    if analysis is None:
        raise SakuraError(f"the analysis of run {run.job.id} is no longer kept, so there is nothing to reflect on")
    return Experience(
        source=run.job.id,
        kind="ISSUE",
        number=run.job.number or 0,
        head=run.head or (await project.repository.about()).default_head,
        title=run.title,
        url=run.url,
        outcome=shorten(analysis.decode(), PART_CHARS),
    )
