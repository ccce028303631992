"""Merges and retires entries, and rebuilds their index, in one commit. Seven gates decide whether it is time."""

from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Literal

from sakura.agent.loop import Agent, converse, room
from sakura.agent.session import Session
from sakura.errors import Later
from sakura.learning import lease
from sakura.learning.commit import Files, commit_files, read_memory, redo_on_conflict
from sakura.learning.entry_tools import EntryEditor, drop_expired
from sakura.learning.merging import absorb, loses_nothing
from sakura.learning.reports import FROZEN, NO_MODEL, has_model
from sakura.memory.entries.collection import Change, Entries, load_entries, wording
from sakura.memory.entries.entry import Entry
from sakura.memory.recall import stale_entries
from sakura.model.tokens import estimate
from sakura.ports.files import MemoryView, Snapshot
from sakura.project import Project
from sakura.project.logged_run import logged_run
from sakura.project.search import agent_tools
from sakura.project.session import open_session
from sakura.records import Record, Stored, now
from sakura.records.runs import Job
from sakura.settings import Settings
from sakura.storage.store import Lease
from sakura.text.lines import shorten
from sakura.text.packing import pack
from sakura.text.prompts import instructions, render

TIDIER = Agent("tidy", writes=True)
BETWEEN_TIDIES = timedelta(hours=24)
BETWEEN_LOOKS = timedelta(minutes=10)
REVIEWS_BETWEEN = 5

Gate = Literal["enabled", "entries", "dry_run", "last_tidy", "last_look", "reviews", "lock"]

CLOCK = "memory/tidy"
_NOTES_CHARS = 2000


class Stop(Record):
    """The gate that stopped a tidy."""

    gate: Gate
    reason: str

    @property
    def forcible(self) -> bool:
        return self.gate in ("last_tidy", "last_look", "reviews")


class TidyClock(Stored):
    tidied_at: datetime | None = None
    looked_at: datetime | None = None
    looked_by: str = ""
    """The job that looked, which its own look does not stop when a step is run again."""

    def too_soon(self, job: str, moment: datetime) -> Stop | None:
        if self.tidied_at and moment - self.tidied_at < BETWEEN_TIDIES:
            reason = f"the last tidy was under 24 hours ago, at {self.tidied_at:%Y-%m-%d %H:%M} UTC"
            return Stop(gate="last_tidy", reason=reason)
        if self.looked_at and self.looked_by != job and moment - self.looked_at < BETWEEN_LOOKS:
            return Stop(gate="last_look", reason="the last look was under 10 minutes ago")
        return None


@dataclass(frozen=True)
class Tidied:
    changes: tuple[Change, ...] = ()
    notes: tuple[str, ...] = ()
    """What is left for people to decide."""
    stop: Stop | None = None


async def tidy_by_rule(entries: Entries, snapshot: Snapshot) -> Tidied:
    """Retire Sakura's stale and expired entries, and merge its copies of another entry into that one."""
    changes, notes = drop_expired(entries), [f"{path} is broken: {error}" for path, error in entries.broken]
    stale = await stale_entries(entries.entries, snapshot)
    for entry in stale:
        if entry.protected:
            notes.append(f"{entry.name} is stale, and is held back until someone updates or forgets it")
        else:
            entries.forget(entry.name)
            changes.append(Change(action="retired", name=entry.name, reason="its evidence is gone"))

    firsts: dict[str, Entry] = {}
    # Of Sakura's own copies the least trusted stays, so that a copy cannot undo what dismissals did.
    for entry in sorted(entries.entries, key=lambda entry: (not entry.protected, entry.confidence)):
        if entry in stale or entry.tentative:
            continue
        heir = firsts.setdefault(wording(entry.content), entry)
        if heir is entry:
            continue
        if entry.protected:
            notes.append(f"{entry.name} says the same as {heir.name}; both are people's, so both stay")
        elif loses_nothing(heir, entry):
            entries.forget(entry.name)
            firsts[wording(entry.content)] = merged = absorb(heir, entry)
            entries.put(merged)
            changes.append(Change(action="merged", name=entry.name, reason=f"into {heir.name}"))
    return Tidied(tuple(changes), tuple(notes))


_LOCKED = Stop(gate="lock", reason="other memory work holds the lock")


async def look(project: Project, job: Job, *, dry_run: bool = False) -> Stop | None:
    """Return the first gate that stops the tidy, without waiting. `job.asked` skips those about time and count."""
    settings = (await project.trusted()).settings
    if not settings.sakura_memory.enabled:
        return Stop(gate="enabled", reason="memory is switched off (sakura_memory.enabled)")
    if not (await load_entries((await read_memory(project.memory, settings)).snapshot)).entries:
        return Stop(gate="entries", reason="there are no entries")
    if dry_run:
        return Stop(gate="dry_run", reason="this is a dry run")
    if not job.asked and (stop := await _not_due(project, job)):
        return stop
    held = await project.store.get(f"lease/{lease.NAME}", Lease)
    return _LOCKED if held and held.holder != job.id else None


