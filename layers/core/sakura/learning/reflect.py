"""Reflects on each run that may be learned from."""

from sakura.change.render import render_diff
from sakura.errors import SakuraError
from sakura.learning.commit import commit_files, read_memory, redo_on_conflict
from sakura.learning.initialise import start_folder
from sakura.learning.reflection import (
    PART_CHARS,
    Experience,
    Missed,
    fingerprint_of,
    has_news,
    is_reflected_on,
    kept_if_failed,
    name_reflection,
    placed,
    write_reflection,
)
from sakura.learning.reports import FROZEN, announce
from sakura.memory.folder import short_path
from sakura.memory.ledger import Ledger, Reflection
from sakura.project import Project
from sakura.project.session import open_session
from sakura.records import Stored, now
from sakura.records.runs import Job, Run
from sakura.review.saved import load_plan
from sakura.settings import Settings
from sakura.storage.store import DAY
from sakura.text.lines import shorten
from sakura.text.prompts import render

HOLD_SECONDS = 400 * DAY


class Held(Stored):
    """The last review of an outsider's pull request, which teaches nothing unless a maintainer merges it."""

    experience: Experience
    reviewed_at: float


async def reflect_on_run(project: Project, job: Job, settings: Settings) -> str:
    """Reflect on the review or issue analysis that this job follows."""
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
    """Reflect on an outsider's last review once it is merged. The review and the merge may come in either order."""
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


@redo_on_conflict
async def commit_reflections(project: Project, job: Job, settings: Settings) -> str:
    """Commit the reflections that wait, unless they are batched or hold no news, and so go in with a later commit."""
    ledger, memory = Ledger(project.store), settings.sakura_memory
    if not (waiting := await ledger.waiting()):
        return ""
    view = await read_memory(project.memory, settings)
    if view.frozen:
        return FROZEN
    batched = memory.reflection.commit == "batched" or view.proposed or await ledger.is_proposing()
    if (batched or not await ledger.waiting(has_news=True)) and (
        memory.consolidation.enabled or len(waiting) < memory.consolidation.interval
    ):
        return f"Reflections kept for a later commit: {len(waiting)}." if job.kind == "reflect" else ""
    await announce(project, job, "Committing reflections")
    what = f"{len(waiting)} reflections" if len(waiting) > 1 else f"reflection {short_path(min(waiting))}"
    await commit_files(project, settings, view, f"chore(sakura): add {what}", placed(waiting, view.snapshot))
    await ledger.mark_committed(waiting)
    return ""


async def reflect_on(project: Project, job: Job, settings: Settings, experience: Experience) -> str:
    """Write one reflection, count it, and keep it for a commit."""
    ledger, memory = Ledger(project.store), settings.sakura_memory
    if not (memory.reflection if experience.kind == "PR" else memory.issue_reflection).enabled:
        return ""
    started = "" if memory.initialization.auto_init else await start_folder(project, job, settings)
    snapshot = (await read_memory(project.memory, settings)).snapshot
    tally = await ledger.tally(snapshot.files, memory)
    reflection = await ledger.reflection(experience.source)
    if reflection is None:
        waiting = await ledger.waiting()
        if await is_reflected_on(experience, snapshot, waiting):
            return f"{started} This change has been reflected on already.".lstrip()
        await announce(project, job, "Reflecting")
        async with (
            kept_if_failed(project.store, Missed(number=experience.number, experience=experience)),
            open_session(project, job.id, settings) as session,
        ):
            text = await write_reflection(session, experience, snapshot)
        taken = {*snapshot.files, *tally.latest, *waiting}
        path = name_reflection(experience, now().date(), taken)
        reflection = Reflection(path=path, text=text, has_news=has_news(text))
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
        fingerprint=fingerprint_of(diffs),
        outcome=shorten(render("sakura.learning", "receipt.jinja", receipt=receipt), PART_CHARS),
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
