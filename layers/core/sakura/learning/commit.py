"""The one way to write to `.sakura/`: an atomic commit, redone on top of whatever was written meanwhile."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress

from tenacity import AsyncRetrying, retry_if_exception_type, stop_after_attempt, wait_random_exponential

from sakura.errors import Conflict, InputError
from sakura.memory.entries.collection import load_entries
from sakura.memory.entries.credit import Credit, Outcomes, credited
from sakura.memory.entries.entry import Entry, format_entry, is_entry_file, parse_entry
from sakura.memory.folder import check_path
from sakura.ports.files import Commit, MemoryCommits, MemoryView, Snapshot
from sakura.ports.snapshots import blob_id
from sakura.project import Project
from sakura.settings import Settings

ATTEMPTS = 50
"""Each conflict means that another writer got through, so this many writers at once all succeed."""

Files = Mapping[str, str | None]
"""New text by path from the repository's root. None deletes the file."""


async def read_memory(home: MemoryCommits, settings: Settings) -> MemoryView:
    return await home.read(propose=settings.sakura_memory.commit_mode == "pull_request")


async def commit_memory(
    home: MemoryCommits, settings: Settings, subject: str, edit: Callable[[MemoryView], Awaitable[Files]]
) -> Commit | None:
    """Commit what `edit` makes of the latest view. None if that changes nothing."""

    async def attempt() -> Commit | None:
        view = await read_memory(home, settings)
        files = differing(view.snapshot, await edit(view))
        return await home.commit(view, subject, files) if files else None

    retrying = AsyncRetrying(
        retry=retry_if_exception_type(Conflict),
        stop=stop_after_attempt(ATTEMPTS),
        wait=wait_random_exponential(multiplier=0.02, max=0.5),
        reraise=True,
    )
    return await retrying(attempt)


def differing(snapshot: Snapshot, files: Files) -> Files:
    """Those of `files` that the snapshot does not have already."""

    def differs(path: str, text: str | None) -> bool:
        present = snapshot.files.get(path)
        return (present.blob if present else None) != (None if text is None else blob_id(text.encode()))

    return {check_path(path): text for path, text in files.items() if differs(path, text)}


async def commit(
    project: Project, settings: Settings, subject: str, edit: Callable[[MemoryView], Awaitable[Files]]
) -> Commit | None:
    """As `commit_memory`. If the edit changes nothing, there is no commit, and the credit stays owed."""
    book, carried = Outcomes(project.store), list[Credit]()

    async def with_credit(view: MemoryView) -> Files:
        files = differing(view.snapshot, await edit(view))
        carried[:] = await book.owed() if files else []
        return {**files, **await _credit(carried, view.snapshot, files)} if carried else files

    made = await commit_memory(project.memory, settings, subject, with_credit)
    await book.mark_paid(carried)
    return made


async def commit_credit(project: Project, settings: Settings) -> list[Entry]:
    """A commit for nothing else, made only if a confidence has moved. Returns the entries where one has."""
    book, moved = Outcomes(project.store), list[Entry]()

    async def edit(view: MemoryView) -> Files:
        entries = (await load_entries(view.snapshot)).entries
        pairs = zip(entries, await book.up_to_date(entries), strict=True)
        moved[:] = [new for old, new in pairs if new.confidence != old.confidence]
        return {entry.file: format_entry(entry) for entry in moved}

    if await book.owed():
        await commit(project, settings, "chore(sakura): record what became of findings", edit)
    return moved


async def _credit(owed: Sequence[Credit], snapshot: Snapshot, files: Files) -> Files:
    """The entries that the credit changes, on top of the files that are about to be committed."""
    entries = [entry for entry in (await load_entries(snapshot)).entries if entry.file not in files]
    for path, text in files.items():
        if text and is_entry_file(path):
            with suppress(InputError):  # a broken entry is reported wherever entries are used
                entries.append(parse_entry(path, text))
    pairs = zip(entries, credited(entries, owed), strict=True)
    return {new.file: format_entry(new) for old, new in pairs if new != old}
