"""Commits to `.sakura/`. Work reads the latest view, commits on top of it, and is redone if it was overtaken."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress

from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_random_exponential

from sakura.errors import Conflict, InputError, SakuraError
from sakura.learning.studied import studied_file
from sakura.memory.entries.collection import Entries, load_entries
from sakura.memory.entries.credit import Credit, Outcomes, credited
from sakura.memory.entries.entry import Entry, format_entry, is_entry_file, parse_entry
from sakura.memory.folder import OVERVIEW, as_spelled, check_path
from sakura.memory.ledger import Ledger
from sakura.ports.files import Commit, MemoryCommits, MemoryView, Snapshot
from sakura.ports.snapshots import blob_id
from sakura.project import Project
from sakura.settings import Settings
from sakura.text.secrets import mask

ATTEMPTS = 50
"""Each conflict means that another writer got through, so this many writers at once all succeed."""

Files = Mapping[str, str | None]
"""New text by path from the repository's root. None deletes the file."""


redo_on_conflict = retry(
    retry=retry_if_exception_type(Conflict),
    stop=stop_after_attempt(ATTEMPTS),
    wait=wait_random_exponential(multiplier=0.02, max=0.5),
    reraise=True,
)
"""Calls a function again if someone changed a file between its reading and its commit."""


class Frozen(SakuraError):
    """The memory pull request is approved or queued, so nothing may be pushed to it."""

    def __init__(self, url: str) -> None:
        super().__init__(f"memory waits until {url} is merged, since it is approved or queued")
        self.url = url


async def read_memory(home: MemoryCommits, settings: Settings) -> MemoryView:
    """Return the default branch, with whatever waits in the memory pull request."""
    return await home.read(propose=settings.sakura_memory.commit_mode == "pull_request")


async def require_unfrozen(project: Project, settings: Settings) -> None:
    """Raise Frozen if nothing can be committed now, so that no model is paid for work that has to wait."""
    if (view := await read_memory(project.memory, settings)).frozen:
        raise Frozen(view.proposal_url)


def differing(snapshot: Snapshot, files: Files) -> Files:
    """Return those of `files` that the snapshot does not have already."""

    def differs(path: str, text: str | None) -> bool:
        present = snapshot.files.get(path)
        return (present.blob if present else None) != (None if text is None else blob_id(text.encode()))

    return {check_path(path): text for path, text in files.items() if differs(path, text)}


async def commit_memory(home: MemoryCommits, view: MemoryView, subject: str, files: Files) -> Commit | None:
    """Commit the files on top of the view, or return None if they change nothing. May raise Conflict."""
    files = differing(view.snapshot, files)
    return await home.commit(view, subject, files) if files else None


async def commit_files(
    project: Project, settings: Settings, view: MemoryView, subject: str, files: Files, closed: Collection[int] = ()
) -> Commit | None:
    """Commit as `commit_memory` does, and take along the credit that is owed and the reflections that had no news.

    `closed` holds the pull requests that the caller is learning from, and will tell of what that has silenced.
    """
    if settings.scan_secrets:
        subject, files = mask(subject), {path: text and mask(text) for path, text in files.items()}
    if not (files := differing(view.snapshot, files)):
        return None
    book, paid = Outcomes(project.store), list[Credit]()
    if owed := await book.owed():
        entries = await _entries_after(view.snapshot, files)
        paid = _payable(entries, owed, settings, closed)
        pairs = zip(entries, credited(entries, paid), strict=True)
        files = {**files, **{new.file: format_entry(new) for old, new in pairs if new != old}}
    ledger, taken = Ledger(project.store), view.snapshot.files
    # Into a folder that is being made anew, nothing of the old one is taken.
    quiet = await ledger.waiting(has_news=False) if as_spelled(taken, OVERVIEW) in taken else {}
    quiet = {path: text for path, text in quiet.items() if path not in taken}
    made = await commit_memory(project.memory, view, subject, {**quiet, **files})
    await book.mark_paid(paid)
    await ledger.mark_committed(quiet)
    return made


@redo_on_conflict
async def commit[T](project: Project, settings: Settings, subject: str, edit: Callable[[Entries], T]) -> T:
    """Commit what `edit` does to the latest entries, and return what it returns."""
    view = await read_memory(project.memory, settings)
    entries = await load_entries(view.snapshot)
    result = edit(entries)
    await commit_files(project, settings, view, subject, entries.files())
    return result


@redo_on_conflict
async def commit_credit(project: Project, settings: Settings, closed: Collection[int]) -> list[Entry]:
    """Commit the credit that is owed if it moves a confidence, and return the entries where it does."""
    book = Outcomes(project.store)
    if not (owed := await book.owed()):
        return []
    view = await read_memory(project.memory, settings)
    entries = (await load_entries(view.snapshot)).entries
    pairs = zip(entries, credited(entries, _payable(entries, owed, settings, closed)), strict=True)
    if moved := [new for old, new in pairs if new.confidence != old.confidence]:
        files = await studied_file(view.snapshot, *[await book.studied(number) for number in closed])
        files |= {new.file: format_entry(new) for new in moved}
        await commit_files(project, settings, view, "chore(sakura): record what became of findings", files, closed)
    return moved


def _payable(
    entries: Sequence[Entry], owed: Sequence[Credit], settings: Settings, closed: Collection[int]
) -> list[Credit]:
    """Leave out credit that would silence a rule which people stated. It waits until its pull request closes."""
    least, payable = settings.sakura_memory.entries.min_confidence, []
    for credit in sorted(owed, key=lambda credit: credit.number in closed):
        after = credited(entries, [credit])
        pairs = zip(entries, after, strict=True)
        if credit.number in closed or not any(
            old.stated and old.confidence >= least > new.confidence for old, new in pairs
        ):
            payable.append(credit)
            entries = after
    return payable


async def _entries_after(snapshot: Snapshot, files: Files) -> list[Entry]:
    """Return the entries as they will be once the files are committed."""
    entries = [entry for entry in (await load_entries(snapshot)).entries if entry.file not in files]
    for path, text in files.items():
        if text and is_entry_file(path):
            with suppress(InputError):  # a broken entry is reported wherever entries are used
                entries.append(parse_entry(path, text))
    return entries