async def tidy(project: Project, job: Job, settings: Settings) -> str:
    """Tidy for a job that has passed the gates and holds the lease. If memory is frozen, the next one will do."""
    if (await read_memory(project.memory, settings)).frozen:
        return FROZEN
    async with open_session(project, job.id, settings) as session:
        tidied = await _tidy(project, session)
    said = f"{'; '.join(map(str, tidied.changes))}." if tidied.changes else "The entries needed no tidying."
    return f"{said} {shorten('; '.join(tidied.notes), _NOTES_CHARS)}".rstrip()


async def tidy_now(project: Project, job: Job, *, dry_run: bool = False) -> Tidied:
    """Pass the gates, take the lease and tidy, for the terminal. A dry run does all but commit."""
    stop = await look(project, job, dry_run=dry_run)
    settings = (await project.trusted()).settings
    if stop and stop.gate == "dry_run":
        async with logged_run(project, job, settings) as session:
            tidied, _ = await _draft(project, session, await read_memory(project.memory, settings))
        return replace(tidied, stop=stop)
    if stop:
        return Tidied(stop=stop)
    async with AsyncExitStack() as stack:
        try:
            await stack.enter_async_context(lease.memory_lease(project, job.id))
        except Later:
            return Tidied(stop=_LOCKED)
        return await _tidy(project, await stack.enter_async_context(logged_run(project, job, settings)))


async def _not_due(project: Project, job: Job) -> Stop | None:
    clock = await project.store.get(CLOCK, TidyClock) or TidyClock()
    if stop := clock.too_soon(job.id, now()):
        return stop
    await _set_clock(project, looked_at=now(), looked_by=job.id)
    reviews = sum(
        run.job.kind == "review" and run.status in ("complete", "partial", "checks_only")
        for run in await project.runs.all()
        if clock.tidied_at is None or run.started_at > clock.tidied_at
    )
    if reviews < REVIEWS_BETWEEN:
        return Stop(gate="reviews", reason=f"only {reviews} of {REVIEWS_BETWEEN} reviews have run since the last one")
    return None


async def _set_clock(project: Project, **fields: object) -> None:
    await project.store.update(CLOCK, TidyClock, lambda clock: (clock or TidyClock()).model_copy(update=fields))


@redo_on_conflict
async def _tidy(project: Project, session: Session) -> Tidied:
    """Tidy and commit. If the model fails, nothing is committed and the tidy stays due."""
    view = await read_memory(project.memory, session.settings)
    tidied, files = await _draft(project, session, view)
    await commit_files(project, session.settings, view, "chore(sakura): tidy the memory entries", files)
    await _set_clock(project, tidied_at=now())
    return tidied


async def _draft(project: Project, session: Session, view: MemoryView) -> tuple[Tidied, Files]:
    """Tidy by rule and then by model, and return what changes with the files to commit."""
    settings = session.settings
    editor = EntryEditor(await load_entries(view.snapshot), view.snapshot, settings)
    ruled = await tidy_by_rule(editor.entries, view.snapshot)
    if has_model(settings):
        notes = await _tidy_by_model(project, session, editor)
    else:
        notes = [f"Only exact copies and stale entries were looked for, since {NO_MODEL}"]
    return Tidied((*ruled.changes, *editor.changes), (*ruled.notes, *notes)), editor.finish()


async def _tidy_by_model(project: Project, session: Session, editor: EntryEditor) -> list[str]:
    """Show the model every entry in use, page by page, and return what it leaves for people to decide."""
    settings, notes = session.settings, list[str]()
    system = instructions("sakura.learning", "tidy.jinja", settings.output_language)
    tools = [*await agent_tools(project, session, editor.snapshot, editor.snapshot, notes), *editor.tools]
    # Entries of one category and place, the likeliest twins, stay together.
    entries = sorted(editor.entries.confident(settings), key=lambda entry: (entry.category, entry.paths, entry.name))
    pages = list(pack(entries, lambda entry: estimate(_prompt([entry])), room(settings, TIDIER, system, tools)))
    for done, page in enumerate(pages):
        project.progress("Tidying the entries", done, len(pages))
        notes.append(await converse(session, TIDIER, system, _prompt(page), tools))
    return [note for note in notes if note.strip()]


def _prompt(entries: Sequence[Entry]) -> str:
    return render("sakura.learning", "tidy_entries.jinja", entries=entries, today=now().date())
