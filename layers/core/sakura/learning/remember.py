"""The `/remember` and `/forget` commands."""

from collections.abc import Callable
from urllib.parse import quote

from sakura.errors import InputError
from sakura.learning.commit import Frozen, commit_files, read_memory, redo_on_conflict
from sakura.memory.entries.collection import Entries, load_entries, wording
from sakura.memory.entries.entry import Entry
from sakura.ports.files import MemoryView
from sakura.project import Project
from sakura.project.comments import upsert_comment
from sakura.records import Stored
from sakura.records.runs import Job
from sakura.settings import Settings
from sakura.storage.store import DAY
from sakura.text.markdown import code, plain

MAX_REMEMBERED_CHARS = 10_000
"""Well under the length at which a webhook cuts a comment, so that nothing is saved cut short."""


class Obeyed(Stored):
    """What a command did. It is noted before the commit, since a second try can no longer tell from the files."""

    name: str
    file: str
    revision: str
    """The commit before, which still shows whatever was removed."""
    created: bool = False
    evicted: str = ""


async def remember(project: Project, job: Job, settings: Settings) -> str:
    say = settings.say
    if not job.text.strip():
        return await _answer(project, job, say("Write what to remember after {command}.", command="`/remember`"))
    if len(job.text) > MAX_REMEMBERED_CHARS:
        why = say("it is over {limit:,} characters; put a long text in `.sakura/docs/`.", limit=MAX_REMEMBERED_CHARS)
        return await _answer(project, job, say("Nothing was remembered: {why}", why=why))
    source = await _comment_url(project, job)

    def save(entries: Entries, revision: str) -> Obeyed:
        draft = Entry.of(content=job.text, type="feedback", sources=[source], author=job.sender and f"@{job.sender}")
        saved = entries.save(draft, settings)
        evicted = saved.evicted.name if saved.evicted else ""
        entry = saved.entry
        return Obeyed(name=entry.name, file=entry.file, revision=revision, created=saved.created, evicted=evicted)

    def is_saved(entries: Entries) -> bool:
        return any(source in entry.sources and wording(entry.content) == wording(job.text) for entry in entries.entries)

    try:
        done = await _obey(project, settings, job, save, is_saved)
    except InputError as error:
        return await _answer(project, job, say("Nothing was remembered: {why}", why=plain(str(error))))
    view = await read_memory(project.memory, settings)
    link = await _link(project, done, view.revision)
    lines = [say("Remembered as {entry}.", entry=link) if done.created else say("Updated {entry}.", entry=link)]
    if done.evicted:
        lines.append(say("Its category was full, so {name} was evicted.", name=code(done.evicted)))
    return await _answer(project, job, " ".join([*lines, *_waiting(view, settings)]))


async def forget(project: Project, job: Job, settings: Settings) -> str:
    say, name = settings.say, job.text.strip().strip("`\"'“”")
    if not name:
        return await _answer(project, job, say("Write an entry's name after {command}.", command="`/forget`"))

    def remove(entries: Entries, revision: str) -> Obeyed:
        entry = entries.forget(name)
        return Obeyed(name=entry.name, file=entry.file, revision=revision)

    try:
        done = await _obey(project, settings, job, remove, lambda entries: entries.get(name) is None)
    except InputError as error:
        return await _answer(project, job, say("Nothing was forgotten: {why}", why=plain(str(error))))
    line = say("Forgot {entry}.", entry=await _link(project, done, done.revision))
    view = await read_memory(project.memory, settings)
    return await _answer(project, job, " ".join([line, *_waiting(view, settings)]))


@redo_on_conflict
async def _obey(
    project: Project,
    settings: Settings,
    job: Job,
    change: Callable[[Entries, str], Obeyed],
    is_done: Callable[[Entries], bool],
) -> Obeyed:
    """Commit the change once, however often the step runs."""
    if not settings.sakura_memory.enabled:
        say = settings.say
        raise InputError(say("memory is switched off in this repository."))
    key, view = f"obeyed/{job.id}", await read_memory(project.memory, settings)
    if view.frozen:
        raise Frozen(view.proposal_url)
    entries = await load_entries(view.snapshot)
    if (earlier := await project.store.get(key, Obeyed)) and is_done(entries):
        return earlier
    done = change(entries, view.revision)
    await project.store.put(key, done, keep_seconds=7 * DAY)
    await commit_files(
        project, settings, view, f"chore(sakura): {job.kind} an entry, as asked in a comment", entries.files()
    )
    return done


async def _comment_url(project: Project, job: Job) -> str:
    comments = await project.github.conversation(_number(job)).comments()
    if url := next((comment.url for comment in comments if comment.id == job.comment), None):
        return url
    return f"{(await project.repository.about()).url}/pull/{job.number}#discussion_r{job.comment}"


async def _link(project: Project, done: Obeyed, revision: str) -> str:
    return f"[{plain(done.name)}]({(await project.repository.about()).url}/blob/{revision}/{quote(done.file)})"


def _waiting(view: MemoryView, settings: Settings) -> list[str]:
    say = settings.say
    return [say("This takes effect once {url} is merged.", url=view.proposal_url)] if view.proposal_url else []


async def _answer(project: Project, job: Job, text: str) -> str:
    await upsert_comment(project.github.conversation(_number(job)), f"{job.kind}/{job.comment or job.id}", text)
    return text


def _number(job: Job) -> int:
    if job.number is None:
        raise InputError(f"/{job.kind} needs the issue or pull request where it was said")
    return job.number
