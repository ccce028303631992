"""Adds, forgets and clears entries, for the command line and the Python clients."""

from collections.abc import Callable, Collection

from sakura.learning.commit import Files, commit
from sakura.memory.entries.collection import Entries, SavedEntry, load_entries
from sakura.memory.entries.entry import Entry
from sakura.ports.files import MemoryView
from sakura.project import Project
from sakura.settings import Settings


async def add_entry(project: Project, settings: Settings, draft: Entry) -> SavedEntry:
    return await _change(project, settings, "save a memory entry", lambda entries: entries.save(draft, settings))


async def forget_entry(project: Project, settings: Settings, name: str) -> Entry:
    return await _change(project, settings, "forget a memory entry", lambda entries: entries.forget(name))


async def clear_entries(project: Project, settings: Settings, only: Collection[str] | None = None) -> list[Entry]:
    """Broken files stay, and so does the rest of `.sakura/`. `only`: the files that the person was shown."""

    def clear(entries: Entries) -> list[Entry]:
        return [entries.forget(entry.file) for entry in entries.entries if only is None or entry.file in only]

    return await _change(project, settings, "clear the memory entries", clear)


async def _change[T](project: Project, settings: Settings, subject: str, change: Callable[[Entries], T]) -> T:
    results = []

    async def edit(view: MemoryView) -> Files:
        entries = await load_entries(view.snapshot)
        results.append(change(entries))
        return entries.files()

    await commit(project, settings, f"chore(sakura): {subject}", edit)
    return results[-1]
