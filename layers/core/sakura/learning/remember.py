"""The `/remember` and `/forget` commands."""

from collections.abc import Callable, Sequence
from typing import NamedTuple
from urllib.parse import quote

from sakura.errors import InputError, ModelFailed
from sakura.learning.commit import Frozen, commit_files, read_memory, redo_on_conflict
from sakura.learning.reports import has_model
from sakura.learning.understand import Meaning, Wish, as_written, parse_wish, understand
from sakura.memory.entries.collection import Entries, load_entries
from sakura.memory.entries.entry import Entry
from sakura.ports.files import MemoryView
from sakura.project import Project
from sakura.project.comments import respond
from sakura.project.session import open_session
from sakura.records import Stored
from sakura.records.forge import Comment, Thread
from sakura.records.runs import Job
from sakura.review.threads.remarks import remarks_in
from sakura.settings import Settings
from sakura.storage.store import DAY
from sakura.text.lines import shorten
from sakura.text.markdown import code, plain

MOST_EARLIER = 8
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


class CommandPlace(NamedTuple):
    """Where a command was given."""

    url: str
    body: str
    """The whole comment, with whatever it quotes."""
    earlier: Sequence[Comment]
    thread: Thread | None


async def remember(project: Project, job: Job, settings: Settings) -> str:
    """Save what the command means as an entry, and answer with what was saved, or with a question."""
    say = settings.say
    try:
        text = await _remember(project, job, settings)
    except InputError as error:
        text = say("Nothing was remembered: {why}", why=plain(str(error)))
    await respond(project, job, text)
    return text


async def forget(project: Project, job: Job, settings: Settings) -> str:
    """Remove the entry that the command names, and answer with a link to what it said."""
    say = settings.say
    try:
        text = await _forget(project, job, settings)
    except InputError as error:
        text = say("Nothing was forgotten: {why}", why=plain(str(error)))
    await respond(project, job, text)
    return text


async def _remember(project: Project, job: Job, settings: Settings) -> str:
    say, wish = settings.say, parse_wish(job.text)
    if len(job.text) > MAX_REMEMBERED_CHARS:
        limit = MAX_REMEMBERED_CHARS
        raise InputError(say("it is over {limit:,} characters; put a long text in `.sakura/docs/`.", limit=limit))
    entries, place = await _writable_entries(project, settings), await _place(project, job)
    if saved := next((entry for entry in entries.entries if place.url in entry.sources and not entry.learned), None):
        again = Obeyed(name=saved.name, file=saved.file, revision="", created=saved.created_at == saved.updated_at)
        return await _show(project, settings, await project.store.get(_key(job), Obeyed) or again)

    try:
        meaning, notes = await _meaning(project, job, settings, entries, wish, place), []
    except ModelFailed as error:
        meaning = as_written(wish)
        notes = [say("The words are saved as they are, since the model failed: {why}", why=plain(str(error)))]
    if meaning.question or not meaning.content.strip():
        doubt = plain(shorten(meaning.question, 500)) or (say("I cannot tell what is meant.") if wish.words else "")
        return f"{doubt} {say('Write what to remember after {command}.', command='`/remember`')}".lstrip()
    draft = Entry.of(
        **meaning.model_dump(exclude_unset=True, exclude={"question"}) | ({"paths": wish.paths} if wish.paths else {}),
        type="feedback",
        sources=[place.url],
        author=job.sender and f"@{job.sender}",
    )

    def save(entries: Entries, revision: str) -> Obeyed:
        saved = entries.save(draft, settings)
        entry, evicted = saved.entry, saved.evicted.name if saved.evicted else ""
        return Obeyed(name=entry.name, file=entry.file, revision=revision, created=saved.created, evicted=evicted)

    return "\n\n".join([await _show(project, settings, await _obey(project, settings, job, save)), *notes])


async def _meaning(
    project: Project, job: Job, settings: Settings, entries: Entries, wish: Wish, place: CommandPlace
) -> Meaning:
    """Return the words as they are, unless there is a model, and a thread or something that they point at."""
    remarks = await remarks_in(place.earlier[-MOST_EARLIER:], project.github.can_write) if has_model(settings) else ()
    points_at_something = wish.only_points and (remarks or place.body.count("\n"))
    if not (has_model(settings) and (place.thread or points_at_something)):
        return as_written(wish)
    async with open_session(project, job.id, settings) as session:
        earlier = [(remark.by, remark.text) for remark in remarks]
        return await understand(session, entries, place.body, earlier, place.thread)


async def _show(project: Project, settings: Settings, done: Obeyed) -> str:
    """Say what was saved and where it applies, so that a misunderstanding is seen at once."""
    say, view = settings.say, await read_memory(project.memory, settings)
    link = await _link(project, done, view.revision)
    parts = [say("Remembered as {entry}.", entry=link) if done.created else say("Updated {entry}.", entry=link)]
    notes = []
    if entry := (await load_entries(view.snapshot)).get(done.file):
        parts.append("> " + plain(shorten(entry.content, 1000)))
        paths = ", ".join(map(code, entry.paths))
        notes.append(say("It applies to {paths}.", paths=paths) if paths else say("It applies to every file."))
        if entry.withhold:
            notes.append(say("Findings of this kind are withheld there: {kind}", kind=code(entry.withhold)))
    if done.evicted:
        notes.append(say("Its category was full, so {name} was evicted.", name=code(done.evicted)))
    if done.created:
        notes.append(say("To undo this, write {command}.", command=code(f"/forget {done.name}")))
    return "\n\n".join([*parts, " ".join([*notes, *_waiting(view, settings)])])


async def _forget(project: Project, job: Job, settings: Settings) -> str:
    say, name = settings.say, job.text.strip().strip("`\"'“”")
    if not name:
        return say("Write an entry's name after {command}.", command="`/forget`")

    def remove(entries: Entries, revision: str) -> Obeyed:
        entry = entries.forget(name)
        return Obeyed(name=entry.name, file=entry.file, revision=revision)

    entries, done = await _writable_entries(project, settings), await project.store.get(_key(job), Obeyed)
    if done is None or entries.get(name):
        done = await _obey(project, settings, job, remove)
    line = say("Forgot {entry}.", entry=await _link(project, done, done.revision))
    return " ".join([line, *_waiting(await read_memory(project.memory, settings), settings)])


async def _writable_entries(project: Project, settings: Settings) -> Entries:
    say = settings.say
    if not settings.sakura_memory.enabled:
        raise InputError(say("memory is switched off in this repository."))
    if (view := await read_memory(project.memory, settings)).frozen:
        raise Frozen(view.proposal_url)
    return await load_entries(view.snapshot)


@redo_on_conflict
async def _obey(project: Project, settings: Settings, job: Job, change: Callable[[Entries, str], Obeyed]) -> Obeyed:
    """Note what the change does, and commit it."""
    view = await read_memory(project.memory, settings)
    entries = await load_entries(view.snapshot)
    done = change(entries, view.revision)
    await project.store.put(_key(job), done, keep_seconds=7 * DAY)
    subject = f"chore(sakura): {job.kind} an entry, as asked in a comment"
    await commit_files(project, settings, view, subject, entries.files())
    return done


def _key(job: Job) -> str:
    return f"obeyed/{job.id}"


async def _place(project: Project, job: Job) -> CommandPlace:
    thread = (await project.pull_request(job).read()).thread_with(job.comment) if job.in_thread else None
    comments = thread.comments if thread else await project.conversation(job).comments()
    for index, comment in enumerate(comments):
        if comment.id == job.comment:
            return CommandPlace(comment.url, comment.body, comments[:index], thread)
    url = f"{(await project.repository.about()).url}/pull/{job.number}#discussion_r{job.comment or job.id}"
    return CommandPlace(url, job.text, (), None)


async def _link(project: Project, done: Obeyed, revision: str) -> str:
    return f"[{plain(done.name)}]({(await project.repository.about()).url}/blob/{revision}/{quote(done.file)})"


def _waiting(view: MemoryView, settings: Settings) -> list[str]:
    say = settings.say
    return [say("This takes effect once {url} is merged.", url=view.proposal_url)] if view.proposal_url else []
